package ledger_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

const (
	cve     = "CVE-2024-1000"
	ghsa    = "GHSA-aaaa-bbbb-cccc"
	project = "https://example.com/acme/widget"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func connect(t *testing.T) *nats.Conn {
	return natstest.Connect(t, natstest.Start(t, server.Options{}).ClientURL())
}

// empty returns a new ledger on a server of its own.
func empty(t *testing.T) *ledger.Ledger {
	return must(ledger.Create(t.Context(), connect(t), ledger.Options{LeaseTTL: time.Minute}))
}

func TestOnlyCreateMakesStreams(t *testing.T) {
	conn := connect(t)
	if _, err := ledger.Open(t.Context(), conn); !errors.Is(err, bus.ErrNotFound) {
		t.Fatalf("on an unused server: %v", err)
	}
	created := must(ledger.Create(t.Context(), conn, ledger.Options{LeaseTTL: time.Minute}))
	check(created.SaveFeed(t.Context(), "nvd", &ledger.Feed{Cursor: "page 2"}))

	opened := must(ledger.Open(t.Context(), conn))
	if got := must(opened.Feed(t.Context(), "nvd")).Cursor; got != "page 2" {
		t.Errorf("the cursor is %q", got)
	}
}

func TestAStaleCopyIsNotSaved(t *testing.T) {
	l, ctx := empty(t), t.Context()
	feed := must(l.Feed(ctx, "nvd"))
	dossier := *must(l.Entry(ctx, cve))
	repository := *must(l.Repository(ctx, ledger.RepositoryKey(project)))
	// Each call saves a copy of what was read above.
	saves := map[string]func() error{
		"feed":       func() error { return l.SaveFeed(ctx, "nvd", new(feed)) },
		"dossier":    func() error { return l.SaveDossier(ctx, new(dossier)) },
		"repository": func() error { return l.SaveRepository(ctx, new(repository)) },
	}
	for name, save := range saves {
		check(save())
		if err := save(); !errors.Is(err, bus.ErrConflict) {
			t.Errorf("a stale %s: %v", name, err)
		}
	}
}

func TestAliasesLeadToTheirDossier(t *testing.T) {
	l, ctx := empty(t), t.Context()
	for id, target := range map[string]string{cve: "", ghsa: cve, "PYSEC-1": ghsa, "LOOP-1": "LOOP-2", "LOOP-2": "LOOP-1"} {
		check(l.SaveDossier(ctx, &ledger.Dossier{ID: id, AliasOf: target}))
	}
	if got := must(l.Dossier(ctx, "PYSEC-1")); got.ID != cve || got.Version == 0 {
		t.Errorf("two hops lead to %+v", got)
	}
	if got := must(l.Entry(ctx, ghsa)); got.AliasOf != cve {
		t.Errorf("the entry is %+v", got)
	}
	if got := must(l.Dossier(ctx, "CVE-2024-9999")); got.Version != 0 {
		t.Errorf("an unknown id has %+v", got)
	}
	if _, err := l.Dossier(ctx, "LOOP-1"); !errors.Is(err, bus.ErrMalformed) {
		t.Errorf("a loop: %v", err)
	}
}

func TestADossierKeepsItsIDWhateverItsRecordsSay(t *testing.T) {
	d := ledger.Dossier{ID: "PYSEC-1", Records: map[string]ledger.Record{
		"osv": {Advisory: advisory.Advisory{ID: "PYSEC-1", Aliases: []string{ghsa}}},
		"gh":  {Advisory: advisory.Advisory{ID: ghsa}},
	}}
	if got := d.Advisory(); got.ID != "PYSEC-1" || !slices.Equal(got.Aliases, []string{ghsa}) {
		t.Errorf("got %s with the aliases %v", got.ID, got.Aliases)
	}
}

func TestPublishedComparesContentWithinASlot(t *testing.T) {
	l, ctx := empty(t), t.Context()
	first := advisory.Advisory{ID: cve, Record: ghsa, Sources: []string{advisory.GitHub}, CWEs: []string{"CWE-20", "CWE-79"}}
	sibling := first
	sibling.Record = "GHSA-dddd-eeee-ffff"
	check(l.Publish(ctx, "github", ledger.News, first))
	if must(l.Published(ctx, "github", sibling)) {
		t.Error("another record of the same CVE counts as published")
	}
	check(l.Publish(ctx, "github", ledger.News, sibling))

	touched := first
	touched.Modified = time.Now()
	touched.CWEs = []string{"CWE-79", "CWE-20"}
	if !must(l.Published(ctx, "github", touched)) {
		t.Error("a new date and order count as new content")
	}
	edited := first
	edited.Description = "edited"
	if must(l.Published(ctx, "github", edited)) {
		t.Error("an edit counts as published")
	}
	if err := l.Publish(ctx, "github", ledger.News, advisory.Advisory{}); !errors.Is(err, bus.ErrMalformed) {
		t.Errorf("a record without an id: %v", err)
	}
}

func TestFollowers(t *testing.T) {
	l, ctx := empty(t), t.Context()
	key := ledger.RepositoryKey(project)
	ids := func(after uint64) (ids []string) {
		for _, f := range must(l.Followers(ctx, key, after)) {
			ids = append(ids, f.ID)
		}
		return ids
	}
	check(l.Follow(ctx, ledger.Follower{ID: cve, URL: project}))
	check(l.Follow(ctx, ledger.Follower{ID: ghsa, URL: project + ".git"}))
	check(l.Follow(ctx, ledger.Follower{ID: "OTHER-1", URL: project + "-other"}))
	seen := must(l.Followers(ctx, key, 0))[1].Sequence

	check(l.Follow(ctx, ledger.Follower{ID: cve, URL: project}))
	if got := ids(0); !slices.Equal(got, []string{ghsa, cve}) {
		t.Errorf("all followers: %v", got)
	}
	if got := ids(seen); !slices.Equal(got, []string{cve}) {
		t.Errorf("renewed followers: %v", got)
	}
	check(l.Unfollow(ctx, project, cve))
	if got := ids(0); !slices.Equal(got, []string{ghsa}) {
		t.Errorf("after one left: %v", got)
	}
}

func TestALookForNewFollowersStartsWhereTheLastEnded(t *testing.T) {
	l, ctx := empty(t), t.Context()
	repo := must(l.Repository(ctx, ledger.RepositoryKey(project)))
	check(l.SaveRepository(ctx, repo))
	if waiting := must(l.NewFollowers(ctx, repo)); len(waiting) > 0 || repo.Queued == 0 {
		t.Fatalf("with no followers: %v, queued up to %d", waiting, repo.Queued)
	}
	check(l.Follow(ctx, ledger.Follower{ID: cve, URL: project}))
	check(l.SaveRepository(ctx, repo))
	for range 2 {
		if waiting := must(l.NewFollowers(ctx, repo)); len(waiting) != 1 {
			t.Errorf("until it is sent for ranking, a follower must wait: %v", waiting)
		}
	}
}

func TestARepositoryHasOneWriter(t *testing.T) {
	l, ctx := empty(t), t.Context()
	key := ledger.RepositoryKey(project)
	progress := func() ledger.Progress { return ledger.Progress{URL: project, Stage: "fetch"} }
	err := l.HoldRepository(ctx, key, progress, func(ctx context.Context) error {
		if got := must(l.UnderWay(ctx)); len(got) != 1 || got[0].URL != project {
			t.Errorf("under way: %+v", got)
		}
		return l.HoldRepository(ctx, key, progress, func(context.Context) error { return nil })
	})
	if !errors.Is(err, bus.ErrHeld) {
		t.Errorf("a second writer: %v", err)
	}
	if got := must(l.UnderWay(ctx)); len(got) != 0 {
		t.Errorf("still under way: %+v", got)
	}
}

func TestAskingTwiceQueuesOneJob(t *testing.T) {
	l, ctx := empty(t), t.Context()
	must(l.Queues(ctx))
	for range 2 {
		check(l.QueueIndex(ctx, ledger.News, project))
		check(l.QueuePoll(ctx, ledger.Poll, project))
		for _, cause := range []ledger.Cause{ledger.AdvisoryChanged, ledger.RepositoryChanged, ledger.Judged} {
			check(l.QueueRank(ctx, ledger.RankJob{ID: cve, Lane: ledger.Bulk, Cause: cause}))
		}
	}
	natstest.Eventually(t, "one job per lane and cause", func() bool {
		backlog := must(l.Backlog(ctx))
		return backlog[ledger.Index] == 2 && backlog[ledger.Rank] == 3
	})
}
