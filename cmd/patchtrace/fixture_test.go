package main

import (
	"archive/zip"
	"errors"
	"flag"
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

var newFixture = flag.String("fixture", "", "write testdata/`NAME`.zip, a data folder that every later release must open")

const (
	confirmedID = "CVE-2026-1300"
	retractedID = "CVE-2026-1301"
	// From the second fixture on, a curator has named this one's repository, and found no fix there.
	curatedID = "CVE-2026-1302"
	// fixtureBackup is a backup of the same data, which those fixtures hold too.
	fixtureBackup = "patchtrace.backup"
)

// fixtureWorld has the same repository, hash for hash, whenever it is made.
func fixtureWorld(t *testing.T) (w *world, p project, fix, mirror string) {
	w = newWorld(t)
	p, fix = w.fixed("unpack", confirmedID, 12)
	return w, p, fix, p.overHTTP(t, func() {})
}

func writeFixture(t *testing.T, name string) {
	w, p, fix, mirror := fixtureWorld(t)
	for _, feed := range []string{feedtest.MITRE, feedtest.NVD, feedtest.GitHub} {
		w.Put(feed, p.flaw(confirmedID), feedtest.Record{ID: retractedID, Rejected: true})
	}
	s := w.serve(mirror)
	s.result(confirmedID, "known to GitHub", func(r result.Result) bool { return len(r.Aliases) > 0 })
	s.request(http.MethodPost, "/v1/results/"+confirmedID+"/verdicts", `{"commit": "`+fix+`", "decision": "confirm", "comment": "Kept."}`)
	s.status(confirmedID, result.Confirmed)
	s.status(retractedID, result.Retracted)
	w.Put(feedtest.MITRE, feedtest.Record{ID: curatedID, Description: "A flaw in a printer."})
	s.status(curatedID, result.NoRepository)
	s.request(http.MethodPost, "/v1/results/"+curatedID+"/repository", `{"url": "`+p.url+`"}`)
	s.status(curatedID, result.Uncertain)
	s.request(http.MethodPost, "/v1/results/"+curatedID+"/verdicts", `{"decision": "no_fix", "comment": "Kept."}`)
	s.result(curatedID, "concluded", isCurated)
	s.idle()
	if got := command(t, "", "backup", "--nats", s.nats, filepath.Join(w.data, fixtureBackup)); got.code != exitDone {
		t.Fatalf("backup: %+v", got)
	}
	s.request(http.MethodGet, "/v1/results", "") // brings the listing up to date
	_, results := s.request(http.MethodGet, "/v1/results/"+confirmedID, "")
	s.stop()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	if err := errors.Join(os.WriteFile(filepath.Join(w.data, "result.json"), []byte(results), 0o600), archive.AddFS(os.DirFS(w.data)), archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
}

func isCurated(r result.Result) bool {
	return r.RepositoryBasis == result.ByCurator && r.Concluded() == result.NoFix && len(r.History) == 1 && r.History[0].Comment == "Kept."
}

// expectCurated has the curated advisory ranked again, which must keep all that its curator did.
func (w *world) expectCurated(s served) {
	w.Put(feedtest.MITRE, feedtest.Record{ID: curatedID, Description: "Edited. A flaw in a printer."})
	r := s.result(curatedID, "revised", func(r result.Result) bool { return strings.HasPrefix(r.Summary, "Edited") })
	if r.RepositoryBasis != result.ByCurator || r.Conclusion == nil || len(r.History) != 1 {
		w.t.Errorf("revised to %+v", r)
	}
}

func TestDataOfEveryReleaseOpensWhole(t *testing.T) {
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture+".zip"))
	}
	names, _ := filepath.Glob("testdata/*.zip")
	if len(names) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, name := range names {
		w, p, fix, mirror := fixtureWorld(t)
		archive, err := zip.OpenReader(name)
		if err != nil || errors.Join(os.CopyFS(w.data, archive), archive.Close()) != nil {
			t.Fatal(name, err)
		}
		stored, _ := os.ReadFile(filepath.Join(w.data, "result.json"))
		if got := command(t, "", "index", "--data", w.data, mirror, p.url); got.stdout != "0 new commits, 15 in all\n" || got.stderr != "" {
			t.Errorf("%s: the index was not kept: %+v", name, got)
		}

		s := w.serve(mirror, "--role", "web")
		alias := p.flaw(confirmedID).GHSA()
		if got, want := s.status(alias, result.Confirmed), (outcome{stdout: string(stored)}).only(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
		s.status(retractedID, result.Retracted)
		if _, list := s.request(http.MethodGet, "/v1/results?q="+fix, ""); !strings.Contains(list, confirmedID) {
			t.Errorf("%s: a search gives %s", name, list)
		}
		s.stop()

		// The records, the verdict and the cursors still work.
		s = w.serve(mirror)
		edited := p.flaw(confirmedID)
		edited.Description = "Edited. " + edited.Description
		w.Put(feedtest.MITRE, edited)
		r := s.result(confirmedID, "revised", func(r result.Result) bool { return strings.HasPrefix(r.Summary, "Edited") })
		if r.Status != result.Confirmed || !leads(fix)(r) || r.Verdicts[0].Comment != "Kept." || r.Aliases[0] != alias || strings.Contains(s.log(), "cursor") {
			t.Errorf("%s: revised to %+v", name, r)
		}
		if losses := s.metric("patchtrace_store_losses"); losses != "0" {
			t.Errorf("%s: %s losses are counted", name, losses)
		}
		backup := filepath.Join(w.data, fixtureBackup)
		if _, err := os.Stat(backup); err != nil {
			continue
		}
		w.expectCurated(s)
		s.stop()

		w.data = t.TempDir()
		s = w.serve(mirror, "--role", "web")
		command(t, "", "restore", "--nats", s.nats, backup)
		s.status(alias, result.Confirmed)
		s.result(curatedID, "restored", isCurated)
	}
}

func TestNewerStreamsAreRefused(t *testing.T) {
	w := newWorld(t)
	s := w.serve()
	js, err := jetstream.New(natstest.Connect(t, s.nats))
	if err != nil {
		t.Fatal(err)
	}
	stream, err := js.Stream(t.Context(), result.ResultsStream)
	if err != nil {
		t.Fatal(err)
	}
	config := stream.CachedInfo().Config
	config.Metadata["patchtrace.format"] = "999"
	if _, err := js.UpdateStream(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	s.stop()
	w.launch().await("written by a newer release")
}
