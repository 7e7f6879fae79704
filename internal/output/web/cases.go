package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// trainingCase is one line of a case file, as `patchtrace eval` reads it.
type trainingCase struct {
	ID              string          `json:"id"`
	Repo            string          `json:"repo"`
	Reserved        *time.Time      `json:"reserved"`
	Published       *time.Time      `json:"published"`
	Description     string          `json:"description"`
	DescriptionFrom string          `json:"description_from"`
	OSV             json.RawMessage `json:"osv"`
	Fixes           []string        `json:"fixes"`
	Rejected        []string        `json:"rejected,omitempty"`
}

// newCase returns a case with no fixes if no curator has confirmed one.
func newCase(record Record) (c trainingCase, err error) {
	a, r := record.Advisory, record.Result
	date := func(t time.Time) *time.Time {
		if t.IsZero() {
			return nil
		}
		return new(t.UTC().Truncate(time.Second))
	}
	c = trainingCase{
		ID: r.ID, Repo: strings.TrimPrefix(advisory.RepositoryKey(r.Repository), "github.com/"),
		Reserved: date(a.Reserved), Published: date(a.Published),
		Description: cmp.Or(a.Description, a.Details, a.Summary), DescriptionFrom: "osv",
	}
	if name, ok := strings.CutPrefix(r.Repository, "https://github.com/"); ok && strings.EqualFold(name, c.Repo) {
		c.Repo = name // Folders of clones keep the owner's letter case.
	}
	if slices.Contains(a.Sources, advisory.MITRE) || slices.Contains(a.Sources, advisory.NVD) {
		c.DescriptionFrom = "cve"
	}
	for _, candidate := range r.Candidates {
		if candidate.Confirmed {
			c.Fixes = append(c.Fixes, verdicts.Members(candidate)...)
		}
	}
	for _, v := range r.Verdicts {
		if v.Decision == result.Reject {
			c.Rejected = append(c.Rejected, v.Commit)
		}
	}
	slices.Sort(c.Fixes)
	c.Description = osv.WithoutCommits(c.Description, c.Fixes)
	c.OSV, err = osv.Question(a, c.Fixes)
	return c, err
}

func (s *server) getCases(w http.ResponseWriter, r *http.Request) error {
	// The whole is gathered first, so that a failure cannot pass for a short file.
	var body []byte
	// No verdict moves a row in this order.
	q := Query{
		Statuses: []result.Status{result.Confirmed}, Repository: r.URL.Query().Get("repository"),
		Sort: listing.ByPublished, Limit: listing.MaxLimit,
	}
	for {
		page, err := s.backend.List(r.Context(), q)
		if err != nil {
			return err
		}
		for _, row := range page.Rows {
			record, err := s.backend.Get(r.Context(), row.ID)
			if errors.Is(err, ErrNotFound) {
				continue
			} else if err != nil {
				return err
			}
			c, err := newCase(record)
			if err != nil {
				return err
			}
			if len(c.Fixes) == 0 {
				continue
			}
			line, err := json.Marshal(c)
			if err != nil {
				return err
			}
			body = append(append(body, line...), '\n')
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			return write(w, http.StatusOK, "application/x-ndjson", body)
		}
	}
}
