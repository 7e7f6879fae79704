package chat

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// Memory is what a sink knows of one advisory. The caller stores it as JSON.
// The zero value stands for an advisory that the sink has not met.
type Memory struct {
	// Revision is the newest that was considered.
	Revision int `json:"revision"`
	// Status and Commit are the last answer that was worth a message.
	Status result.Status `json:"status,omitempty"`
	Commit string        `json:"commit,omitempty"`
	// Sent is false if that answer was passed over as backfill.
	Sent bool `json:"sent,omitempty"`
}

// The events of [News].
const (
	eventAnswer    = "answer"    // there is a new answer
	eventWithdrawn = "withdrawn" // the commit that was announced is no longer a candidate
	eventRetracted = "retracted" // the CVE was rejected
)

// News is one message's worth of change.
type News struct {
	Event string `json:"event"`
	// Previous is the commit announced before, which this corrects.
	Previous string        `json:"previous,omitempty"`
	Result   result.Result `json:"result"`
}

// Consider returns the news in a revision, or nil if it has none for this sink,
// and the memory to store once that news is sent. Backfill is remembered in
// silence, so passing old results with Backfill set primes a new sink.
func (s *Sink) Consider(m Memory, r result.Result) (*News, Memory) {
	if r.Revision <= m.Revision {
		return nil, m
	}
	m.Revision = r.Revision
	// What a channel was told must be corrected, whatever the filter or the cause.
	previous := ""
	if m.Sent {
		previous = m.Commit
	}
	wanted := s.filter.wantsStatus(r.Status) && s.filter.covers(r)
	next := Memory{Revision: r.Revision, Status: r.Status, Sent: !r.Backfill || previous != ""}
	place := slices.IndexFunc(r.Candidates, func(c result.Candidate) bool { return c.Holds(m.Commit) })

	switch {
	case r.Status == result.Retracted:
		if m.Status == result.Retracted {
			return nil, m
		}
		if next.Sent = previous != "" || wanted && next.Sent; !next.Sent {
			return nil, next
		}
		return &News{Event: eventRetracted, Previous: previous, Result: r}, next

	case r.Status == result.Failed && m.Commit != "":
		// A failure says nothing against the last answer.
		return nil, m

	case wanted && (place != 0 || isFix(r.Status) && !isFix(m.Status)):
		if len(r.Candidates) > 0 {
			next.Commit = r.Candidates[0].Commit
		} else if m.Status == r.Status {
			return nil, m
		}
		if !next.Sent {
			return nil, next
		}
		if place == 0 || place > 0 && (r.Candidates[place].Linked || r.Candidates[place].Confirmed) {
			previous = "" // It still stands.
		}
		return &News{Event: eventAnswer, Previous: previous, Result: r}, next

	case previous != "" && place < 0:
		return &News{Event: eventWithdrawn, Previous: previous, Result: r}, Memory{Revision: r.Revision}
	}
	return nil, m
}
