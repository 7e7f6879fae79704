package main

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

func TestFromTheFeedsToTheResultsSubject(t *testing.T) {
	const id = "CVE-2026-2001"
	w := newWorld(t)
	p, fix := w.fixed("unpack", id, 30)
	s := w.serve()
	conn := natstest.Connect(t, s.nats)
	subscription, err := conn.SubscribeSync("patchtrace.results." + id)
	if err != nil || conn.Flush() != nil {
		t.Fatal(err)
	}
	flaw := p.flaw(id)
	for _, feed := range []string{feedtest.MITRE, feedtest.NVD, feedtest.GitHub} {
		w.Put(feed, flaw)
	}
	message, err := subscription.NextMsg(natstest.Patience)
	if err != nil {
		t.Fatal(err)
	}
	var published result.Result
	if err := json.Unmarshal(message.Data, &published); err != nil || !leads(fix)(published) || published.Repository != p.url {
		t.Fatalf("published %s (%v)", message.Data, err)
	}

	s.result(strings.ToLower(flaw.GHSA()), "known by its alias", func(r result.Result) bool { return len(r.Aliases) == 1 })
	s.idle()
	answer := command(t, "", "results", "--nats", s.nats, "--format", "json").only(t)
	if got := command(t, "", "health", "--listen", strings.TrimPrefix(s.http, "http://")); got.code != exitDone {
		t.Errorf("health: %+v", got)
	}
	if code, _ := s.request(http.MethodGet, "/v1/results/CVE-2026-9999", ""); code != http.StatusNotFound {
		t.Errorf("an unknown id gives %d", code)
	}
	s.stop()
	if traced := w.trace("", id).only(t); !leads(fix)(traced) || traced.Status != answer.Status || !reflect.DeepEqual(traced.Candidates[0].Releases, answer.Candidates[0].Releases) {
		t.Errorf("trace gives %+v\nserve gives %+v", traced, answer)
	}
}

func TestAnswersStayTrue(t *testing.T) {
	const id = "CVE-2026-2002"
	w := newWorld(t)
	p := w.project("unpack", 30)
	fix := p.fix(id)
	flaw := p.flaw(id)
	flaw.References = []string{"https://example.org/a", "https://example.org/b"}
	w.Put(feedtest.MITRE, flaw)
	s := w.serve()
	s.result(id, "led by the fix", leads(fix))

	p.release("1.0.1")
	tagged := s.result(id, "released", func(r result.Result) bool { return len(r.Candidates[0].Releases) == 1 })

	// An edit that does not matter is followed by one of another advisory, to know when it is through.
	s.idle()
	tagged = s.status(id, tagged.Status)
	slices.Reverse(flaw.References)
	w.Put(feedtest.MITRE, flaw, feedtest.Record{ID: "CVE-2026-2003", Description: "A flaw in a printer."})
	s.status("CVE-2026-2003", result.NoRepository)
	s.idle()
	if r := s.status(id, tagged.Status); r.Revision != tagged.Revision {
		t.Errorf("reordered references gave revision %d: %s", r.Revision, r.Change)
	}

	flaw.References = []string{p.url + "/commit/" + fix}
	w.Put(feedtest.MITRE, flaw)
	s.status(id, result.Linked)

	p.Git("tag", "--delete", "v1.0.1")
	p.Git("reset", "--quiet", "--hard", "v1.0.0")
	rewritten := s.result(id, "without the commit that is gone", func(r result.Result) bool {
		return !slices.ContainsFunc(r.Candidates, func(c result.Candidate) bool { return c.Holds(fix) })
	})
	if rewritten.Status != result.Uncertain || len(rewritten.Warnings) == 0 {
		t.Errorf("after the force push: %s, with warnings %v", rewritten.Status, rewritten.Warnings)
	}
}

