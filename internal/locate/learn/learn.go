// Package learn makes a catalog of products from public advisory records.
//
// It finds each flaw's repository where some record shows it, and counts which
// clues led there. The model that weighs clues is fitted as it will be used: on
// flaws that were published after those that were counted.
package learn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/internal/locate/products"
)

const (
	month = 30 * 24 * time.Hour
	// The model is fitted on the last periods, each with the counts from before it.
	periods = 3
	period  = 6 * month
)

// The weight of an example, by how like it is to the records that need the catalog.
const (
	weightNeedy   = 1
	weightLinked  = 0.2 // it had to be robbed of its links
	weightPartial = 0.3 // a factor for those that were robbed of their names or their text
	weightClosed  = 0.1 // it may be open source that no database lists
)

// Summary describes a catalog that was learned.
type Summary struct {
	Flaws, Resolved, Repositories, Clues, Examples int
}

// Catalog learns a catalog, and returns its file. The same records give the same file.
func Catalog(ctx context.Context, records []advisory.Advisory) ([]byte, Summary, error) {
	flaws := groupFlaws(records)
	projects := findProjects(flaws)
	for _, f := range flaws {
		f.settle(projects)
	}
	readClues(flaws)
	return fit(ctx, flaws, projects)
}

func fit(ctx context.Context, flaws []*flaw, projects map[string]*project) ([]byte, Summary, error) {
	if len(flaws) == 0 {
		return nil, Summary{}, errors.New("there is no record to learn from")
	}
	t := newTally()
	var examples []products.Example
	last := flaws[len(flaws)-1].published
	rest := flaws
	for left := periods; left >= 0 && ctx.Err() == nil; left-- {
		end := last.Add(-time.Duration(left) * period)
		count := slices.IndexFunc(rest, func(f *flaw) bool { return f.published.After(end) })
		if count < 0 {
			count = len(rest)
		}
		if left < periods {
			more, err := examine(t.table(nil), rest[:count], projects)
			if err != nil {
				return nil, Summary{}, err
			}
			examples = append(examples, more...)
		}
		for _, f := range rest[:count] {
			t.add(f)
		}
		rest = rest[count:]
	}
	if ctx.Err() != nil {
		return nil, Summary{}, ctx.Err()
	}
	if len(examples) == 0 {
		return nil, Summary{}, errors.New("the records must span more than six months, and name some products twice")
	}
	table := t.table(projects)
	table.Model = products.Fit(examples)
	summary := Summary{Flaws: len(flaws), Repositories: len(t.repositories), Clues: len(table.Entries), Examples: len(examples)}
	for _, r := range t.repositories {
		summary.Resolved += r.records
	}
	file, err := table.Encode()
	return file, summary, err
}

// examine returns the flaws as examples, with the candidates that a table gives them.
func examine(table *products.Table, flaws []*flaw, projects map[string]*project) ([]products.Example, error) {
	file, err := table.Encode()
	if err != nil {
		return nil, err
	}
	catalog, err := products.Parse(file)
	if err != nil {
		return nil, err
	}
	var examples []products.Example
	for i, f := range flaws {
		// A home that came from a package's other flaws would only repeat the counts.
		if f.open && (f.home == nil || len(f.evidence) == 0) {
			continue
		}
		add := func(record advisory.Advisory, weight float64) {
			profile := clue.Read(record)
			e := catalog.Example(&profile, func(address string) bool { return f.home != nil && projects[address] == f.home })
			e.Weight = weight
			if len(e.Candidates) > 0 {
				examples = append(examples, e)
			}
		}
		record, weight := f.question()
		add(record, weight)
		add(partOf(record, i), weight*weightPartial)
	}
	return examples, nil
}

// partOf returns in turn a record's addresses and its fields. Most records say
// the same in many ways, and the model must also learn what each is worth alone.
func partOf(record advisory.Advisory, turn int) advisory.Advisory {
	if turn%2 == 0 {
		return advisory.Advisory{Assigner: record.Assigner, References: record.References}
	}
	return advisory.Advisory{Products: record.Products, Packages: record.Packages}
}

// question returns the flaw's first record without what gives its repository away.
func (f *flaw) question() (record advisory.Advisory, weight float64) {
	record = advisory.Merge(f.records[0]) // puts its lists in the order that the pipeline sees
	if f.home == nil {
		return record, weightClosed
	}
	leads := record.Leads()
	if len(leads) == 0 || leads[0].Strength < advisory.Tracked {
		return record, weightNeedy
	}
	record.Repositories = nil
	record.References = slices.DeleteFunc(slices.Clone(record.References), func(r advisory.Reference) bool {
		_, linked := advisory.RepositoryURL(r.URL)
		return linked
	})
	return record, weightLinked
}
