package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

// sbomOf lists a private package, and the one that the mock feed's advisories name.
func sbomOf(name, version string) string {
	return fmt.Sprintf(`{"bomFormat": "CycloneDX", "specVersion": "1.5", "components": [
		{"type": "library", "name": "ledger", "purl": "pkg:npm/%%40private/ledger@1.0.0"},
		{"type": "library", "name": %[1]q, "purl": "pkg:npm/%[1]s@%[2]s"}]}`, name, version)
}

func TestFollowMyDependencies(t *testing.T) {
	const affecting, older, unfixed, unrelated, marker = "CVE-2026-6001", "CVE-2026-6002", "CVE-2026-6003", "CVE-2026-6004", "CVE-2026-6005"
	w := newWorld(t)
	c := w.codec()
	var leaked atomic.Bool
	lookUp := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		leaked.CompareAndSwap(false, strings.Contains(r.URL.String(), "ledger"))
		http.NotFound(w, r)
	}))
	defer lookUp.Close()
	flaw := func(id, fixed string) feedtest.Record {
		return feedtest.Record{ID: id, Description: "An overflow.", Fixed: fixed, References: c.record.References}
	}
	// A result's evidence may name a sibling, so a message is known by its own id.
	about := func(id string) string { return `"id":"` + id + `"` }
	sbom := writeFile(t, "sbom.json", sbomOf("other", "1.0.0"))
	use := func(version string) {
		if err := os.WriteFile(sbom, []byte(sbomOf("example", version)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := w.serve("--sbom", sbom, "--packages-url", lookUp.URL, "--chat-unfixed", w.chat("webhook"), "--chat-secret", "whsec_!")
	s.await("not base64")

	// The advisory comes before its package is in use.
	w.Put(feedtest.GitHub, flaw(affecting, "2.0.1"))
	w.Put(feedtest.MITRE, feedtest.Record{ID: marker, Description: "A flaw in a printer."})
	s.status(marker, result.NoRepository)
	s.awaitAdvisory(affecting)
	s.idle()
	if code, _ := s.request(http.MethodGet, "/v1/results/"+affecting, ""); code != http.StatusNotFound {
		t.Errorf("an advisory of a package that is not in use gives %d", code)
	}
	use("2.0.0")
	message := w.awaitMessage(about(affecting))
	for _, want := range []string{"example 2.0.0 is affected; upgrade to 2.0.1", "1.0.1, 2.0.1", `"standing":"affected"`} {
		if !strings.Contains(message, want) {
			t.Errorf("%q is missing from %s", want, message)
		}
	}

	w.Put(feedtest.GitHub, flaw(older, "1.0.1"), feedtest.Record{ID: unfixed, Description: "A hang."})
	w.Put(feedtest.MITRE, flaw(unrelated, ""))
	if message := w.awaitMessage(about(unfixed)); !strings.Contains(message, "it is unknown whether") {
		t.Errorf("with no fix and no versions: %s", message)
	}
	s.result(older, "answered", func(result.Result) bool { return true })
	s.idle()
	if told := len(w.told(about(older))) + len(w.told(about(unrelated))) + len(w.told(about(marker))); told > 0 {
		t.Errorf("%d messages of what does not affect the version in use", told)
	}
	listed := newContract(s).call(http.StatusOK, "GET /v1/results?package=Example&version=2.0.0", "", "")
	if !strings.Contains(listed, affecting) || !strings.Contains(listed, unfixed) || !strings.Contains(listed, `"total":2`) {
		t.Errorf("the list is %s", listed)
	}

	use("1.0.0")
	w.awaitMessage(about(older))
	if len(w.told(about(affecting))) != 1 || leaked.Load() {
		t.Errorf("%d messages of one advisory; leaked a private name: %v", len(w.told(about(affecting))), leaked.Load())
	}
}

func (s served) awaitAdvisory(id string) {
	s.t.Helper()
	natstest.Eventually(s.t, id+" to be known", func() bool {
		code, _ := s.request(http.MethodGet, "/v1/advisories/"+id, "")
		return code == http.StatusOK
	})
}

func TestTraceWatchesPackages(t *testing.T) {
	w := newWorld(t)
	record := asJSON(t, w.codec().record.GitHub())
	if r := w.trace(record, "-", "--watch", "pkg:npm/example").only(t); r.Status != result.Linked {
		t.Errorf("a watched package: %+v", r)
	}
	for pattern, code := range map[string]int{"pkg:npm/other": exitFailed, "pkg:other": exitUsage} {
		if got := w.trace(record, "-", "--watch", pattern); got.code != code {
			t.Errorf("%s: %+v", pattern, got)
		}
	}
}

func TestTheDaemonChecksAndPatches(t *testing.T) {
	w := newWorld(t)
	c := w.codec()
	w.Put(feedtest.MITRE, c.record)
	api := newContract(w.serve("--watch", "example"))
	api.await("may match nothing")
	api.status(overflowID, result.Linked)

	if reply := api.call(http.StatusOK, "GET /v1/results/{id}/check?ref=v1.0.0", overflowID, ""); !strings.Contains(reply, `"vulnerable"`) {
		t.Errorf("check: %s", reply)
	}
	code, mailbox := api.request(http.MethodGet, "/v1/results/"+overflowID+"/patch?onto=v1.0.0", "")
	if code != http.StatusOK || !strings.HasPrefix(mailbox, "From "+c.backport) {
		t.Errorf("patch: %d %s", code, mailbox)
	}
	if _, page := api.request(http.MethodGet, "/advisories/"+overflowID, ""); !strings.Contains(page, overflowID+`/patch"`) {
		t.Error("the page offers no patch")
	}
	api.call(http.StatusConflict, "GET /v1/results/{id}/patch?onto=v0.9.0", overflowID, "")
	api.call(http.StatusNotFound, "GET /v1/results/{id}/patch?commit=0000000", overflowID, "")
	api.call(http.StatusNotFound, "GET /v1/results/{id}/check?ref=v9", overflowID, "")
	api.call(http.StatusBadRequest, "GET /v1/results/{id}/check", overflowID, "")
	api.call(http.StatusBadRequest, "GET /v1/results?version=1.0.0", "", "")
}
