package flaw

import (
	"cmp"
	"slices"
	"strings"
)

// The resemblance from which a file is a probe's own.
const (
	alikeByName    = 0.1 // if it has the same name
	alikeByContent = 0.5
	// alikeAsCopy holds for a second file, beside the likeliest.
	alikeAsCopy = 0.8
	// alikeAsMoved is the least of a site's context by which it is known in any other file.
	alikeAsMoved = 0.4
)

// worthKeeping tells whether the file is the probe's own, or holds a site that was moved.
func (s *sighting) worthKeeping(p *Probe) bool {
	for i := range p.Sites {
		if s.holdsMoved(p, i) {
			return true
		}
	}
	return s.isHome(p)
}

func (s *sighting) isHome(p *Probe) bool {
	switch {
	case s.hasPath(p) && strings.Contains(p.Path, "/"):
		return true
	case s.hasName(p):
		return s.Resemblance >= alikeByName || s.HoldsAny()
	}
	return s.Resemblance >= alikeByContent
}

// holdsMoved tells whether a site is in this file beyond doubt, whatever the rest of it is.
func (s *sighting) holdsMoved(p *Probe, i int) bool {
	site := s.Site(i)
	return site.Condition >= Flawed && p.Sites[i].isKnownBy(site.Context, func() bool { return site.Function })
}

// isKnownBy tells whether a share of its context shows the site to be in a file.
// A smaller share does if the file also names the site's function.
func (s *Site) isKnownBy(context float64, namesFunction func() bool) bool {
	switch {
	case context < alikeAsMoved || len(s.lines)+len(s.context) < contextTokens/2:
		return false
	case context >= alikeAsCopy || s.Function == "" || s.Shape == Declares:
		return true
	}
	return namesFunction()
}

func (s *sighting) hasName(p *Probe) bool {
	stem := Stem(s.path)
	return stem == Stem(p.Path) || stem == Stem(p.OldPath)
}

// hasPath tells whether the file is where the project keeps it, under any folder.
func (s *sighting) hasPath(p *Probe) bool {
	return strings.HasSuffix("/"+s.path, "/"+p.Path) || strings.HasSuffix("/"+s.path, "/"+p.OldPath)
}

// likelihood orders the files that may be a probe's own.
func (s *sighting) likelihood(p *Probe) float64 {
	const nameBonus, pathBonus = 0.3, 0.5
	switch {
	case s.hasPath(p):
		return s.Resemblance + pathBonus
	case s.hasName(p):
		return s.Resemblance + nameBonus
	}
	return s.Resemblance
}

// flawedWeight sums up the sites at which the file is flawed.
func (s *sighting) flawedWeight(p *Probe) float64 {
	weight := 0.0
	for i, site := range p.Sites {
		if s.Site(i).Condition == Flawed {
			weight += site.Weight
		}
	}
	return weight
}

// located is a probe's sites in a tree.
type located struct {
	Reading
	// in has the file of each site, or nil.
	in []*sighting
}

// locate reads a probe's sites from its own file, and those that are not there
// from wherever they were moved to.
func locate(c *Change, p *Probe, sightings []sighting) located {
	sightings = slices.DeleteFunc(slices.Clone(sightings), func(s sighting) bool {
		// The files of one fix are often alike, and each stands only for itself.
		return !s.hasName(p) && slices.ContainsFunc(c.Probes, s.hasName) ||
			!s.hasPath(p) && slices.ContainsFunc(c.Probes, s.hasPath)
	})
	slices.SortFunc(sightings, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(b.likelihood(p), a.likelihood(p)), cmp.Compare(a.path, b.path))
	})
	l := located{Reading: Reading{sites: make([]SiteReading, len(p.Sites))}, in: make([]*sighting, len(p.Sites))}
	home := worstHome(p, sightings)
	for i := range p.Sites {
		holder := home
		if home == nil || home.Site(i).Condition < Flawed && home.Site(i).Context < most {
			if moved := slices.IndexFunc(sightings, func(s sighting) bool { return s.holdsMoved(p, i) }); moved >= 0 {
				holder = &sightings[moved]
			}
		}
		if holder != nil {
			l.sites[i] = holder.Site(i)
			l.in[i] = holder
		}
	}
	return l
}

// worstHome returns the probe's own file, or nil. Of several copies it returns the most flawed.
func worstHome(p *Probe, likeliestFirst []sighting) *sighting {
	var worst *sighting
	for i := range likeliestFirst {
		s := &likeliestFirst[i]
		switch {
		case !s.isHome(p):
		case worst == nil:
			worst = s
		case s.isCopy(p) && s.flawedWeight(p) > worst.flawedWeight(p):
			worst = s
		}
	}
	return worst
}

func (s *sighting) isCopy(p *Probe) bool {
	return s.hasPath(p) && s.Resemblance >= alikeByContent || s.hasName(p) && s.Resemblance >= alikeAsCopy
}
