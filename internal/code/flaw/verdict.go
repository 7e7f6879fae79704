package flaw

// State says whether some code has a flaw.
type State string

// The states.
const (
	Vulnerable  State = "vulnerable"   // the flawed code is there
	Fixed       State = "fixed"        // the fix is there
	NotAffected State = "not_affected" // the flawed code is absent
	Unknown     State = "unknown"
)

// Tally weighs a change's sites by their condition.
type Tally struct {
	Absent, Changed, Flawed, Mended float64
	// Blind is true if a part of the fix can show its presence, but not the flaw's absence.
	Blind bool
}

// Tally sums up the readings of a change's probes, given in their order.
func (c *Change) Tally(readings []Reading) Tally {
	return c.tally(readings, nil)
}

// tally leaves out the sites that ignored says to.
func (c *Change) tally(readings []Reading, ignored func(*Site, Condition) bool) Tally {
	// A function that the fix adds speaks of the flaw only if the fix does nothing else.
	onlyDeclares := c.onlyDeclares()
	t := Tally{Blind: onlyDeclares}
	for i, p := range c.Probes {
		for j := range p.Sites {
			site := &p.Sites[j]
			condition := readings[i].Site(j).Condition
			if ignored != nil && ignored(site, condition) {
				continue
			}
			if site.Shape != Declares || onlyDeclares || condition == Mended {
				t.add(condition, site.Weight)
			}
		}
	}
	return t
}

func (c *Change) onlyDeclares() bool {
	return c.everySite(func(s Site) bool { return s.Shape == Declares })
}

func (t *Tally) add(condition Condition, weight float64) {
	switch condition {
	case Absent:
		t.Absent += weight
	case Changed:
		t.Changed += weight
	case Flawed:
		t.Flawed += weight
	case Mended:
		t.Mended += weight
	}
}

// Total is the weight of all sites.
func (t Tally) Total() float64 { return t.Absent + t.Changed + t.Flawed + t.Mended }

// State judges the code by the tally.
func (t Tally) State() State {
	const (
		// stray is the share of flawed sites that a fixed tree may keep: a backport
		// often leaves out a fix's incidental edits.
		stray = 0.1
		// decisive is the share of the sites that were found which must agree.
		decisive = 1.0 / 3
	)
	found := t.Changed + t.Flawed + t.Mended
	switch {
	case found == 0 && (t.Blind || t.Absent == 0):
		return Unknown
	case found == 0:
		return NotAffected
	case t.Mended >= decisive*found && t.Flawed <= stray*found:
		return Fixed
	case t.Flawed >= decisive*found && t.Flawed >= few*t.Total():
		return Vulnerable
	}
	return Unknown
}
