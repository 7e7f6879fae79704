package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/osv"
	"github.com/patchtrace/patchtrace/result"
)

const (
	curatorCookie = "patchtrace_curator"
	// A diff may have to wait for a clone. The rest of the page should not.
	diffTimeout = 20 * time.Second
	maxProse    = 64 << 10
	maxListed   = 100
)

type advisoryView struct {
	Record
	Texts      [][]span
	Ranges     []advisory.Range
	References []advisory.Reference
	Work       []Work
	Commit     *commitView
	Curator    string
	// Saved is the decision just made on SavedCommit; Pending, that no revision shows it yet.
	Saved, SavedCommit string
	Pending            bool
	// Looking is true while a repository that was named later has given no result.
	Looking bool
	// Problem is why the commit that was asked for cannot be shown.
	Problem  string
	GitHubID string
	// Place holds the queue's filters and this advisory's place in it.
	Place url.Values
}

// commitView is the selected commit, which need not be a candidate.
type commitView struct {
	Hash, URL string
	// Rank is the candidate's index, or -1.
	Rank      int
	Candidate result.Candidate
	Verdict   result.Verdict
	Diff      *diffView
	// NoDiff says why there is none.
	NoDiff string
}

// URL returns an address under this advisory that keeps its place in the queue.
func (v advisoryView) URL(suffix string, changes ...string) string {
	return address(advisoryPath(v.Advisory.ID)+suffix, v.Place, changes...)
}

// QueueURL leads back to the queue.
func (v advisoryView) QueueURL() string { return address("/", filters(v.Place)) }

func (s *server) advisoryPage(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	values, a, res := r.URL.Query(), record.Advisory, record.Result
	v := advisoryView{
		Record: record, Place: filters(values, "cursor"),
		Ranges: a.Ranges[:min(len(a.Ranges), maxListed)], References: a.References[:min(len(a.References), maxListed)],
	}
	v.GitHubID, _ = osv.GitHubID(a)
	if cookie, err := r.Cookie(curatorCookie); err == nil {
		v.Curator, _ = url.QueryUnescape(cookie.Value)
	}
	marks := newMarker(s.reader.Read(a, nil))
	for _, text := range []string{a.Description, a.Details} {
		if text = strings.TrimSpace(text); text != "" {
			v.Texts = append(v.Texts, marks.prose(text))
		}
	}
	if decision, commit, _ := strings.Cut(values.Get("saved"), "-"); hashPattern.MatchString(commit) && isDecision(decision) {
		v.Saved, v.SavedCommit, v.Pending = decision, commit, !shows(res, commit, decision)
	}

	asked := values.Get("commit")
	source, _, located := a.Repository()
	v.Looking = located && len(res.Candidates) == 0 && res.Status != result.Retracted && advisory.RepositoryKey(source) != advisory.RepositoryKey(res.Repository)
	switch {
	case res.Revision == 0 || v.Looking:
		v.Work = s.workOn(r.Context(), a)
	case asked != "":
		if prefix, err := parseCommit(asked); err != nil {
			v.Problem = err.Error()
		} else if v.Commit = s.selectCommit(r, res, expand(res, prefix), marks); v.Commit == nil {
			v.Problem = "The repository has no commit " + prefix + "."
		}
	}
	if v.Commit == nil && len(res.Candidates) > 0 {
		v.Commit = s.selectCommit(r, res, res.Candidates[0].Commit, marks)
	}
	return s.render(w, r, http.StatusOK, "advisory", a.ID, v)
}

// workOn returns the jobs that an advisory waits for, as far as they are known.
func (s *server) workOn(ctx context.Context, a advisory.Advisory) []Work {
	status, _ := s.backend.Status(ctx)
	repository, _, _ := a.Repository()
	return slices.DeleteFunc(slices.Clone(status.Work), func(w Work) bool {
		return w.Advisory != a.ID && advisory.RepositoryKey(w.Repository) != advisory.RepositoryKey(repository)
	})
}

// selectCommit returns nil for a commit that neither the result nor the repository has.
func (s *server) selectCommit(r *http.Request, res result.Result, hash string, marks marker) *commitView {
	ctx, cancel := context.WithTimeout(r.Context(), diffTimeout)
	defer cancel()
	c := &commitView{Hash: hash}
	patch, err := s.backend.Diff(ctx, res.ID, hash)
	if err == nil {
		c.Hash, c.Diff = patch.Commit, newDiffView(patch, marks)
	}
	c.Verdict, _ = verdictOn(res, c.Hash)
	if c.Rank = holder(res, c.Hash); c.Rank >= 0 {
		c.Candidate = res.Candidates[c.Rank]
	}
	c.URL = advisory.CommitURL(res.Repository, c.Hash)
	switch {
	case errors.Is(err, ErrNotFound) && c.Rank < 0 && c.Verdict.Commit == "":
		return nil
	case errors.Is(err, ErrNotFound):
		c.NoDiff = "the clone does not hold this commit"
	case err != nil:
		_, c.NoDiff = s.explain(r, err)
	}
	return c
}

func (s *server) verdictForm(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	form := r.PostForm
	v, err := s.judge(r.Context(), record, ruling{form.Get("commit"), form.Get("decision"), form.Get("curator"), form.Get("comment")})
	if err != nil {
		return err
	}
	if form.Has("curator") {
		setCookie(w, r, curatorCookie, url.QueryEscape(v.Curator), 365*24*time.Hour)
	}
	// After a rejection the curator wants the candidate that came next.
	selected := v.Commit
	if candidates := record.Result.Candidates; v.Decision == result.Reject && len(candidates) > 0 {
		selected = candidates[(holder(record.Result, v.Commit)+1)%len(candidates)].Commit
	}
	s.awaitVerdict(r.Context(), record, v)
	view := advisoryView{Record: record, Place: filters(r.URL.Query(), "cursor")}
	return redirect(w, r, view.URL("", "commit", selected, "saved", v.Decision+"-"+v.Commit))
}
