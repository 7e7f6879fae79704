// Starts measures the affected releases that patchtrace infers from a fix alone,
// and fits the confidence of a traced start. Its cases are those of docs/affected.md.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/code/origin"
	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/lineage"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/result"
)

// testCase is a fix, and the tags that are known to have its flaw or not.
type testCase struct {
	ID, Repo, Kind, Description string
	Fixes, Affected, Safe       []string
}

// outcome is a case with its answer.
type outcome struct {
	testCase
	// signs are nil if no start was traced.
	signs         origin.Signs
	confidence    float64
	missed, extra []string
}

func (o outcome) isExact() bool { return len(o.missed) == 0 && len(o.extra) == 0 }

func main() {
	cases := flag.String("cases", "", "JSON Lines with id, repo, kind, description, fixes, affected and safe")
	repos := flag.String("repos", "", "where clones lie, with {owner} and {name}")
	data := flag.String("data", "", "the data folder, kept between runs")
	misses := flag.Bool("misses", false, "print each case that is not exact")
	weights := flag.String("fit", "", "fit the confidence, and write its weights to this file")
	flag.Parse()

	outcomes, err := measure(context.Background(), *cases, *repos, *data)
	if err != nil {
		log.Fatal(err)
	}
	report(outcomes, *misses)
	if *weights == "" {
		return
	}
	if err := refit(outcomes, *weights); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context, file, repos, data string) (outcomes []outcome, err error) {
	cases, err := readCases(file)
	if err != nil {
		return nil, err
	}
	options := tracer.Options{Data: data, Top: 1}
	options.Clones.DiskBudget = 1 << 40
	t, err := tracer.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	for _, c := range cases {
		owner, name, _ := strings.Cut(c.Repo, "/")
		src := tracer.Named(strings.NewReplacer("{owner}", owner, "{name}", name).Replace(repos))
		err := t.With(ctx, src, func(v *tracer.View) error {
			o, err := answer(ctx, v, src, c)
			if err == nil {
				outcomes = append(outcomes, o)
			}
			return err
		})
		if err != nil {
			log.Printf("%s is left out: %v", c.ID, err)
		}
	}
	return outcomes, nil
}

func readCases(name string) ([]testCase, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var cases []testCase
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var c testCase
		if err := decoder.Decode(&c); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		cases = append(cases, c)
	}
	slices.SortStableFunc(cases, func(a, b testCase) int { return strings.Compare(a.Repo, b.Repo) })
	return cases, nil
}

func answer(ctx context.Context, v *tracer.View, src tracer.Source, c testCase) (outcome, error) {
	a := advisory.Advisory{ID: c.ID, Description: c.Description}
	for _, fix := range c.Fixes {
		a.References = append(a.References, advisory.Reference{URL: "https://github.com/" + c.Repo + "/commit/" + fix})
	}
	o := outcome{testCase: c}
	r, err := v.Observing(func(signs origin.Signs) { o.signs = signs }).Answer(ctx, a, src, nil)
	if err != nil {
		return o, err
	}
	var ranges []result.CommitRange
	if r.Affected != nil {
		ranges = r.Affected.InferredRanges
	}
	if o.signs != nil {
		o.confidence = r.Affected.Introduced.Confidence
	}
	isMarked := func(tag string) bool { return marks(v.Log(), ranges, tag) }
	o.missed = slices.DeleteFunc(slices.Clone(c.Affected), isMarked)
	o.extra = slices.DeleteFunc(slices.Clone(c.Safe), func(tag string) bool { return !isMarked(tag) })
	return o, nil
}

// marks tells whether any of some ranges has a tag.
func marks(history *commits.Log, ranges []result.CommitRange, tag string) bool {
	tip, ok := history.Resolve(tag)
	if !ok {
		return false
	}
	ancestors := lineage.Ancestors(history, tip)
	held := func(hash string) bool {
		c, ok := history.Find(hash)
		return ok && c <= tip && ancestors[c]
	}
	return slices.ContainsFunc(ranges, func(r result.CommitRange) bool {
		begun := len(r.Introduced) == 0 || slices.ContainsFunc(r.Introduced, held)
		return begun && !slices.ContainsFunc(r.Fixed, held)
	})
}
