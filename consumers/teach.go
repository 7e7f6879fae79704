package consumers

import (
	"context"
	"slices"

	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// known reads what curators and other advisories have said of an advisory's repository.
func (w *Workers) known(ctx context.Context, q *locate.Question, d *ledger.Dossier) (locate.Known, error) {
	known := locate.Known{Word: d.Word(), Lessons: map[string]locate.Lesson{}}
	for _, key := range q.Keys() {
		lesson, err := w.o.Ledger.Lesson(ctx, key)
		if err != nil {
			return known, err
		}
		known.Lessons[key] = lesson.Lesson
	}
	return known, nil
}

// teachWord passes on a curator's word for the whole product, unless a later one stands.
func (w *Workers) teachWord(ctx context.Context, q *locate.Question, d *ledger.Dossier) error {
	word := d.Word()
	if word == nil || word.Scope != result.ScopeProduct {
		return nil
	}
	return w.teach(ctx, q, d.ID, func(l *locate.Lesson) bool {
		if !word.Follows(l.Word) {
			return false
		}
		l.Word = word
		return true
	})
}

// teachAnswer casts an advisory's vote for its product's repository, or withdraws it.
// A repository gets a vote only if it could be read, and on strong evidence or a curator's word or verdict.
func (w *Workers) teachAnswer(ctx context.Context, in inputs, last result.Result) error {
	if in.repo == nil && last.Repository == "" {
		return nil
	}
	vote := locate.Vote{Advisory: in.dossier.ID}
	word := in.dossier.Word()
	read := in.repo != nil && in.repo.State != ""
	if read && (in.choice.Strong || word != nil || hasConfirmedFix(in.dossier)) && !disowned(in) {
		vote.URL = in.choice.URL
		vote.Exception = word != nil
	}
	return w.teach(ctx, w.finder.Ask(in.advisory), in.dossier.ID, func(l *locate.Lesson) bool {
		// Its vote under a former id would count it twice.
		changed := false
		for _, id := range in.dossier.Former {
			changed = l.Cast(locate.Vote{Advisory: id}) || changed
		}
		return l.Cast(vote) || changed
	})
}

func hasConfirmedFix(d *ledger.Dossier) bool {
	return slices.ContainsFunc(d.Verdicts, func(v result.Verdict) bool { return v.Decision == result.Confirm })
}

// disowned reports whether a curator has found that the flaw is not the chosen repository's.
func disowned(in inputs) bool {
	conclusion := in.dossier.Conclusion
	return conclusion != nil && conclusion.Decision == result.WrongProject && sameRepository(conclusion.Repository, in.choice.URL)
}

// teach edits the lessons to which an advisory can add. edit reports whether it changed one.
func (w *Workers) teach(ctx context.Context, q *locate.Question, id string, edit func(*locate.Lesson) bool) error {
	for _, key := range q.Teaches() {
		if err := repeatOnConflict(func() error { return w.teachLesson(ctx, key, id, edit) }); err != nil {
			return err
		}
	}
	return nil
}

// teachLesson edits one lesson, and has the teacher's siblings reconsidered if it now says something else.
func (w *Workers) teachLesson(ctx context.Context, key, teacher string, edit func(*locate.Lesson) bool) error {
	lesson, err := w.o.Ledger.Lesson(ctx, key)
	if err != nil {
		return err
	}
	if edit(&lesson.Lesson) {
		if err := w.o.Ledger.SaveLesson(ctx, lesson); err != nil {
			return err
		}
	}
	if lesson.Told == lesson.Gist() {
		return nil
	}
	siblings, err := w.o.Ledger.Siblings(ctx, key)
	if err != nil {
		return err
	}
	siblings = slices.DeleteFunc(siblings, func(id string) bool { return id == teacher })
	if err := w.reconsider(ctx, siblings); err != nil {
		return err
	}
	lesson.Told = lesson.Gist()
	return w.o.Ledger.SaveLesson(ctx, lesson)
}

func (w *Workers) reconsider(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if err := w.o.Ledger.QueueRoute(ctx, ledger.RouteJob{ID: id}); err != nil {
			return err
		}
	}
	return nil
}
