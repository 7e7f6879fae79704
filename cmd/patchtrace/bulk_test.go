package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

func TestADaysWorkIsTakenOutInOneGo(t *testing.T) {
	const confirmedID, foundID, closedID = "CVE-2026-1500", "CVE-2026-1501", "CVE-2026-1502"
	const ghsa = "GHSA-2222-3333-4444"
	w := newWorld(t)
	p, fix := w.fixed("unpack", confirmedID, 10)
	similar, _ := w.fixed("unpack-native", foundID, 10)
	flaw := p.flaw(confirmedID)
	flaw.References = []string{p.url + "/security/advisories/" + ghsa}
	s := w.serve()
	closed := feedtest.Record{ID: closedID, Description: "A flaw in a printer."}
	s.request(http.MethodPost, "/v1/advisories", asJSON(t, []any{flaw.CVE(), similar.flaw(foundID).CVE(), closed.CVE()}))
	s.status(confirmedID, result.Found)
	s.status(foundID, result.Found)
	s.status(closedID, result.NoRepository)

	// This is how the first release left a verdict that it had not yet filed.
	job := `{"id": "` + confirmedID + `", "verdict": {"commit": "` + fix + `", "decision": "confirm"}}`
	subject := "patchtrace_internal.work.verdict." + confirmedID + "." + fix
	if _, err := natstest.Connect(t, s.nats).Request(subject, []byte(job), natstest.Patience); err != nil {
		t.Fatal(err)
	}
	s.status(confirmedID, result.Confirmed)

	results := func(args ...string) outcome {
		return command(t, "", append([]string{"results", "--nats", s.nats}, args...)...)
	}
	for filter, want := range map[string][]string{
		"--status=confirmed,NO_REPOSITORY": {confirmedID, closedID},
		"--repository=example/unpack":      {confirmedID},
		"--repository=" + p.url + ".git":   {confirmedID},
		"--since=1h":                       {confirmedID, foundID, closedID},
		"--since=2999-01-01":               nil,
		"--until=2020-01-01":               nil,
	} {
		var got []string
		for _, r := range results("--format=json", filter).results(t) {
			got = append(got, r.ID)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %v", filter, got)
		}
	}
	for _, flag := range []string{"--status=odd", "--since=soon", "--cve-org=me"} {
		if got := results(flag); got.code != exitUsage {
			t.Errorf("%s: %+v", flag, got)
		}
	}

	written := func(name string, args ...string) []byte {
		t.Helper()
		folder := t.TempDir()
		path := filepath.Join(folder, filepath.FromSlash(name))
		got := results(append(args, "--status=confirmed", "--out", folder)...)
		data, err := os.ReadFile(path)
		if err != nil || got.code != exitDone || got.stdout != path+"\n" || !strings.Contains(string(data), fix) {
			t.Fatalf("%v: %+v, %v\n%s", args, got, err, data)
		}
		return data
	}
	written(confirmedID+".json", "--format=osv")
	written("advisories/github-reviewed/2026/01/"+ghsa+"/"+ghsa+".json", "--format=osv", "--osv-github")

	const org = "11111111-2222-4333-8444-555555555555"
	var container struct {
		ProviderMetadata struct{ OrgID string }
		References       []struct {
			URL  string
			Tags []string
		}
	}
	if err := json.Unmarshal(written(confirmedID+".json", "--format=cve", "--cve-org", org), &container); err != nil {
		t.Fatal(err)
	}
	refs := container.References
	if container.ProviderMetadata.OrgID != org || len(refs) != 1 || refs[0].URL != p.url+"/commit/"+fix || refs[0].Tags[0] != "patch" {
		t.Errorf("the container is %+v", container)
	}
	if got := results("--format=cve", closedID); got.code != exitDone || strings.Contains(got.stdout, "references") {
		t.Errorf("with no fix: %+v", got)
	}
}
