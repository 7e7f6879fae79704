package main

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

func deployed(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../deploy/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheExampleConfigIsValidWithEveryLineOn(t *testing.T) {
	text := regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(deployed(t, "patchtrace.yaml"), "$1")
	parsed, err := parse([]string{"serve", "--config", writeFile(t, "config.yaml", text), "--data", t.TempDir()}, newConsole(nil, io.Discard, io.Discard))
	if err != nil {
		t.Fatal(err)
	}
	if config, err := parsed.Selected().Target.Addr().Interface().(*serveCommand).config(); err != nil || config.Replicas != 3 {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestDeployedVariablesAreSettings(t *testing.T) {
	var known []string
	for _, name := range flagNames(newParser(&commandLine{}).Model) {
		known = append(known, variable(name))
	}
	for _, name := range regexp.MustCompile(`PATCHTRACE_\w+`).FindAllString(deployed(t, "compose.yaml")+deployed(t, "Dockerfile")+deployed(t, "gpu.env"), -1) {
		if !slices.Contains(known, name) {
			t.Errorf("%s is no setting", name)
		}
	}
	if o, err := server.ProcessConfigFile("../../deploy/nats.conf"); err != nil || !o.JetStream || !o.SyncAlways {
		t.Errorf("nats.conf: %v", err)
	}
}

func TestAlertsReadMetricsThatExist(t *testing.T) {
	w := newWorld(t)
	s := w.serve(w.chat("slack"))
	for _, m := range regexp.MustCompile(`(patchtrace_\w+)(?:\{(.*?)\})?`).FindAllStringSubmatch(deployed(t, "alerts.yaml"), -1) {
		natstest.Eventually(t, m[0], func() bool {
			_, exported := s.request("GET", "/metrics", "")
			return slices.ContainsFunc(strings.Split(exported, "\n"), func(line string) bool { return strings.HasPrefix(line, m[1]) && strings.Contains(line, m[2]) })
		})
	}
}
