package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/patchtrace/patchtrace/internal/git/clones"
)

func TestAWatchThatCannotMatchGetsTheFormThatWould(t *testing.T) {
	for pattern, want := range map[string]string{
		"undici":                           "pkg:npm/undici",
		"lodash.merge":                     "pkg:npm/lodash.merge",
		"undici@6.11.0":                    "pkg:npm/undici@6.11.0",
		"@babel/core":                      "pkg:npm/@babel/core",
		"org.apache.tomcat:tomcat":         "pkg:maven/org.apache.tomcat/tomcat",
		"./package-lock.json":              "--sbom",
		"Cargo.lock":                       "--sbom",
		"git@github.com:nodejs/undici.git": "write github.com/nodejs/undici",
		"github.com/nodejs/undici/issues":  "write github.com/nodejs/undici",
		"https://github.com/nodejs/undici": "",
		"github.com/apache":                "",
		"github.com":                       "",
		"nodejs/undici":                    "",
		"*/undici":                         "",
		"pkg:npm/undici@6.11.0":            "",
	} {
		got := adviseOnWatch(pattern, clones.DefaultHosts())
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %q, want %q", pattern, got, want)
		}
	}
}

func TestOurOwnWordsAreTakenInAnyCase(t *testing.T) {
	t.Setenv("PATCHTRACE_RANKER", "Paper")
	config := writeFile(t, "config.yaml", "log-format: JSON\nrole: [WEB]\nlookback: 2D\nschedule: '@Daily'\n")
	var line commandLine
	_, err := newParser(&line, kong.Writers(io.Discard, io.Discard)).Parse([]string{
		"serve", "--config", config, "--listen", "OFF", "--feeds", "NVD,GitHub", "--token", "OFF", "--data", t.TempDir(),
	})
	if err != nil {
		t.Fatal(err)
	}
	serve := line.Serve
	got := slices.Concat([]string{line.LogFormat, serve.Tracer.Ranker, serve.Listen, serve.Token}, serve.Role, serve.Feeds.Feeds)
	if want := "json paper off OFF web nvd github"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if _, err := serve.config(); err != nil {
		t.Error(err)
	}
}