func TestFailuresAreAnsweredAndBlockNothing(t *testing.T) {
	w := newWorld(t)
	p, fix := w.fixed("unpack", "CVE-2026-3001", 10)
	w.Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == feedtest.NVD {
			rw.WriteHeader(http.StatusServiceUnavailable)
		}
		return r.URL.Path == feedtest.NVD
	})
	s := w.serve()
	js, err := jetstream.New(natstest.Connect(t, s.nats))
	if err != nil {
		t.Fatal(err)
	}
	for _, poison := range []string{"{", `{"id": ""}`, `[1]`} {
		if _, err := js.Publish(t.Context(), "patchtrace.advisories.mitre.CVE-2026-3000", []byte(poison)); err != nil {
			t.Fatal(err)
		}
	}
	gone := forge + "example/gone"
	w.Put(feedtest.MITRE, p.flaw("CVE-2026-3001"),
		feedtest.Record{ID: "CVE-2026-3002", Description: "A flaw.", Repository: gone},
		feedtest.Record{ID: "CVE-2026-3003", Description: "A flaw.", References: []string{gone + "/commit/" + fix}})
	s.result("CVE-2026-3001", "led by the fix", leads(fix))
	if r := s.status("CVE-2026-3002", result.Failed); r.Reason == "" {
		t.Error("a failure has no reason")
	}
	if r := s.status("CVE-2026-3003", result.Linked); !r.Candidates[0].Unverified {
		t.Error("a link that was not checked is not marked")
	}
	natstest.Eventually(t, "NVD to fail twice", func() bool { return s.metric(`patchtrace_feed_failures_total{feed="nvd"}`) >= "2" })
	if n := strings.Count(s.log(), "could not poll the feed"); n != 1 {
		t.Errorf("the failing feed was reported %d times", n)
	}
}

func TestBackfillAndNewSinksAreSilent(t *testing.T) {
	w := newWorld(t)
	p, fix := w.fixed("unpack", "CVE-2026-4001", 10)
	linked := func(id string) feedtest.Record {
		r := p.flaw(id)
		r.References = []string{p.url + "/commit/" + fix}
		return r
	}
	w.Put(feedtest.MITRE, linked("CVE-2026-4001"))
	s := w.serve()
	s.status("CVE-2026-4001", result.Linked)
	s.stop()

	s = w.serve(w.chat("webhook"))
	old := linked("CVE-2026-4003")
	old.Modified = time.Now().AddDate(-1, 0, 0)
	w.Put(feedtest.NVD, old)
	got := command(t, asJSON(t, linked("CVE-2026-4002").NVD()), "submit", "--nats", s.nats, "-", "CVE-2026-4003", "CVE-2026-4999")
	if got.code != exitFailed || got.stdout != "2 records submitted\n" || !strings.Contains(got.stderr, "CVE-2026-4999") {
		t.Errorf("submit: %+v", got)
	}
	s.status("CVE-2026-4002", result.Linked)
	s.status("CVE-2026-4003", result.Linked)
	w.Put(feedtest.MITRE, linked("CVE-2026-4004"))
	w.awaitMessage("CVE-2026-4004")
	if s.idle(); len(w.told("")) != 1 {
		t.Errorf("messages: %q", w.told(""))
	}
}

func TestTwoProcessesOnOneFolder(t *testing.T) {
	const id = "CVE-2026-6001"
	w := newWorld(t)
	p, fix := w.fixed("unpack", id, 10)
	w.Put(feedtest.MITRE, p.flaw(id))
	s := w.serve()
	s.result(id, "led by the fix", leads(fix))
	w.launch().await("in use by another")
	if got := w.trace("", id); !strings.Contains(got.stderr, "in use by another") && !leads(fix)(got.only(t)) {
		t.Errorf("trace beside serve: %+v", got)
	}
	p.Commit("Tidy", gittest.Files{"README": "Unpacks."})
	natstest.Eventually(t, "the daemon to go on", func() bool { return strings.Contains(s.log(), "new=1 ") })
}
