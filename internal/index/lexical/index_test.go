package lexical_test

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
	"github.com/patchtrace/patchtrace/internal/text/token"
)

// backend opens a repository's index, as often as asked, and can lose them all.
type backend struct {
	open func(repository string) lexical.Index
	wipe func()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eachBackend(t *testing.T, test func(*testing.T, backend)) {
	t.Run("embedded", func(t *testing.T) {
		dir := t.TempDir()
		test(t, backend{func(repository string) lexical.Index {
			x := must(lexical.OpenFile(dir + "/" + repository))
			t.Cleanup(func() { _ = x.Close() })
			return x
		}, func() { _ = os.RemoveAll(dir) }})
	})
	t.Run("server", func(t *testing.T) {
		search := servertest.NewSearch(t)
		test(t, backend{must(lexical.DialElastic(t.Context(), lexical.ElasticOptions{URL: search.URL, Prefix: search.Prefix})).Index, search.Wipe})
	})
}

func term(i int) token.Term { return token.Hash(fmt.Sprint("word", i)) }

// history makes documents that are short enough for Lucene to keep their lengths exactly.
func history(seed uint64, n int) (*commits.Log, []lexical.Doc) {
	random := rand.New(rand.NewPCG(seed, 1))
	text := func() (counts []lexical.Count) {
		for _, word := range random.Perm(12)[:random.IntN(4)] {
			counts = append(counts, lexical.Count{Term: term(word), N: uint32(1 + random.IntN(2))})
		}
		return counts
	}
	log, docs := &commits.Log{Paths: []string{"a.c"}, Live: slices.Repeat([]bool{true}, n)}, make([]lexical.Doc, n)
	for i := range docs {
		docs[i] = lexical.Doc{Commit: int32(i), Message: text(), Paths: text(), Hunks: text()}
		c := commits.Commit{Hash: sha1.Sum(fmt.Append(nil, seed, i)), FirstFile: log.Files, Files: make([]commits.File, random.IntN(4))}
		for range c.Files {
			docs[i].Files = append(docs[i].Files, text())
		}
		log.Commits, log.Files = append(log.Commits, c), log.Files+int32(len(c.Files))
	}
	return log, docs
}

func add(t *testing.T, x lexical.Index, log *commits.Log, docs []lexical.Doc) {
	t.Helper()
	must(x.Missing(t.Context(), log))
	if err := errors.Join(x.Add(t.Context(), log, docs), x.Flush(t.Context())); err != nil {
		t.Fatal(err)
	}
}

// bm25 is the formula, written plainly.
func bm25(docs []lexical.Doc, field lexical.Field, terms []token.Term) (scores []float64, frequencies []int) {
	var texts [][]lexical.Count
	for _, d := range docs {
		texts = append(texts, map[lexical.Field][][]lexical.Count{
			lexical.Message: {d.Message}, lexical.Paths: {d.Paths}, lexical.Hunks: {d.Hunks}, lexical.Diff: {slices.Concat(d.Files...)}, lexical.File: d.Files,
		}[field]...)
	}
	count := func(text []lexical.Count, only token.Term) (n float64) {
		for _, c := range text {
			if only == 0 || c.Term == only {
				n += float64(c.N)
			}
		}
		return n
	}
	holders := func(only token.Term) (n, total float64) {
		for _, text := range texts {
			n, total = n+min(count(text, only), 1), total+count(text, only)
		}
		return n, total
	}
	n, total := holders(0)
	scores = make([]float64, len(texts))
	for _, term := range terms {
		df, _ := holders(term)
		frequencies = append(frequencies, int(df))
		for i, text := range texts {
			tf := count(text, term)
			scores[i] += math.Log(1+(n-df+0.5)/(df+0.5)) * tf / (tf + 1.2*(0.25+0.75*count(text, 0)/(total/n)))
		}
	}
	return scores, frequencies
}

func expectBM25(t *testing.T, x lexical.Index, log *commits.Log, docs []lexical.Doc) {
	t.Helper()
	if missing := must(x.Missing(t.Context(), log)); len(missing) > 0 {
		t.Fatalf("missing: %v", missing)
	}
	terms := []token.Term{term(0), term(5), term(7), term(99)}
	for field := lexical.Message; field <= lexical.File; field++ {
		want, frequencies := bm25(docs, field, terms)
		got := must(x.Search(t.Context(), log, lexical.Query{Field: field, Terms: terms}))[0]
		if !slices.EqualFunc(got, want, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 1e-4 }) {
			t.Errorf("field %d:\ngot  %.3f\nwant %.3f", field, got, want)
		}
		if got := must(x.Frequencies(t.Context(), field, terms)); !slices.Equal(got, frequencies) {
			t.Errorf("field %d: frequencies %v, want %v", field, got, frequencies)
		}
	}
}

