package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// maxFailures is how many of the latest failures Activity lists.
const maxFailures = 20

// Status is what the daemon is doing.
type Status struct {
	Feeds []FeedStatus `json:"feeds"`
	// Backlog counts what waits in each stage, in the pipeline's order.
	Backlog []Backlog `json:"backlog"`
	Work    []Work    `json:"work"`
	Losses  []Loss    `json:"losses,omitempty"`
}

// Loss is an occasion on which stored data was found lost, or a backup was restored.
type Loss struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
	// Mended is true once all that can be derived is rebuilt.
	Mended bool `json:"mended"`
}

// FeedStatus is the state of one feed's poller.
type FeedStatus struct {
	Name string `json:"name"`
	// Off is true for a feed that the operator has turned off.
	Off bool `json:"off,omitempty"`
	// LastPoll is the last attempt, and LastSuccess the last that worked.
	LastPoll    time.Time `json:"last_poll,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	NextPoll    time.Time `json:"next_poll,omitzero"`
	// Records counts what the last successful poll brought.
	Records int `json:"records"`
	// Error is why the last attempt failed. It must hold no secret.
	Error string `json:"error,omitempty"`
}

// Backlog is the number of messages that a stage has not finished.
type Backlog struct {
	Stage   string `json:"stage"`
	Waiting int    `json:"waiting"`
}

// Work is one job under way.
type Work struct {
	Repository string `json:"repository"`
	// Advisory is the first that waits for the job; a scheduled fetch has none.
	Advisory string `json:"advisory,omitempty"`
	Stage    string `json:"stage"`
	// Total is 0 if it is not known.
	Done    int       `json:"done"`
	Total   int       `json:"total"`
	Started time.Time `json:"started,omitzero"`
}

// Prospect says what is still to happen to an advisory.
type Prospect = ledger.Prospect

// activity is the whole of what the page and the API say of the daemon's work.
type activity struct {
	Status
	Waiting []Prospect `json:"waiting"`
	// Failed holds the latest of the FailedCount results that are failed.
	Failed      []Prospect `json:"failed"`
	FailedCount int        `json:"failed_count"`
}

// FeedsOff reports whether nothing comes in but what is added.
func (s Status) FeedsOff() bool {
	return len(s.Feeds) > 0 && !slices.ContainsFunc(s.Feeds, func(f FeedStatus) bool { return !f.Off })
}

func (s *server) readActivity(ctx context.Context) (activity, error) {
	status, err := s.backend.Status(ctx)
	if err != nil {
		return activity{}, err
	}
	waiting, err := s.backend.Waiting(ctx)
	if err != nil {
		return activity{}, err
	}
	// The API gives empty lists, not nulls.
	a := activity{Status: status, Waiting: append([]Prospect{}, waiting...), Failed: []Prospect{}}
	failed, err := s.backend.List(ctx, Query{Statuses: []result.Status{result.Failed}, Limit: maxFailures})
	if err != nil {
		return activity{}, err
	}
	a.FailedCount = failed.Total
	for _, row := range failed.Rows {
		prospect, err := s.backend.Prospect(ctx, row.ID)
		if err != nil {
			return activity{}, err
		}
		if !prospect.Waiting {
			prospect.Error = row.Reason
			a.Failed = append(a.Failed, prospect)
			a.Waiting = slices.DeleteFunc(a.Waiting, func(p Prospect) bool { return p.ID == row.ID })
		}
	}
	for i, work := range a.Work {
		a.Work[i].Advisory = firstWaitingFor(work.Repository, waiting)
	}
	return a, nil
}

func firstWaitingFor(repository string, waiting []Prospect) string {
	for _, p := range waiting {
		if sameRepository(p.Repository, repository) {
			return p.ID
		}
	}
	return ""
}

func (s *server) getStatus(w http.ResponseWriter, r *http.Request) error {
	a, err := s.readActivity(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, a)
}

func (s *server) statusPage(w http.ResponseWriter, r *http.Request) error {
	a, err := s.readActivity(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, frame{Page: "status", Title: "Activity", V: a})
}

func (s *server) postRetry(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	if err := s.backend.Retry(r.Context(), record.Advisory.ID); err != nil {
		return err
	}
	prospect, err := s.backend.Prospect(r.Context(), record.Advisory.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, prospect)
}

func (s *server) retryForm(w http.ResponseWriter, r *http.Request, record Record) error {
	if err := s.backend.Retry(r.Context(), record.Advisory.ID); err != nil {
		return err
	}
	return redirect(w, r, referringPage(r))
}
