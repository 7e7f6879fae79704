package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

// Verdicts travel in every later result, which must stay small.
const (
	maxCurator = 80
	maxComment = 500
)

// ruling is a verdict as a caller gives it.
type ruling struct {
	Commit   string `json:"commit"`
	Decision string `json:"decision"`
	Curator  string `json:"curator"`
	Comment  string `json:"comment"`
	// Revision, unless 0, is the one that the curator saw.
	Revision int `json:"revision"`
	// seen takes its place for the page, which shows verdicts before their revision is out.
	seen *int
}

func (given ruling) check(r result.Result) error {
	decisions := []string{
		result.Confirm, result.Reject, result.Undo, result.NoFix, result.WrongProject, result.ConfirmStart, result.UndoStart,
	}
	switch {
	case !slices.Contains(decisions, given.Decision):
		return invalid("decision is %.40q; use one of %s", given.Decision, strings.Join(decisions, ", "))
	case utf8.RuneCountInString(given.Curator) > maxCurator || utf8.RuneCountInString(given.Comment) > maxComment:
		return invalid("a curator's name may have %d characters, and a comment %d", maxCurator, maxComment)
	case !utf8.ValidString(given.Curator) || !utf8.ValidString(given.Comment):
		return invalid("the name and the comment must be UTF-8")
	case given.Revision < 0:
		return invalid("revision is %d; they start at 1", given.Revision)
	case given.concludes() && given.Commit != "":
		return invalid("%s is about the whole repository, and takes no commit", given.Decision)
	case given.Decision == result.Undo || given.Decision == result.UndoStart:
		return nil
	case r.Status == result.Retracted || r.Status == result.NoRepository:
		return refuse(http.StatusConflict, "%s is %s, so it has nothing to judge", r.ID, r.Status)
	case given.Decision == result.NoFix && r.Status == result.Failed:
		return refuse(http.StatusConflict, "the repository of %s could not be read, so it cannot be said to lack a fix", r.ID)
	}
	return nil
}

func (given ruling) concludes() bool {
	return given.Decision == result.NoFix || given.Decision == result.WrongProject
}

// needsCommit is false for a conclusion, and for undoing one or a start.
func (given ruling) needsCommit() bool {
	undoesConclusion := given.Decision == result.Undo && given.Commit == ""
	return !given.concludes() && !undoesConclusion && given.Decision != result.UndoStart
}

// judge checks a ruling and stores it.
func (s *server) judge(ctx context.Context, record Record, given ruling) (result.Verdict, error) {
	if err := given.check(record.Result); err != nil {
		return result.Verdict{}, err
	}
	r := verdicts.Ruling{Seen: given.seen, Verdict: result.Verdict{
		Decision: given.Decision, Curator: strings.TrimSpace(given.Curator), Comment: strings.TrimSpace(given.Comment),
		Time: time.Now().UTC().Truncate(time.Millisecond),
	}}
	if given.Revision > 0 {
		r.Seen = new(record.Book.SeenAt(given.Revision))
	}
	if given.needsCommit() {
		commit, err := s.resolve(ctx, record, given.Commit)
		if err != nil {
			return result.Verdict{}, err
		}
		if err := commit.admits(given.Decision); err != nil {
			return result.Verdict{}, err
		}
		r.Commit = commit.Hash
		r.Equivalents = commit.Group
	}
	err := s.backend.Judge(ctx, record.Result.ID, r)
	if errors.Is(err, verdicts.ErrOvertaken) {
		return result.Verdict{}, s.overtaken(ctx, record.Result.ID, r)
	}
	return r.Verdict, err
}

// admits refuses to confirm a commit whose change went in as another. One that
// is on no branch or tag yet is taken, and its result warns until it is merged.
func (c subject) admits(decision string) error {
	if c.MergedAs != "" && (decision == result.Confirm || c.Hash == "") {
		refused := refuse(http.StatusConflict, "that commit was never merged itself; its change went in as %s, so judge that", c.MergedAs)
		return suggestion{refused, []string{c.MergedAs}}
	}
	return nil
}

// overtaken tells a curator whose verdict came too late what was decided meanwhile.
func (s *server) overtaken(ctx context.Context, id string, late verdicts.Ruling) error {
	record, err := s.backend.Get(ctx, id)
	if err != nil {
		return verdicts.ErrOvertaken
	}
	for _, act := range slices.Backward(record.Book.Acts()) {
		if late.Overrules(act) {
			return refuse(http.StatusConflict, "your verdict was not saved, as another came first: %s", describe(act.Verdict))
		}
	}
	return verdicts.ErrOvertaken
}

func describe(v result.Verdict) string {
	text := strings.TrimSpace(terse.Hash(v.Commit) + " " + decided(v.Decision))
	if v.Curator != "" {
		text += " by " + v.Curator
	}
	if v.Comment != "" {
		text += " (" + v.Comment + ")"
	}
	return text
}

// awaitRevision waits for the revision that shows all of an advisory's verdicts.
func (s *server) awaitRevision(ctx context.Context, id string) (Record, bool) {
	return s.await(ctx, id, func(now Record) bool { return now.Book.ShownBy(now.Result) })
}

func (s *server) postVerdict(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	var given ruling
	if err := decodeStrictly(body, &given); err != nil {
		return invalid(`the body is not like {"commit": HASH, "decision": "confirm"}: %.200v`, err)
	}
	record, err := s.answered(r)
	if err != nil {
		return err
	}
	if _, err := s.judge(r.Context(), record, given); err != nil {
		return err
	}
	if revised, ok := s.awaitRevision(r.Context(), record.Result.ID); ok {
		return writeJSON(w, http.StatusOK, revised.Result)
	}
	return writeJSON(w, http.StatusAccepted, record.Result)
}

func (s *server) getVerdicts(w http.ResponseWriter, r *http.Request) error {
	record, err := s.record(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"history": record.Book.Acts()})
}
