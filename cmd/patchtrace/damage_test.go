package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

const (
	judgedID    = "CVE-2026-9001"
	stateStream = "KV_patchtrace-state"
	workStream  = "PATCHTRACE_WORK"
)

// judgedWorld has a daemon with a confirmed advisory, and a few that name no repository.
func judgedWorld(t *testing.T) (w *world, s served, p project, confirmed result.Result) {
	w = newWorld(t)
	p, fix := w.fixed("unpack", judgedID, 10)
	s = w.serve()
	for n := range 6 {
		w.Put(feedtest.MITRE, printerFlaw(n))
	}
	s.status(printerFlaw(5).ID, result.NoRepository)
	w.Put(feedtest.MITRE, p.flaw(judgedID))
	s.result(judgedID, "led by the fix", leads(fix))
	s.request(http.MethodPost, "/v1/results/"+judgedID+"/verdicts", `{"commit": "`+fix+`", "decision": "confirm", "comment": "Kept."}`)
	confirmed = s.status(judgedID, result.Confirmed)
	s.idle()
	return w, s, p, confirmed
}

func printerFlaw(n int) feedtest.Record {
	return feedtest.Record{ID: fmt.Sprint("CVE-2026-", 9100+n), Description: "A flaw in a printer."}
}

func (s served) awaitMending() {
	s.t.Helper()
	s.await("stored data was lost")
	s.await("what could be derived is rebuilt")
	natstest.Eventually(s.t, "readiness", func() bool {
		code, _ := s.request(http.MethodGet, "/readyz", "")
		return code == http.StatusOK
	})
	s.idle()
}

// cutShort takes the second half off each file of a stream's messages.
func (w *world) cutShort(stream string) {
	names, _ := filepath.Glob(filepath.Join(w.data, "nats", "jetstream", "*", "streams", stream, "msgs", "*.blk"))
	if len(names) == 0 {
		w.t.Fatal("the stream has no files")
	}
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil || os.Truncate(name, info.Size()/2) != nil {
			w.t.Fatal("could not cut", name)
		}
	}
}

func TestALossIsNoticedAndBecomesNoAnswer(t *testing.T) {
	original, s, p, confirmed := judgedWorld(t)
	s.stop()
	for _, stream := range []string{stateStream, result.ResultsStream, result.AdvisoriesStream, workStream} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.mirror = original.mirror
			if err := os.CopyFS(w.data, os.DirFS(original.data)); err != nil {
				t.Fatal(err)
			}
			w.cutShort(stream)
			w.Put(feedtest.MITRE, p.flaw(judgedID))
			// With no process to mend it, the daemon stays unready.
			s := w.serve("--role", "web")
			if code, body := s.request(http.MethodGet, "/readyz", ""); code == http.StatusOK || !strings.Contains(body, stream) {
				t.Errorf("readiness is %d: %s", code, body)
			}
			s.stop()
			s = w.serve()
			s.awaitMending()
			if _, status := s.request(http.MethodGet, "/v1/status", ""); !strings.Contains(status, stream) {
				t.Errorf("the status is %s", status)
			}
			if losses := s.metric("patchtrace_store_losses"); losses != "1" {
				t.Errorf("%s losses are counted", losses)
			}

			// New work goes through, and an edit keeps the verdict.
			edited := p.flaw(judgedID)
			edited.Description = "Edited. " + edited.Description
			w.Put(feedtest.MITRE, edited, printerFlaw(6))
			for n := range 7 {
				s.status(printerFlaw(n).ID, result.NoRepository)
			}
			r := s.result(judgedID, "revised", func(r result.Result) bool { return strings.HasPrefix(r.Summary, "Edited") })
			if r.Status != result.Confirmed || !reflect.DeepEqual(r.Verdicts, confirmed.Verdicts) {
				t.Errorf("revised to %+v", r)
			}
			for revision := 1; revision <= confirmed.Revision; revision++ {
				if strings.Contains(s.log(), fmt.Sprintf("id=%s revision=%d ", judgedID, revision)) {
					t.Errorf("revision %d was given again", revision)
				}
			}
			if strings.Contains(s.log(), "took back") {
				t.Error("the loss was published as a curator's act")
			}
		})
	}
}

func TestASweepAnswersWhatALostJobLeft(t *testing.T) {
	w := newWorld(t)
	s := w.serve("--role", "poll,index,web")
	w.Put(feedtest.MITRE, printerFlaw(0))
	natstest.Eventually(t, "the job", func() bool { return s.metric(`patchtrace_backlog{queue="rank"}`) == "1" })
	js, err := jetstream.New(natstest.Connect(t, s.nats))
	if err != nil {
		t.Fatal(err)
	}
	if work, err := js.Stream(t.Context(), workStream); err != nil || work.Purge(t.Context()) != nil {
		t.Fatal("could not remove the job", err)
	}
	s.stop()
	s = w.serve()
	s.status(printerFlaw(0).ID, result.NoRepository)
	if strings.Contains(s.log(), "stored data was lost") {
		t.Error("a restart was taken for a loss")
	}
}

func TestABackupOfARunningDaemonRestoresIntoAnother(t *testing.T) {
	old, s, p, confirmed := judgedWorld(t)
	file := filepath.Join(t.TempDir(), "patchtrace.backup")
	if got := command(t, "", "backup", "--nats", s.nats, file); got.code != exitDone || !strings.Contains(got.stdout, "1 verdict ") {
		t.Fatalf("backup: %+v", got)
	}
	s.stop()

	w := newWorld(t)
	w.mirror = old.mirror
	s = w.serve(w.chat("webhook"))
	whole, _ := os.ReadFile(file)
	cut := writeFile(t, "cut.backup", string(whole[:len(whole)-20]))
	if got := command(t, "", "restore", "--nats", s.nats, cut); got.code != exitFailed || !strings.Contains(got.stderr, "cut short") {
		t.Errorf("half a backup: %+v", got)
	}
	if code, _ := s.request(http.MethodGet, "/v1/results/"+judgedID, ""); code != http.StatusNotFound {
		t.Error("half a backup was restored")
	}
	if got := command(t, "", "restore", "--nats", s.nats, file); got.code != exitDone {
		t.Fatalf("restore: %+v", got)
	}
	s.awaitMending()
	if got := s.status(judgedID, result.Confirmed); !reflect.DeepEqual(got, confirmed) {
		t.Errorf("got  %+v\nwant %+v", got, confirmed)
	}
	if _, list := s.request(http.MethodGet, "/v1/results", ""); !strings.Contains(list, `"total":7`) || len(w.told("")) > 0 {
		t.Errorf("the list is %s, and chat was told %q", list, w.told(""))
	}

	// The restored advisory lives on, and restoring again undoes nothing.
	fix := confirmed.Candidates[0].Commit
	s.request(http.MethodPost, "/v1/results/"+judgedID+"/verdicts", `{"commit": "`+fix+`", "decision": "undo"}`)
	s.result(judgedID, "without the verdict", func(r result.Result) bool { return len(r.Verdicts) == 0 && r.Repository == p.url })
	if got := command(t, "", "restore", "--nats", s.nats, file); !strings.HasPrefix(got.stdout, "restored 0 verdicts and 0 revisions") {
		t.Errorf("a second restore: %+v", got)
	}
}
