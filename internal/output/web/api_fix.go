package web

import (
	"context"
	"mime"
	"net/http"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// Fixes are what a [Backend] can do with a result's fix and its repository.
// Both return ErrNotFound for a ref that the repository lacks.
type Fixes interface {
	// Check says whether a tag, branch or commit has the flaw.
	Check(ctx context.Context, r result.Result, ref string) (result.Finding, error)
	// Patch returns the fix, or else the candidate that commit names, as it best
	// applies to onto. Either may be empty. Without a likely fix it returns ErrNotFound.
	Patch(ctx context.Context, r result.Result, onto, commit string) (result.Patch, error)
}

func (s *server) getCheck(w http.ResponseWriter, r *http.Request) error {
	ref := strings.TrimSpace(r.URL.Query().Get("ref"))
	if ref == "" {
		return invalid("ref is required: a tag, a branch or a commit")
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	finding, err := s.backend.Check(r.Context(), record.Result, ref)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, finding)
}

// getPatch gives a bare mailbox only if it is clean, since `curl | git am` would show nothing else.
func (s *server) getPatch(w http.ResponseWriter, r *http.Request) error {
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	patch, err := s.backend.Patch(r.Context(), record.Result, strings.TrimSpace(query.Get("onto")), query.Get("commit"))
	if err != nil {
		return err
	}
	if !patch.Clean() {
		return writeJSON(w, http.StatusConflict, struct {
			Error string `json:"error"`
			result.Patch
		}{"the patch has conflicts or lacks files", patch})
	}
	for _, note := range patch.Notes {
		w.Header().Add("Patchtrace-Note", note)
	}
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": record.Result.ID + ".patch"}))
	return write(w, http.StatusOK, "application/mbox", patch.Mailbox)
}
