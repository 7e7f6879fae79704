package verdicts

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// BookOf returns as much of a book as a result shows: all that stands, and the latest history.
func BookOf(r result.Result) Book {
	b := Book{Verdicts: r.Verdicts}
	for _, v := range r.History {
		b.History = append(b.History, Act{Verdict: v, Repository: r.Repository, After: r.Revision - 1})
	}
	if r.Conclusion != nil {
		b.Conclusion = &Conclusion{Conclusion: *r.Conclusion}
		b.Conclusion.Reopened = false
		for _, c := range r.Candidates {
			b.Conclusion.Dismissed = append(b.Conclusion.Dismissed, c.Commit)
		}
	}
	if r.Affected != nil && r.Affected.Introduced != nil && r.Affected.Introduced.Confirmed {
		b.Start = r.Affected.Introduced.Commit
	}
	return b
}

// Recover takes from a copy of the book the acts that it has lost, and reports
// whether there were any. Where the two differ, the one with the later act stands.
func (b *Book) Recover(saved Book) bool {
	own := b.Acts()
	isLost := func(act Act) bool {
		return !slices.ContainsFunc(own, func(kept Act) bool { return Same(kept.Verdict, act.Verdict) })
	}
	acts := saved.Acts()
	if !slices.ContainsFunc(acts, isLost) {
		return false
	}
	if len(own) > 0 && own[len(own)-1].Time.After(acts[len(acts)-1].Time) {
		*b = b.over(saved)
	} else {
		*b = saved.over(*b)
	}
	return true
}

// over returns the book with an older one's history, and with those of its
// verdicts on which this one has no word.
func (b *Book) over(older Book) Book {
	merged := *b
	merged.Verdicts = slices.Clone(b.Verdicts)
	merged.History = slices.Clone(b.Acts())
	isOverruled := func(v result.Verdict) bool {
		return slices.ContainsFunc(b.Acts(), func(act Act) bool { return Ruling{Verdict: act.Verdict}.Overrules(Act{Verdict: v}) })
	}
	older.History = older.Acts()
	older.Verdicts = slices.DeleteFunc(slices.Clone(older.Verdicts), isOverruled)
	if isOverruled(result.Verdict{Decision: result.NoFix}) {
		older.Conclusion = nil
	}
	if isOverruled(result.Verdict{Decision: result.ConfirmStart}) {
		older.Start = ""
	}
	merged.Adopt(older)
	slices.SortStableFunc(merged.History, func(x, y Act) int { return x.Time.Compare(y.Time) })
	return merged
}
