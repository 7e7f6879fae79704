package flaw

import "slices"

// Fix is all that mends one flaw. It is immutable.
type Fix struct {
	// parts are the commits that together make the fix, each in its variants.
	parts [][]*Change
	// overtaken has the sites that a later part changes again, and how it leaves them.
	overtaken map[*Site]Condition
}

// NewFix takes a fix's parts, oldest first. Each part is a commit and its
// backports, any one of which will do. Changes without code are left out.
func NewFix(parts [][]*Change) *Fix {
	f := &Fix{overtaken: map[*Site]Condition{}}
	for _, variants := range parts {
		variants = slices.DeleteFunc(slices.Clone(variants), func(c *Change) bool {
			return len(c.Probes) == 0 || c.VersionOnly
		})
		if len(variants) > 0 {
			f.parts = append(f.parts, variants)
		}
	}
	for i, variants := range f.parts {
		for _, later := range f.parts[i+1:] {
			f.noteOvertaken(variants, later[0])
		}
	}
	return f
}

func (f *Fix) noteOvertaken(variants []*Change, later *Change) {
	for _, p := range probesOf(variants) {
		i := slices.IndexFunc(later.Probes, func(q *Probe) bool { return q.OldPath == p.Path })
		if i < 0 {
			continue
		}
		reading := p.Read(later.Probes[i].fixedText)
		for j := range p.Sites {
			if left := reading.Site(j).Condition; left != Mended {
				f.overtaken[&p.Sites[j]] = left
			}
		}
	}
}

// ignores tells whether a site's condition says nothing, as the whole fix would not leave it mended.
func (f *Fix) ignores(s *Site, now Condition) bool {
	left, overtaken := f.overtaken[s]
	return overtaken && (now != Flawed || left == Flawed)
}

func probesOf(changes []*Change) []*Probe {
	var probes []*Probe
	for _, c := range changes {
		probes = append(probes, c.Probes...)
	}
	return probes
}

// judged is a change with what some code holds of it.
type judged struct {
	change *Change
	tally  Tally
	// verbatim is true if the code is just as one side of the change has it.
	verbatim bool
}

// rank is lower for a variant that explains the code better. One that is only
// roughly there may have brought along code that another branch had already.
func (j judged) rank() int {
	order := []State{Fixed, Vulnerable, Unknown, NotAffected}
	rank := slices.Index(order, j.tally.State())
	if !j.verbatim {
		rank += len(order)
	}
	return rank
}

// isVerbatim tells whether every site that is there has all the marks of the state's side.
func (c *Change) isVerbatim(readings []Reading, state State) bool {
	const all = 0.99
	for i, p := range c.Probes {
		for j, site := range p.Sites {
			r := readings[i].Site(j)
			mended := r.Condition == Mended && (r.Fixed >= all || len(site.fixed) == 0)
			flawed := r.Condition == Flawed && r.Flawed >= all && r.Context >= all
			agrees := mended && state == Fixed || flawed && state == Vulnerable
			if r.Condition != Absent && !agrees {
				return false
			}
		}
	}
	return state == Fixed || state == Vulnerable
}

// judge gives the state of the code that read describes, and the variant of each part that shows it.
func (f *Fix) judge(read func(*Change) []Reading) (State, []judged) {
	var shown []judged
	states := map[State]bool{}
	for _, variants := range f.parts {
		best := f.closest(variants, read)
		if best.tally.Total() > 0 {
			shown = append(shown, best)
			states[best.tally.State()] = true
		}
	}
	for _, state := range []State{Vulnerable, Unknown, Fixed, NotAffected} {
		if states[state] {
			return state, shown
		}
	}
	return Unknown, shown
}

// closest returns the variant that best explains the code: one that is there,
// else one whose flaw is there, else one that cannot tell. A verbatim match goes first.
func (f *Fix) closest(variants []*Change, read func(*Change) []Reading) judged {
	var best judged
	for i, c := range variants {
		readings := read(c)
		next := judged{change: c, tally: c.tally(readings, f.ignores)}
		next.verbatim = c.isVerbatim(readings, next.tally.State())
		if i == 0 || next.rank() < best.rank() {
			best = next
		}
	}
	return best
}
