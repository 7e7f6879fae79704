// Package locate chooses the repository that an advisory is about.
//
// A person's word decides at once, and so does a record's strong evidence. All
// else gives candidates with odds: a record's weak links, the catalog, what the
// daemon has learned, and the package look-up. Their clones then have the last word.
package locate

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/patchtrace/patchtrace/internal/locate/depsdev"
	"github.com/patchtrace/patchtrace/internal/locate/products"
	"github.com/patchtrace/patchtrace/result"
)

// Off in place of [Options.PackagesURL] turns the look-up off.
const Off = "off"

// Options say what a [Finder] knows. The zero value is the built-in catalog alone.
type Options struct {
	// Catalog is a file that `patchtrace learn` wrote, in place of the built-in catalog.
	Catalog string
	// Products is the operator's file of entries, which override the catalog's.
	Products string
	// PackagesURL is the base of deps.dev's API. Unless it is set, no package is looked up.
	PackagesURL string
}

// Finder is safe for concurrent use.
type Finder struct {
	catalog   *products.Catalog
	overrides overrides
	// packages is nil if the look-up is off.
	packages *depsdev.Client
	// admits is nil if any address may be cloned.
	admits func(url string) bool
	logger *slog.Logger
}

// New reads the files that the options name. It touches no network.
func New(o Options, logger *slog.Logger) (_ *Finder, err error) {
	f := &Finder{logger: cmp.Or(logger, slog.Default())}
	if o.Catalog == "" {
		f.catalog = products.Builtin()
	} else if f.catalog, err = products.Load(o.Catalog); err != nil {
		return nil, err
	}
	if o.Products != "" {
		if f.overrides, err = readOverrides(o.Products); err != nil {
			return nil, err
		}
	}
	if o.PackagesURL != "" && o.PackagesURL != Off {
		if f.packages, err = depsdev.New(o.PackagesURL); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Builtin returns a Finder with the built-in catalog alone.
func Builtin() *Finder { return &Finder{catalog: products.Builtin(), logger: slog.Default()} }

// Version changes with the catalog and the operator's file.
func (f *Finder) Version() uint64 { return f.catalog.Version() ^ f.overrides.version }

// Choice is the answer to which repository an advisory is about.
type Choice struct {
	// URL is empty if there is none. It is untrusted, and may name any host.
	URL string `json:"url,omitempty"`
	// Reason says why it was chosen, or why none was.
	Reason string       `json:"reason,omitempty"`
	Basis  result.Basis `json:"basis,omitempty"`
	// Confidence estimates the chance that it is right.
	Confidence float64           `json:"confidence,omitempty"`
	RunnersUp  []result.RunnerUp `json:"runners_up,omitempty"`
	// Strong is true if the record's own strong evidence decided, so that it may teach others.
	Strong bool `json:"strong,omitempty"`
}

// Guess reports whether a repository was chosen, but is too doubtful for a fix in it to be `found`.
func (c Choice) Guess() bool { return c.URL != "" && c.Confidence < result.FoundConfidence }

// Word is a repository that a curator named.
type Word struct {
	URL     string `json:"url"`
	Curator string `json:"curator,omitempty"`
	// Scope is result.ScopeAdvisory or result.ScopeProduct.
	Scope string    `json:"scope"`
	Time  time.Time `json:"time,omitzero"`
}

// Follows reports whether a word was given after another, which may be nil.
func (w Word) Follows(other *Word) bool { return other == nil || w.Time.After(other.Time) }

func (w Word) choice() Choice {
	reason := "a curator named it"
	if w.Curator != "" {
		reason = "the curator " + w.Curator + " named it"
	}
	if w.Scope == result.ScopeProduct {
		reason += " for this product"
	}
	return Choice{URL: w.URL, Reason: reason, Basis: result.ByCurator, Confidence: 1}
}