func TestScoresAreBM25HoweverTheIndexGrew(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		log, docs := history(1, 60)
		for start := 0; start < len(docs); start += 12 {
			x := b.open("a")
			if missing := must(x.Missing(t.Context(), log)); len(missing) != len(docs)-start || missing[0] != int32(start) {
				t.Fatalf("after %d commits, missing %v", start, missing)
			}
			add(t, x, log, docs[start:start+12])
		}
		expectBM25(t, b.open("a"), log, docs)
	})
}

func TestStatisticsBelongToOneRepository(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		// On a server, some of 17 must share an index.
		const repositories = 17
		for i := range repositories {
			log, docs := history(uint64(i), 8+i)
			add(t, b.open(fmt.Sprint(i)), log, docs)
		}
		for i := range repositories {
			log, docs := history(uint64(i), 8+i)
			expectBM25(t, b.open(fmt.Sprint(i)), log, docs)
		}
	})
}

func TestAWipeIsNoticedAndMended(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		log, docs := history(2, 20)
		add(t, b.open("a"), log, docs)
		b.wipe()
		x := b.open("a")
		if _, err := x.Search(t.Context(), log, lexical.Query{Field: lexical.Message, Terms: []token.Term{term(0)}}); err == nil {
			t.Error("a wiped index answers")
		}
		add(t, x, log, docs)
		expectBM25(t, x, log, docs)
	})
}

func TestClearedCommitsTakeOtherTerms(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		log, docs := history(5, 10)
		x := b.open("a")
		add(t, x, log, docs)
		for range 2 { // the second time they are gone already
			if err := x.Clear(t.Context(), log); err != nil {
				t.Fatal(err)
			}
		}
		if missing := must(x.Missing(t.Context(), log)); len(missing) != len(docs) {
			t.Errorf("missing: %v", missing)
		}
		docs[3].Message = []lexical.Count{{Term: term(99), N: 1}}
		add(t, x, log, docs)
		if got := must(x.Search(t.Context(), log, lexical.Query{Field: lexical.Message, Terms: []token.Term{term(99)}}))[0]; got[3] == 0 {
			t.Errorf("got %v", got)
		}
	})
}

func TestQueriesSentTogetherGiveTheirBest(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		log, docs := history(6, 60)
		x := b.open("a")
		add(t, x, log, docs)
		manyTerms := []token.Term{term(1)}
		for i := range 1100 { // more than one search may hold
			manyTerms = append(manyTerms, term(100+i))
		}
		queries := []lexical.Query{
			{Field: lexical.File, Terms: []token.Term{term(2), term(3)}, Depth: 5},
			{Field: lexical.Paths},
			{Field: lexical.Message, Terms: append(manyTerms, term(4))},
		}
		for i, got := range must(x.Search(t.Context(), log, queries...)) {
			want, _ := bm25(docs, queries[i].Field, queries[i].Terms)
			needed := 0.0
			if depth := queries[i].Depth; depth > 0 {
				needed = slices.Sorted(slices.Values(want))[len(want)-depth]
			}
			agrees := func(got float32, want float64) bool {
				return math.Abs(float64(got)-want) < 1e-4 || got == 0 && want <= needed
			}
			if !slices.EqualFunc(got, want, agrees) {
				t.Errorf("query %d:\ngot  %.3f\nwant %.3f", i, got, want)
			}
		}
	})
}
