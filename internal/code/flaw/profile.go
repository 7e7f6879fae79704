package flaw

import "math"

// Profile sums up how much of a change's sites some code holds. Each field is
// the mean of a [SiteReading]'s, by the sites' weights.
type Profile struct {
	Flawed, Fixed, Context, Words, Function, Likeness float64
	// Peak is the likeness of the site that is most there.
	Peak float64
}

// Profile sums up the readings of a change's probes, given in their order.
func (c *Change) Profile(readings []Reading) Profile {
	onlyDeclares := c.onlyDeclares()
	var p Profile
	total := 0.0
	for i, probe := range c.Probes {
		for j, site := range probe.Sites {
			if site.Shape != Declares || onlyDeclares {
				p.add(readings[i].Site(j), site.Weight)
				total += site.Weight
			}
		}
	}
	for _, mean := range []*float64{&p.Flawed, &p.Fixed, &p.Context, &p.Words, &p.Function, &p.Likeness} {
		*mean /= max(total, 1e-9)
	}
	return p
}

func (p *Profile) add(r SiteReading, weight float64) {
	p.Flawed += weight * r.Flawed
	p.Fixed += weight * r.Fixed
	p.Context += weight * r.Context
	p.Words += weight * r.Words
	p.Likeness += weight * r.Likeness()
	p.Peak = max(p.Peak, r.Likeness())
	if r.Function {
		p.Function += weight
	}
}

// Distance is 0 for profiles that are alike, and at most 1.
func (p Profile) Distance(q Profile) float64 {
	differences := []float64{p.Flawed - q.Flawed, p.Fixed - q.Fixed, p.Context - q.Context, p.Words - q.Words, p.Likeness - q.Likeness}
	sum := 0.0
	for _, d := range differences {
		sum += math.Abs(d)
	}
	return sum / float64(len(differences))
}
