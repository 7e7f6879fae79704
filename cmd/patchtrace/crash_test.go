package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

// overHTTP serves a project, and returns the flag by which it is really cloned.
func (p project) overHTTP(t *testing.T, before func()) string {
	handler := p.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return "--mirror=" + p.url + "=" + server.URL + "/repo.git"
}

// expectAsUndisturbed compares the daemon's answers with those of trace in a fresh folder.
func (w *world) expectAsUndisturbed(s served, ids []string) {
	w.t.Helper()
	calm := w.trace("", append([]string{"--data", w.t.TempDir()}, ids...)...).results(w.t)
	if len(calm) != len(ids) {
		w.t.Fatalf("trace answered %d of %d", len(calm), len(ids))
	}
	for _, want := range calm {
		s.result(want.ID, "as in an undisturbed run", func(r result.Result) bool {
			return r.Status == want.Status && reflect.DeepEqual(r.Candidates, want.Candidates)
		})
	}
}

func TestKilledAtRandomMoments(t *testing.T) {
	w, random := newWorld(t), rand.New(rand.NewPCG(1, 2))
	// With one attempt, a kill that counted as one would end in a failed result.
	flags := []string{"--attempts", "1", w.chat("webhook")}
	var flaws []feedtest.Record
	var fixes []string
	for i := range 8 {
		id := fmt.Sprint("CVE-2026-", 7000+i)
		p, fix := w.fixed(fmt.Sprint("unpack", i), id, 50+100*i)
		flaws, fixes, flags = append(flaws, p.flaw(id)), append(fixes, fix), append(flags, p.overHTTP(t, func() {}))
	}
	w.Put(feedtest.MITRE, flaws[0])
	s := w.serve(flags...)
	s.result(flaws[0].ID, "led by the fix", leads(fixes[0]))
	verdict := `{"commit": "` + fixes[0] + `", "decision": "confirm"}`
	if code, body := s.request(http.MethodPost, "/v1/results/"+flaws[0].ID+"/verdicts", verdict); code/100 != 2 {
		t.Fatal(code, body)
	}
	s.kill()

	// Each daemon dies a random while after a random sign of life.
	signs := []string{"", "msg=serving", "msg=polled", "msg=indexed", "published a result"}
	var ids []string
	for i, flaw := range flaws[1:] {
		w.Put([]string{feedtest.MITRE, feedtest.NVD, feedtest.GitHub}[i%3], flaw)
		ids = append(ids, flaw.ID)
		for range 2 {
			p, sign := w.launch(flags...), signs[random.IntN(len(signs))]
			for deadline := time.Now().Add(3 * time.Second); !strings.Contains(p.log(), sign) && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(time.Duration(random.ExpFloat64() * float64(60*time.Millisecond)))
			p.kill()
		}
	}

	s = w.serve(flags...)
	w.expectAsUndisturbed(s, ids)
	s.status(flaws[0].ID, result.Confirmed)
	for _, fix := range fixes {
		w.awaitMessage(fix)
	}
}

func TestDamagedIndexesAndClonesAreRebuilt(t *testing.T) {
	const id = "CVE-2026-7100"
	w, random := newWorld(t), rand.New(rand.NewPCG(3, 4))
	p, _ := w.fixed("unpack", id, 60)
	args := []string{p.overHTTP(t, func() {}), writeFile(t, "cve.json", asJSON(t, p.flaw(id).CVE()))}
	want := w.trace("", args...).only(t)
	files := func() (names []string) {
		_ = filepath.WalkDir(w.data, func(name string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				names = append(names, name)
			}
			return nil
		})
		return names
	}
	for i := range 3 * len(files()) {
		names := files()
		name := names[i/3%len(names)]
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if err = os.Remove(name); i%3 == 0 {
			err = os.WriteFile(name, data[:random.IntN(len(data))], 0o600)
		} else if i%3 == 1 {
			data[len(data)/2+random.IntN((len(data)+1)/2)] ^= 0x40
			err = os.WriteFile(name, data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		got := w.trace("", args...)
		if got.code != exitDone || !reflect.DeepEqual(got.only(t), want) {
			t.Fatalf("after damage %d to %s: %+v", i%3, name, got)
		}
	}
}

func TestAFullDiskIsReportedAndSurvived(t *testing.T) {
	w := newWorld(t)
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", w.data).CombinedOutput(); err != nil {
		t.Skipf("a small disk needs the right to mount: %s", out)
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", w.data).Run() })
	first, fix := w.fixed("first", "CVE-2026-7200", 10)
	second, _ := w.fixed("second", "CVE-2026-7201", 200)
	w.Put(feedtest.MITRE, first.flaw("CVE-2026-7200"))
	s := w.serve("--attempts", "1")
	s.result("CVE-2026-7200", "led by the fix", leads(fix))

	ballast := filepath.Join(w.data, "ballast")
	if os.WriteFile(ballast, make([]byte, 33<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	w.Put(feedtest.MITRE, second.flaw("CVE-2026-7201"))
	s.await("no space left")
	if got := w.trace("", "CVE-2026-7201"); got.code != exitFailed || !strings.Contains(got.stderr, "no space left") {
		t.Errorf("trace on a full disk: %+v", got)
	}
	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	w.expectAsUndisturbed(s, []string{"CVE-2026-7200", "CVE-2026-7201"})
	natstest.Eventually(t, "readiness", func() bool { return s.metric("patchtrace_ready") == "1" })
}
