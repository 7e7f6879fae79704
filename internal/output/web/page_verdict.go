package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

const (
	curatorCookie = "patchtrace_curator"
	curatorLife   = 365 * 24 * time.Hour
)

// curatorOf returns the name that a form gives, or else the one that the browser last gave.
func curatorOf(r *http.Request) string {
	if r.PostForm.Has("curator") {
		return strings.TrimSpace(r.PostForm.Get("curator"))
	}
	cookie, err := r.Cookie(curatorCookie)
	if err != nil {
		return ""
	}
	name, _ := url.QueryUnescape(cookie.Value) // a damaged cookie names nobody
	return name
}

func rememberCurator(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, curatorCookie, url.QueryEscape(curatorOf(r)), curatorLife)
}

func (s *server) verdictForm(w http.ResponseWriter, r *http.Request, record Record) error {
	form := r.PostForm
	given := ruling{Commit: form.Get("commit"), Decision: form.Get("decision"), Curator: curatorOf(r), Comment: form.Get("comment")}
	// A button that is not about the commit on show names its own, or none.
	if decision, commit, ok := strings.Cut(given.Decision, ":"); ok {
		given.Decision = decision
		given.Commit = commit
	}
	if seen, err := strconv.Atoi(form.Get("seen")); err == nil {
		given.seen = &seen
	}
	v, err := s.judge(r.Context(), record, given)
	if err != nil {
		return err
	}
	rememberCurator(w, r)
	revised, ok := s.awaitRevision(r.Context(), record.Result.ID)
	if !ok {
		revised = record
	}
	return redirect(w, r, address(advisoryPath(record.Advisory.ID), placeOf(r), "commit", shownAfter(v, record.Result, revised.Result)))
}

// shownAfter returns the commit that a curator wants to see after a verdict, or "" for the first.
func shownAfter(v result.Verdict, before, after result.Result) string {
	switch v.Decision {
	case result.Confirm, result.Undo:
		return v.Commit
	case result.Reject:
		// The best of those that the curator has not passed over.
		passed := before.Candidates[:holder(before, v.Commit)+1]
		for _, c := range after.Candidates {
			if !slices.ContainsFunc(passed, func(old result.Candidate) bool { return c.Holds(old.Commit) }) {
				return c.Commit
			}
		}
	}
	return ""
}

// bulkOutcome says what became of the rows that were confirmed at once.
type bulkOutcome struct {
	Confirmed int
	Problems  []string
}

// markOf is what a row's box sends: enough to tell that the row is still as it was seen.
func markOf(row Row) string { return fmt.Sprintf("%d %s %s", row.Revision, row.Commit, row.ID) }

func (s *server) confirmMarkedForm(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	marks := r.PostForm["mark"]
	if len(marks) > listing.MaxLimit {
		return invalid("at most %d results can be confirmed at once", listing.MaxLimit)
	}
	var outcome bulkOutcome
	if len(marks) == 0 {
		outcome.Problems = []string{"Mark the found results that you want to confirm."}
	}
	var last string
	for _, mark := range marks {
		id, err := s.confirmMarked(r.Context(), mark, curatorOf(r))
		if err != nil {
			_, text := s.explain(r, err)
			outcome.Problems = append(outcome.Problems, id+": "+text)
			continue
		}
		outcome.Confirmed++
		last = id
	}
	if last != "" {
		rememberCurator(w, r)
		s.awaitRevision(r.Context(), last)
	}
	return s.showQueue(w, r, outcome)
}

func (s *server) confirmMarked(ctx context.Context, mark, curator string) (id string, err error) {
	const parts = 3
	fields := strings.SplitN(mark, " ", parts)
	revision, err := strconv.Atoi(fields[0])
	if err != nil || len(fields) < parts {
		return "a row", invalid("%.80q is no mark", mark)
	}
	commit, id := fields[1], fields[2]
	record, err := s.backend.Get(ctx, id)
	if err != nil {
		return id, err
	}
	if record.Result.Status != result.Found || holder(record.Result, commit) != 0 {
		return id, refuse(http.StatusConflict, "not confirmed, as its answer has changed since it was marked")
	}
	_, err = s.judge(ctx, record, ruling{Commit: commit, Decision: result.Confirm, Curator: curator, Revision: revision})
	return id, err
}
