package ledger

import (
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/state/verdicts"
	"github.com/patchtrace/patchtrace/result"
)

// Recover takes from a copy of the dossier what curators did that it has lost,
// and reports whether there was any.
func (d *Dossier) Recover(saved *Dossier) bool {
	recovered := d.Book.Recover(saved.Book)
	if word := saved.Location.Word; word != nil && word.Follows(d.Location.Word) {
		d.Location.Word = word
		recovered = true
	}
	return recovered
}

// RecoverFrom is Recover from what a result shows. A curator's choice of
// repository can lapse for good reasons, so it is taken only after a known loss.
func (d *Dossier) RecoverFrom(r result.Result, afterLoss bool) bool {
	shown := &Dossier{Book: verdicts.BookOf(r)}
	named := d.Word() != nil || d.Location.Choice != nil && d.Location.Choice.Basis == result.ByCurator
	if afterLoss && !named && r.RepositoryBasis == result.ByCurator && r.Repository != "" {
		shown.Location.Word = &locate.Word{URL: r.Repository, Scope: result.ScopeAdvisory, Time: r.Updated}
	}
	return d.Recover(shown)
}
