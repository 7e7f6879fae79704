package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

func warns(kind string) func(result.Result) bool {
	return func(r result.Result) bool {
		return slices.ContainsFunc(r.Warnings, func(n result.Note) bool { return n.Kind == kind })
	}
}

// awaitFetches waits until repositories have been fetched that many times more.
func (s served) awaitFetches(more int) {
	s.t.Helper()
	count := func() int {
		n, _ := strconv.Atoi(s.metric("patchtrace_repository_updates_total"))
		return n
	}
	goal := count() + more
	natstest.Eventually(s.t, "further fetches", func() bool { return count() >= goal })
}

// subjects counts a stream's messages by subject, for those that match a filter.
func (s served) subjects(stream, filter string) map[string]uint64 {
	s.t.Helper()
	conn := natstest.Connect(s.t, s.nats)
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		s.t.Fatal(err)
	}
	handle, err := js.Stream(s.t.Context(), stream)
	if err != nil {
		s.t.Fatal(err)
	}
	info, err := handle.Info(s.t.Context(), jetstream.WithSubjectFilter(filter))
	if err != nil {
		s.t.Fatal(err)
	}
	return info.State.Subjects
}

func TestARepositoryThatGoesMissingIsWarnedOfAndSoonTriedAgain(t *testing.T) {
	const id = "CVE-2026-8001"
	w := newWorld(t)
	p := w.project("unpack", 10)
	w.Put(feedtest.MITRE, p.flaw(id))
	s := w.serve()
	s.status(id, result.Uncertain)

	folder := filepath.Join(w.mirror, "example", "unpack")
	hidden := filepath.Join(w.mirror, "hidden")
	if err := os.Rename(folder, hidden); err != nil {
		t.Fatal(err)
	}
	if r := s.result(id, "marked stale", warns("stale")); len(r.Candidates) == 0 {
		t.Errorf("the candidates are gone: %+v", r)
	}
	if err := os.Rename(hidden, folder); err != nil {
		t.Fatal(err)
	}
	s.result(id, "current again", func(r result.Result) bool { return !warns("stale")(r) })
	s.result(id, "led by the late fix", leads(p.fix(id)))
}

func TestAnEditOfDocumentationRanksNothingAgain(t *testing.T) {
	const id = "CVE-2026-8002"
	w := newWorld(t)
	p := w.project("unpack", 10)
	w.Put(feedtest.MITRE, p.flaw(id))
	s := w.serve()
	s.status(id, result.Uncertain)
	s.idle()

	rankings := s.metric("patchtrace_rankings_total")
	p.Commit("Fix a typo", gittest.Files{"README.md": "Unpacks archives."})
	s.await("new=1 ")
	s.awaitFetches(2)
	if now := s.metric("patchtrace_rankings_total"); now != rankings {
		t.Errorf("rankings rose from %s to %s", rankings, now)
	}
	s.result(id, "led by the late fix", leads(p.fix(id)))
}

func TestOnlyOpenAdvisoriesAreFollowed(t *testing.T) {
	const oldID, newID = "CVE-2016-8003", "CVE-2026-8004"
	w := newWorld(t)
	old, _ := w.fixed("old", oldID, 10)
	recent := w.project("recent", 10)
	var requests atomic.Int32
	s := w.serve(old.overHTTP(t, func() { requests.Add(1) }))
	for _, flaw := range []feedtest.Record{
		{ID: oldID, Repository: old.url, Description: "A flaw.", Published: time.Date(2016, 1, 1, 0, 0, 0, 0, time.UTC)},
		{ID: newID, Repository: recent.url, Description: recent.flaw(newID).Description, Published: time.Now().AddDate(0, 0, -10)},
	} {
		if got := command(t, asJSON(t, flaw.CVE()), "submit", "--nats", s.nats, "-"); got.code != exitDone {
			t.Fatalf("%+v", got)
		}
		s.result(flaw.ID, "ranked", func(r result.Result) bool { return len(r.Candidates) > 0 })
	}
	before := requests.Load()
	s.result(newID, "led by the late fix", leads(recent.fix(newID)))
	s.awaitFetches(2)
	if requests.Load() != before {
		t.Error("the repository of an old backfill was polled")
	}
	followers := fmt.Sprint(s.subjects("KV_patchtrace-state", "$KV.patchtrace-state.follower.>"))
	if strings.Contains(followers, oldID) || !strings.Contains(followers, newID) {
		t.Errorf("the followers are %s", followers)
	}
}

func TestFollowersExpire(t *testing.T) {
	const id = "CVE-2026-8005"
	w := newWorld(t)
	w.Put(feedtest.MITRE, w.project("unpack", 5).flaw(id))
	s := w.serve("--follow-for", "2s")
	s.status(id, result.Uncertain)
	natstest.Eventually(t, "the follower to go", func() bool {
		return len(s.subjects("KV_patchtrace-state", "$KV.patchtrace-state.follower.>")) == 0
	})
}

func TestALateFixIsNotQueuedBehindABackfill(t *testing.T) {
	const newsID, submittedID = "CVE-2026-8006", "CVE-2026-8007"
	w := newWorld(t)
	p := w.project("unpack", 5)
	// With no process to rank, the jobs stay in their lanes.
	s := w.serve("--role", "poll,index,web")
	news := p.flaw(newsID)
	news.Published = time.Now()
	w.Put(feedtest.MITRE, news)
	submitted := news
	submitted.ID = submittedID
	command(t, asJSON(t, submitted.CVE()), "submit", "--nats", s.nats, "-")
	awaitJobs := func(jobs ...string) {
		natstest.Eventually(t, fmt.Sprint("the jobs ", jobs), func() bool {
			queued := s.subjects(workStream, "patchtrace_internal.work.rank.>")
			return !slices.ContainsFunc(jobs, func(job string) bool { return queued["patchtrace_internal.work.rank."+job] == 0 })
		})
	}
	awaitJobs("news."+newsID+".advisory", "bulk."+submittedID+".advisory")
	p.fix(newsID)
	awaitJobs("news."+newsID+".repository", "poll."+submittedID+".repository")
}
