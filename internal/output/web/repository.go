package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// naming is a curator's word on where an advisory's source is.
type naming struct {
	URL     string `json:"url"`
	Scope   string `json:"scope"`
	Curator string `json:"curator"`
}

// nameRepository stores a naming, and waits a moment for the revision that shows it.
func (s *server) nameRepository(ctx context.Context, current Record, given naming) (_ Record, shown bool, err error) {
	id := current.Advisory.ID
	url, err := advisory.NamedRepository(given.URL)
	scope := cmp.Or(given.Scope, result.ScopeAdvisory)
	curator := strings.Join(strings.Fields(given.Curator), " ")
	switch {
	case err != nil:
		return Record{}, false, invalid("%v", err)
	case scope != result.ScopeAdvisory && scope != result.ScopeProduct:
		return Record{}, false, invalid("scope is %.40q; use advisory or product", scope)
	case utf8.RuneCountInString(curator) > maxCurator || !utf8.ValidString(curator):
		return Record{}, false, invalid("a curator's name may have %d characters of UTF-8", maxCurator)
	}
	if err := s.backend.SetRepository(ctx, id, url, scope, curator); err != nil {
		return Record{}, false, err
	}
	// To name a repository is to take back that the flaw is not in it.
	if c := current.Book.Conclusion; c != nil && c.Decision == result.WrongProject && sameRepository(c.Repository, url) {
		if _, err := s.judge(ctx, current, ruling{Decision: result.Undo, Curator: curator}); err != nil {
			return Record{}, false, err
		}
	}
	record, shown := s.await(ctx, id, func(now Record) bool {
		r := now.Result
		return r.RepositoryBasis == result.ByCurator && sameRepository(r.Repository, url)
	})
	return record, shown, nil
}

func (s *server) postRepository(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	var given naming
	if err := decodeStrictly(body, &given); err != nil {
		return invalid(`the body is not like {"url": URL, "scope": "advisory"}: %.200v`, err)
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	revised, shown, err := s.nameRepository(r.Context(), record, given)
	if err != nil {
		return err
	}
	if shown {
		return writeJSON(w, http.StatusOK, revised.Result)
	}
	return writeJSON(w, http.StatusAccepted, record.Result)
}

func (s *server) repositoryForm(w http.ResponseWriter, r *http.Request, record Record) error {
	form := r.PostForm
	given := naming{URL: cmp.Or(form.Get("runner-up"), form.Get("url")), Scope: form.Get("scope"), Curator: curatorOf(r)}
	if _, _, err := s.nameRepository(r.Context(), record, given); err != nil {
		return err
	}
	return redirect(w, r, address(advisoryPath(record.Advisory.ID), placeOf(r)))
}
