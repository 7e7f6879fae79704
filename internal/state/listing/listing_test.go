package listing_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/state/listing"
	"github.com/patchtrace/patchtrace/result"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t *testing.T, dir string, results ...result.Result) *listing.Listing {
	l := must(listing.Open(dir))
	t.Cleanup(func() { _ = l.Close() }) // some tests have closed it
	for _, r := range results {
		check(l.Put(r))
	}
	return l
}

func ids(l *listing.Listing, q listing.Query) string {
	var list []string
	for _, row := range must(l.List(q)).Rows {
		list = append(list, strings.TrimPrefix(row.ID, "CVE-2026-"))
	}
	return strings.Join(list, " ")
}

func numbered(n, revision int) result.Result {
	return result.Result{
		ID: fmt.Sprint("CVE-2026-", 1000+n), Revision: revision, Status: result.NoRepository,
		Summary: fmt.Sprintf("Flaw%d in part%d", n, revision), Updated: start.Add(time.Duration(n%7) * time.Hour),
	}
}

func TestFilters(t *testing.T) {
	const backport = "d4b340fa8feaf55831f9a59350578f7b6ca048b8"
	l := open(t, t.TempDir(),
		result.Result{
			ID: "CVE-2026-1001", Status: result.Found, Updated: start, Repository: "https://github.com/apache/tomcat",
			Summary: "An infinite loop in TLS", Aliases: []string{"GHSA-59g9-7gfx-c72p"}, CWEs: []string{"CWE-835"},
			Candidates: []result.Candidate{
				{Commit: strings.Repeat("a", 40), Subject: "Improve robustness", Confidence: 0.95},
				{Commit: strings.Repeat("b", 40), Equivalents: []result.Equivalent{{Commit: backport}}},
			},
		},
		result.Result{
			ID: "CVE-2026-1002", Status: result.Confirmed, Updated: start.Add(time.Hour), Repository: "https://github.com/apache/tomcat-native",
			Summary: "A loop", Packages: []result.Package{{Name: "tcnative"}}, Verdicts: []result.Verdict{{Commit: "0123456789"}},
			Stated: &result.Stated{Ranges: []result.Range{{Package: result.Package{Name: "tcnative"}, Fixed: "1.2.10"}}},
		},
		result.Result{ID: "GHSA-aaaa-bbbb-cccc", Status: listing.Waiting, Updated: start.Add(2 * time.Hour), Summary: "A loop"},
	)
	for _, c := range []struct {
		query listing.Query
		want  string
	}{
		{listing.Query{}, "1002 1001"},
		{listing.Query{Waiting: true}, "GHSA-aaaa-bbbb-cccc 1002 1001"},
		{listing.Query{Statuses: []result.Status{listing.Waiting}, Search: "ghsa-AAAA"}, "GHSA-aaaa-bbbb-cccc"},
		{listing.Query{Statuses: []result.Status{result.Found}}, "1001"},
		{listing.Query{Sort: listing.ByConfidence}, "1001 1002"},
		{listing.Query{Sort: listing.ByNeed}, "1001 1002"},
		{listing.Query{Search: "LOOP"}, "1002 1001"},
		{listing.Query{Search: "loop finit robust 59g9 cwe-835"}, "1001"},
		{listing.Query{Search: "cve-2026-1002"}, "1002"},
		{listing.Query{Search: "loop absent"}, ""},
		{listing.Query{Search: backport}, "1001"},
		{listing.Query{Search: backport[:7]}, "1001"},
		{listing.Query{Search: "d4b340fb"}, ""},
		{listing.Query{Search: "01234567"}, "1002"},
		{listing.Query{Repository: "Tomcat"}, "1002 1001"},
		{listing.Query{Repository: "apache/tomcat"}, "1001"},
		{listing.Query{Repository: "https://github.com/Apache/tomcat.git"}, "1001"},
		{listing.Query{Repository: "https://github.com/apache/"}, "1002 1001"},
		{listing.Query{Judged: true}, "1002"},
		{listing.Query{Since: start.Add(time.Hour)}, "1002"},
		{listing.Query{Until: start.Add(time.Hour)}, "1001"},
		{listing.Query{About: must(versions.ParseQuestion("TCNative", ""))}, "1002"},
		{listing.Query{About: must(versions.ParseQuestion("native", ""))}, ""},
		{listing.Query{About: must(versions.ParseQuestion("tcnative", "1.2.9"))}, "1002"},
		{listing.Query{About: must(versions.ParseQuestion("tcnative", "1.2.10"))}, ""},
		{listing.Query{About: must(versions.ParseQuestion("tcnative", "nightly"))}, "1002"},
	} {
		if got := ids(l, c.query); got != c.want {
			t.Errorf("%+v gives %q, want %q", c.query, got, c.want)
		}
	}
	counts := must(l.List(listing.Query{Statuses: []result.Status{result.Found}})).Counts
	if want := map[result.Status]int{result.Found: 1, result.Confirmed: 1}; !reflect.DeepEqual(counts, want) {
		t.Errorf("the counts are %v", counts)
	}
	for _, q := range []listing.Query{{Sort: "size"}, {Cursor: "?"}} {
		if _, err := l.List(q); !errors.Is(err, listing.ErrInvalid) {
			t.Errorf("%+v: %v", q, err)
		}
	}
}

