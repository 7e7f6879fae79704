// Trees measures `check --tree` on tags that are known to have a flaw or not,
// exported without history. It prints the table of docs/check.md, and needs git.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

// bench is one run.
type bench struct {
	repos, only               string
	tags                      int
	seed                      string
	inPlace, vendored, misses bool

	tracer *patchtrace.Tracer
	// counts has the states that each label's trees got.
	counts map[string]map[result.State]int
}

func main() {
	b := bench{counts: map[string]map[result.State]int{affected: {}, safe: {}}}
	flag.StringVar(&b.repos, "repos", "", "where clones lie, with {owner} and {name}")
	flag.StringVar(&b.only, "only", "", "the repositories to measure on, as owner/name,owner/name")
	flag.IntVar(&b.tags, "tags", 1, "how many affected tags, and how many safe ones, to draw for each case")
	flag.StringVar(&b.seed, "seed", "1", "decides which tags are drawn")
	flag.BoolVar(&b.vendored, "vendored", false, "check a copy of the C sources: in one subfolder, with CRLF and local changes")
	flag.BoolVar(&b.inPlace, "in-place", false, "read each tag's files from the clone, as --ref does, which spares the export")
	flag.BoolVar(&b.misses, "misses", false, "print each wrong or unknown answer to standard error")
	cases := flag.String("cases", "", "JSON Lines with id, repo, description, fixes, affected and safe")
	data := flag.String("data", "", "the data folder, kept between runs")
	flag.Parse()
	if err := b.run(context.Background(), *cases, *data); err != nil {
		log.Fatal(err)
	}
	b.print()
}

func (b *bench) run(ctx context.Context, casesFile, data string) error {
	byRepo, err := readCases(casesFile)
	if err != nil {
		return err
	}
	options := patchtrace.Options{Data: data}
	options.Clones.DiskBudget = 1 << 40
	if b.tracer, err = patchtrace.Open(ctx, options); err != nil {
		return err
	}
	defer func() { _ = b.tracer.Close() }()
	for _, repo := range slices.Sorted(maps.Keys(byRepo)) {
		if b.only != "" && !slices.Contains(strings.Split(b.only, ","), repo) {
			continue
		}
		if err := b.measure(ctx, repo, byRepo[repo]); err != nil {
			log.Printf("%s is left out from here on: %v", repo, err)
		}
	}
	return nil
}

func (b *bench) measure(ctx context.Context, repo string, cases []testCase) (err error) {
	owner, name, _ := strings.Cut(repo, "/")
	clone := strings.NewReplacer("{owner}", owner, "{name}", name).Replace(b.repos)
	work, err := os.MkdirTemp("", "patchtrace-trees")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()

	byTag := draw(cases, b.tags, b.seed)
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		target, err := b.targetAt(clone, tag, work)
		if err != nil {
			return err
		}
		if err := b.check(ctx, clone, target, byTag[tag]); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) targetAt(clone, tag, work string) (patchtrace.Target, error) {
	if b.inPlace {
		return patchtrace.Target{Ref: tag}, nil
	}
	tree, err := export(clone, tag, work)
	if err == nil && b.vendored {
		tree, err = vendor(tree, filepath.Join(work, "program"), "library")
	}
	return patchtrace.Target{Tree: tree}, err
}

func (b *bench) check(ctx context.Context, clone string, target patchtrace.Target, questions []question) error {
	var advisories []advisory.Advisory
	for _, q := range questions {
		advisories = append(advisories, q.advisory())
	}
	found, err := b.tracer.Check(ctx, advisories, patchtrace.Batch{Repo: clone, NoFetch: true}, target)
	for i, f := range found {
		q := questions[i]
		b.counts[q.label][f.State]++
		right := f.State != result.Unknown && (f.State == result.Vulnerable) == (q.label == affected)
		if b.misses && !right {
			fmt.Fprintln(os.Stderr, q.Repo, q.ID, q.tag, q.label, f.State+":", f.Reason)
		}
	}
	return err
}

func (b *bench) print() {
	fmt.Println("| Trees | Count | Vulnerable | Cleared | Unknown |\n|---|---|---|---|---|")
	for _, label := range []string{affected, safe} {
		counts := b.counts[label]
		cleared := counts[result.Fixed] + counts[result.NotAffected]
		total := cleared + counts[result.Vulnerable] + counts[result.Unknown]
		percent := func(n int) string { return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(total)) }
		fmt.Printf("| %s | %d | %s | %s | %s |\n",
			label, total, percent(counts[result.Vulnerable]), percent(cleared), percent(counts[result.Unknown]))
	}
}
