package patchtrace_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace"
	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/result"
)

// cSource makes up about 6 kB of C, the same for the same seed. guard opens its first function.
func cSource(seed int, guard string) string {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	var b strings.Builder
	for function := range 12 {
		fmt.Fprintf(&b, "static int step_%d_%d(struct state *s, size_t length)\n{\n%s", seed, function, guard)
		for range 10 {
			fmt.Fprintf(&b, "\ts->field_%d = call_%d(s->buffer, length + %d);\n", rng.IntN(3_000), rng.IntN(30_000), rng.IntN(64))
		}
		b.WriteString("\treturn 0;\n}\n\n")
		guard = ""
	}
	return b.String()
}

// BenchmarkCheck checks 100 advisories of an indexed project against 50,000
// files, all in the fixes' language. Among them is a copy with half of the fixes.
func BenchmarkCheck(b *testing.B) {
	const advisoryCount, fileCount, commitCount = 100, 50_000, 2_000
	const guard = "\tif (length > s->capacity)\n\t\treturn -EINVAL;\n"
	name := func(i int) string { return fmt.Sprintf("part%d/unit%d.c", i/100, i) }

	var drafts []gittest.Draft
	for i := range commitCount - advisoryCount {
		drafts = append(drafts, gittest.Draft{Message: fmt.Sprint("Add unit ", i), Files: gittest.Files{name(i): cSource(i, "")}})
	}
	for i := range advisoryCount {
		drafts = append(drafts, gittest.Draft{Message: fmt.Sprint("Bound unit ", i), Files: gittest.Files{name(i): cSource(i, guard)}})
	}
	upstream := gittest.New(b)
	var advisories []advisory.Advisory
	for i, fix := range upstream.Import("main", drafts...)[commitCount-advisoryCount:] {
		advisories = append(advisories, advisory.Advisory{
			ID:          fmt.Sprint("CVE-2026-", 1000+i),
			Description: fmt.Sprintf("A buffer overflow in step_%d_0.", i),
			References:  []advisory.Reference{{URL: "https://github.com/example/units/commit/" + fix}},
		})
	}

	tree := b.TempDir()
	for i := range fileCount {
		source := cSource(i, "")
		if i < advisoryCount/2 {
			source = cSource(i, guard)
		}
		path := filepath.Join(tree, "third_party", name(i))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(source), 0o600)); err != nil {
			b.Fatal(err)
		}
	}

	tracer, err := patchtrace.Open(b.Context(), patchtrace.Options{Data: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = tracer.Close() }()
	if _, err := tracer.Index(b.Context(), upstream.Dir); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		found, err := tracer.Check(b.Context(), advisories, patchtrace.Batch{Repo: upstream.Dir}, patchtrace.Target{Tree: tree})
		states := map[result.State]int{}
		for _, f := range found {
			states[f.State]++
		}
		if err != nil || states[result.Fixed] != advisoryCount/2 || states[result.Vulnerable] != advisoryCount/2 {
			b.Fatal(states, err)
		}
	}
}
