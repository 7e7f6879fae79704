package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

const forge = "https://github.com/"

// world is all that patchtrace may reach in a test: mock feeds, a mock chat
// service, and a folder that stands for every forge.
type world struct {
	*feedtest.Feeds
	t                 *testing.T
	url, data, mirror string

	mu       sync.Mutex
	messages []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{Feeds: &feedtest.Feeds{}, t: t, data: t.TempDir(), mirror: t.TempDir()}
	mux := http.NewServeMux()
	mux.Handle("/", w.Feeds)
	mux.HandleFunc("POST /chat/", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a test would miss what it looks for
		w.mu.Lock()
		defer w.mu.Unlock()
		w.messages = append(w.messages, string(body))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *world) flags() []string {
	return []string{
		"--data", w.data, "--mirror", forge + "=" + w.mirror + "/", "--allow-host", "github.com",
		"--mitre-url", w.url + feedtest.MITRE, "--nvd-url", w.url + feedtest.NVD, "--github-url", w.url + feedtest.GitHub,
	}
}

// launch starts a daemon. Later flags replace earlier ones.
func (w *world) launch(flags ...string) *process {
	w.t.Helper()
	return start(w.t, "patchtrace", slices.Concat([]string{"serve"}, w.flags(), []string{
		"--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0", "--schedule", "@every 1s", "--retry-delay", "50ms", "--lease-ttl", "4s",
	}, flags)...)
}

func (w *world) serve(flags ...string) served {
	w.t.Helper()
	return w.launch(flags...).ready()
}

func (w *world) chat(kind string) string { return "--chat=" + kind + "=" + w.url + "/chat/s3cret-hook" }

// told returns the chat messages that hold a text.
func (w *world) told(text string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.messages), func(m string) bool { return !strings.Contains(m, text) })
}

func (w *world) awaitMessage(text string) string {
	w.t.Helper()
	natstest.Eventually(w.t, "a chat message with "+text, func() bool { return len(w.told(text)) > 0 })
	return w.told(text)[0]
}

// outcome is how a command ended.
type outcome struct {
	code           int
	stdout, stderr string
}

func command(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (w *world) trace(stdin string, args ...string) outcome {
	w.t.Helper()
	return command(w.t, stdin, slices.Concat([]string{"trace", "--format", "json"}, w.flags(), args)...)
}

func (o outcome) results(t *testing.T) (results []result.Result) {
	t.Helper()
	for line := range strings.Lines(o.stdout) {
		var r result.Result
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		results = append(results, r)
	}
	return results
}

func (o outcome) only(t *testing.T) result.Result {
	t.Helper()
	results := o.results(t)
	if o.code != exitDone || len(results) != 1 {
		t.Fatalf("exit %d with %d results: %s", o.code, len(results), o.stderr)
	}
	return results[0]
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	name = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// project is a made-up archiver, released as 1.0.0 with a path traversal.
type project struct {
	*gittest.Repo
	url string
}

const extractor = "package archive\n\nfunc extractEntry(dir, name string) error {\n%s\treturn writeFile(join(dir, name))\n}\n"

func (w *world) project(name string, commits int) project {
	p := project{gittest.NewAt(w.t, filepath.Join(w.mirror, "example", name)), forge + "example/" + name}
	p.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	drafts := []gittest.Draft{{Message: "Start " + name, Files: gittest.Files{"archive/extract.go": fmt.Sprintf(extractor, "")}}}
	parts := []string{"menu", "theme", "toolbar", "printing", "icons", "sorting", "help"}
	for i := range commits {
		part := parts[i%len(parts)]
		drafts = append(drafts, gittest.Draft{
			Message: fmt.Sprintf("%s the %s, step %d", []string{"Tidy", "Restyle", "Speed up"}[i%3], part, i),
			Files:   gittest.Files{"ui/" + part + ".go": fmt.Sprintf("package ui\n\nconst %sWidth = %d\n", part, i)},
		})
	}
	p.Import("main", drafts...)
	p.Git("reset", "--quiet", "--hard")
	p.Tag("v1.0.0")
	return p
}

// flaw is an advisory of the traversal. Its dates lie at the history's end.
func (p project) flaw(id string) feedtest.Record {
	return feedtest.Record{
		ID: id, Repository: p.url, Fixed: "1.0.1", Published: p.Now.Add(48 * time.Hour),
		Description: "Path traversal in extractEntry in archive/extract.go before 1.0.1 allows attackers to overwrite files through a crafted entry name.",
	}
}

func (p project) fix(id string) string {
	return p.Commit("Prevent path traversal in extractEntry\n\nReject an entry name that leaves the folder. Fixes "+id+".", gittest.Files{
		"archive/extract.go":      fmt.Sprintf(extractor, "\tif !isLocal(name) {\n\t\treturn errTraversal\n\t}\n"),
		"archive/extract_test.go": "package archive\n\nfunc TestPathTraversal() { mustFail(extractEntry(\"out\", \"../evil\")) }\n",
	})
}

func (p project) release(version string) {
	p.Commit("Release "+version, gittest.Files{"VERSION": version})
	p.Tag("v" + version)
}

// fixed is a project whose flaw has a released fix.
func (w *world) fixed(name, id string, commits int) (p project, fix string) {
	p = w.project(name, commits)
	fix = p.fix(id)
	p.release("1.0.1")
	return p, fix
}

func leads(commit string) func(result.Result) bool {
	return func(r result.Result) bool { return len(r.Candidates) > 0 && r.Candidates[0].Commit == commit }
}