func TestAnAliasLosesItsRow(t *testing.T) {
	joined := numbered(1, 2)
	joined.Aliases = []string{"GHSA-aaaa-bbbb-cccc", "CVE-2026-1002"}
	l := open(t, t.TempDir(), result.Result{ID: "GHSA-aaaa-bbbb-cccc"}, numbered(2, 1), joined)
	if got := ids(l, listing.Query{}); got != "1002 1001" {
		t.Errorf("the rows are %q", got)
	}
}

func TestPagesHoldEveryRowOnceAndInOrder(t *testing.T) {
	const size = 103
	l := open(t, t.TempDir())
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(size) {
		check(l.Put(numbered(n, 1)))
	}
	var paged []listing.Row
	for q := (listing.Query{Limit: 7}); ; {
		page := must(l.List(q))
		if page.Offset != len(paged) || page.Total != size {
			t.Fatalf("after %d rows comes offset %d of %d", len(paged), page.Offset, page.Total)
		}
		paged = append(paged, page.Rows...)
		if page.Next == "" {
			break
		}
		q.Cursor = page.Next
	}
	newestFirst := slices.IsSortedFunc(paged, func(a, b listing.Row) int { return b.Updated.Compare(a.Updated) })
	if !newestFirst || !slices.Equal(paged, must(l.List(listing.Query{Limit: size})).Rows) {
		t.Errorf("the pages hold %v", paged)
	}
}

func TestTheFileStaysSmallAndIsReadAgain(t *testing.T) {
	const rows, revisions = 100, 100
	dir := t.TempDir()
	l := open(t, dir)
	for revision := 1; revision <= revisions; revision++ {
		for n := range rows {
			check(l.Put(numbered(n, revision)))
		}
		check(l.Advance(fmt.Sprint(revision)))
	}
	before := must(l.List(listing.Query{Search: "part100"}))
	check(l.Close())
	if size := must(os.Stat(filepath.Join(dir, "rows"))).Size(); size > rows*revisions*100 {
		t.Errorf("the file has %d bytes", size)
	}

	l = open(t, dir)
	if after := must(l.List(listing.Query{Search: "part100"})); after.Total != rows || !reflect.DeepEqual(after, before) {
		t.Errorf("read again: %+v", after)
	}
	if got := ids(l, listing.Query{Search: "part99"}); got != "" || l.Position() != "100" {
		t.Errorf("at position %q, outdated words find %q", l.Position(), got)
	}
}

func TestThePositionNeverPassesALostRow(t *testing.T) {
	const rows = 20
	dir := t.TempDir()
	l := open(t, dir)
	for n := range rows {
		check(l.Put(numbered(n, 1)))
		check(l.Advance(strings.Repeat("+", n+1)))
	}
	check(l.Close())
	name := filepath.Join(dir, "rows")
	whole := must(os.ReadFile(name))
	for at := 0; at < len(whole); at += 97 {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{whole[:at], flipped} {
			check(os.WriteFile(name, damaged, 0o600))
			l := open(t, dir)
			if got := must(l.List(listing.Query{})).Total; got < len(l.Position()) || len(l.Position()) == rows {
				t.Errorf("damage at %d leaves %d rows at position %d", at, got, len(l.Position()))
			}
			check(l.Close())
		}
	}
}

func TestASecondProcessGetsAListingOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir, numbered(1, 1))
	second := open(t, dir, numbered(2, 1))
	if a, b := ids(first, listing.Query{}), ids(second, listing.Query{}); a != "1001" || b != "1002" {
		t.Errorf("they list %q and %q", a, b)
	}
}
