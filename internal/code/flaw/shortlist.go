package flaw

import (
	"slices"

	"github.com/patchtrace/patchtrace/internal/code/source"
)

// shortlist finds, in one pass over a file, the probes that it may matter to
// whatever its name. Reading every file with every probe would cost their product.
type shortlist struct {
	signs []sign
	// numbers has the place in postings of each run of a sign.
	numbers  map[run]int32
	postings [][]posting
	sieve    sieve
}

// sign is the marks of a site's context, or of a probe's outline if site is nil.
type sign struct {
	probe *Probe
	site  *Site
}

// shows tells whether a file that holds a share of the marks could be worth keeping.
func (s sign) shows(share float32, text *source.Text) bool {
	const rounding = 1e-4
	held := float64(share) + rounding
	if s.site == nil {
		return held >= alikeByContent
	}
	return s.site.isKnownBy(held, func() bool { return slices.Contains(text.Tokens, source.Word(s.site.Function)) })
}

// posting is the share of a sign that one run makes up.
type posting struct {
	sign  int32
	share float32
}

func newShortlist(probes []*Probe) *shortlist {
	l := &shortlist{numbers: map[run]int32{}}
	for _, p := range probes {
		runOfSlot := make([]run, len(p.slots))
		for r, slot := range p.slots {
			runOfSlot[slot] = r
		}
		l.add(sign{probe: p}, p.outline, runOfSlot)
		for i, site := range p.Sites {
			l.add(sign{p, &p.Sites[i]}, site.context, runOfSlot)
		}
	}
	l.sieve = newSieve(len(l.numbers))
	for r := range l.numbers {
		l.sieve.add(r)
	}
	return l
}

func (l *shortlist) add(s sign, marks []mark, runOfSlot []run) {
	var total float32
	for _, m := range marks {
		total += m.weight
	}
	for _, m := range marks {
		number, known := l.numbers[runOfSlot[m.slot]]
		if !known {
			number = int32(len(l.postings))
			l.numbers[runOfSlot[m.slot]] = number
			l.postings = append(l.postings, nil)
		}
		l.postings[number] = append(l.postings[number], posting{int32(len(l.signs)), m.weight / total})
	}
	l.signs = append(l.signs, s)
}

// probesFor returns the probes with a sign in a file, each once.
func (l *shortlist) probesFor(text *source.Text) []*Probe {
	seen := make([]uint64, len(l.postings)/64+1)
	held := make([]float32, len(l.signs))
	for _, r := range runs(text.Tokens, shortRun) {
		if !l.sieve.mayHave(r) {
			continue
		}
		number, ok := l.numbers[r]
		if !ok || seen[number/64]&(1<<(number%64)) != 0 {
			continue
		}
		seen[number/64] |= 1 << (number % 64)
		for _, p := range l.postings[number] {
			held[p.sign] += p.share
		}
	}
	var probes []*Probe
	for i, s := range l.signs {
		// A probe's signs are next to each other.
		listed := len(probes) > 0 && probes[len(probes)-1] == s.probe
		if !listed && s.shows(held[i], text) {
			probes = append(probes, s.probe)
		}
	}
	return probes
}
