package locate

import "github.com/patchtrace/patchtrace/advisory"

// ForPackage returns a registry package's repository, or "": by the operator's
// file, by the package's own name, or by the catalog. It never asks the look-up
// service, so the name may be private.
func (f *Finder) ForPackage(p advisory.Package) string {
	if p.Ecosystem == "" {
		return ""
	}
	q := f.Ask(advisory.Advisory{Packages: []advisory.Package{p}})
	if c, ok := f.overrides.choose(&q.profile, nil); ok {
		return c.URL
	}
	if len(q.leads) > 0 {
		return q.leads[0].URL
	}
	url, _ := f.catalog.ForPackage(p)
	return url
}
