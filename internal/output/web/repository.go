package web

import (
	"net/http"
	"slices"

	"github.com/patchtrace/patchtrace/advisory"
)

// repositoryForm takes a curator's word for where the source is, as one more
// record of the advisory. The URL is as untrusted as any record's.
func (s *server) repositoryForm(w http.ResponseWriter, r *http.Request, record Record) error {
	id := record.Advisory.ID
	stated := advisory.Advisory{ID: id, Record: id, Sources: []string{"curator"}, Repositories: []string{r.PostFormValue("url")}}
	if _, reason, ok := stated.Repository(); !ok {
		return invalid("%.200q cannot be used: %s", stated.Repositories[0], reason)
	}
	if err := s.backend.Submit(r.Context(), []advisory.Advisory{stated}); err != nil {
		return err
	}
	s.await(r.Context(), id, func(now Record) bool { return slices.Contains(now.Advisory.Repositories, stated.Repositories[0]) })
	return redirect(w, r, address(advisoryPath(id), placeOf(r)))
}
