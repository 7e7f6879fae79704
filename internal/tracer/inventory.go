package tracer

import (
	"cmp"
	"errors"
	"log/slog"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/result"
)

// ErrNotFollowed is the cause of an [Unfollowed] result.
var ErrNotFollowed = errors.New("the advisory concerns no package or repository that --watch names")

// OpenInventory reads the packages that SBOMs and the watch list name. If there
// are any, they select advisories, where a watch list alone selects repositories.
// The inventory then takes the list over from o. Otherwise it is nil.
func OpenInventory(o *Options, sboms []string) (*inventory.Inventory, error) {
	inUse := inventory.Options{SBOMs: sboms, Watch: o.Clones.Watch, Logger: cmp.Or(o.Logger, slog.Default())}
	if !inUse.NamesPackages() {
		return nil, nil
	}
	finder, err := locate.New(o.Locate, o.Logger)
	if err != nil {
		return nil, err
	}
	inUse.Locate = finder.ForPackage
	o.Clones.Watch = nil
	return inventory.Open(inUse)
}

// Follows reports whether an advisory is worth tracing, as far as can be told with no I/O.
// Without an inventory, every one is.
func (t *Tracer) Follows(inUse *inventory.Inventory, a advisory.Advisory) bool {
	return inUse == nil || !inUse.Now().Stake(a, t.finder.Ask(a).Likeliest()).Unrelated
}

// Unfollowed answers an advisory that was asked for, but is not followed.
func Unfollowed(a advisory.Advisory) result.Result {
	r := blank(a, result.Failed)
	r.Reason = ErrNotFollowed.Error()
	return r
}
