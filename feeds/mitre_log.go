package feeds

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

// floodSize is the number of updates in one run from which they count as backlog.
const floodSize = 200

// endOfTime stands for the date of a run that has none, which is then read like one in the future.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// delta is one run in MITRE's change log.
type delta struct {
	time time.Time
	// dated is that time as the log spells it.
	dated         string
	news, backlog []change
}

type change struct {
	ID      string `json:"cveId"`
	Updated scalar `json:"dateUpdated"`
	// listed is the time of the change's run, and newest that of the log's last.
	listed, newest time.Time
}

// ahead reports whether a cache served a record from before the change.
func (c change) ahead(records []advisory.Advisory) bool {
	updated, _ := parseDate(string(c.Updated)) // zero if unreadable
	if updated.After(time.Now()) {
		return false // no copy can be that new
	}
	return len(records) == 1 && !records[0].Modified.IsZero() && records[0].Modified.Before(updated.Truncate(time.Second))
}

// readLog returns the runs, oldest first. The file has megabytes, so it is kept by its ETag.
func (m *mitre) readLog(ctx context.Context) ([]delta, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, etag, err := m.get(ctx, m.base.JoinPath("cves", "deltaLog.json"), m.etag)
	if hasStatus(err, http.StatusNotModified) {
		return m.log, nil
	} else if err != nil {
		return nil, err
	}
	log, err := parseLog(body)
	if err != nil {
		return nil, fmt.Errorf("%s: read the change log: %w", m.name, err)
	}
	m.etag, m.log = etag, log
	return log, nil
}

func parseLog(body []byte) ([]delta, error) {
	var runs []struct {
		FetchTime    scalar
		New, Updated []change
	}
	if err := json.Unmarshal(body, &runs); err != nil {
		return nil, err
	}
	var log []delta
	undated := 0
	for _, run := range slices.Backward(runs) {
		entry := delta{dated: string(run.FetchTime), news: run.New, backlog: run.Updated}
		entry.time, _ = parseDate(entry.dated) // zero if unreadable
		if entry.time.IsZero() {
			entry.time = endOfTime
			undated++
		}
		if len(run.Updated) < floodSize {
			entry.news, entry.backlog = append(entry.news, run.Updated...), nil
		}
		log = append(log, entry)
	}
	if undated > 0 && undated == len(log) {
		return nil, fmt.Errorf("no entry has a date that can be read, such as %s", quote(log[0].dated))
	}
	slices.SortStableFunc(log, func(a, b delta) int { return a.time.Compare(b.time) })
	var joined []delta
	for _, entry := range log {
		if last := len(joined) - 1; last >= 0 && joined[last].time.Equal(entry.time) {
			joined[last].news = append(joined[last].news, entry.news...)
			joined[last].backlog = append(joined[last].backlog, entry.backlog...)
		} else {
			joined = append(joined, entry)
		}
	}
	return joined, nil
}

// mark is a place in the log: after the first Done changes of the run at Time.
type mark struct {
	Time time.Time `json:"time"`
	Done int       `json:"done,omitempty"`
	// Entry is true if the log had a run at Time.
	Entry bool `json:"entry,omitempty"`
}

// take returns up to n changes after the mark, and the mark after them.
func (at mark) take(log []delta, backlog bool, n int) (changes []change, next mark) {
	next = at
	for _, run := range log {
		if run.time.Before(at.Time) || len(changes) == n {
			continue
		}
		list, done := run.news, 0
		if backlog {
			list = run.backlog
		}
		if run.time.Equal(at.Time) {
			done = min(max(at.Done, 0), len(list))
		}
		for ; done < len(list) && len(changes) < n; done++ {
			c := list[done]
			c.listed, c.newest = run.time, log[len(log)-1].time
			changes = append(changes, c)
		}
		if !run.time.Equal(at.Time) || done > at.Done {
			next = mark{Time: run.time, Done: done, Entry: true}
		}
	}
	return changes, next
}
