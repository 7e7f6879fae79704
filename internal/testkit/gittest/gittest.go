// Package gittest builds real repositories for tests, with the git program.
// The same calls give the same hashes on every machine.
package gittest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Files maps slash-separated paths to their content.
type Files map[string]string

// Repo is a work tree whose first branch is main. Its methods fail the test on error.
type Repo struct {
	// Dir is the work tree.
	Dir string
	// Now dates the next commit, and then advances by an hour. It starts at 2020-01-01.
	Now time.Time

	t testing.TB
}

// New creates an empty repository in a temporary folder.
func New(t testing.TB) *Repo { return NewAt(t, t.TempDir()) }

// NewAt creates an empty repository in dir.
func NewAt(t testing.TB, dir string) *Repo {
	t.Helper()
	r := &Repo{Dir: dir, Now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), t: t}
	r.check(os.MkdirAll(dir, 0o755))
	r.Git("init", "--quiet", "--initial-branch=main", "--template=")
	return r
}

// Git runs a git command, and returns its output less surrounding white space.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with text on standard input.
func (r *Repo) Pipe(input string, args ...string) string {
	r.t.Helper()
	date := fmt.Sprintf("@%d +0000", r.Now.Unix())
	var stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsync=none"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Dir, strings.NewReader(input), &stderr
	for _, v := range os.Environ() {
		if !strings.HasPrefix(v, "GIT_") { // under a hook, GIT_DIR names the developer's own repository
			cmd.Env = append(cmd.Env, v)
		}
	}
	cmd.Env = append(cmd.Env,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_AUTHOR_DATE="+date,
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com", "GIT_COMMITTER_DATE="+date)
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes files, commits every change in the work tree, and returns the hash.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, filepath.FromSlash(name))
		r.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.check(os.WriteFile(path, []byte(content), 0o644))
	}
	r.Git("add", "--all")
	r.Pipe(message, "commit", "--quiet", "--allow-empty", "--allow-empty-message", "--file=-")
	return r.committed()
}

// Branch creates a branch at a revision such as "HEAD", and checks it out.
func (r *Repo) Branch(name, at string) {
	r.t.Helper()
	r.Git("checkout", "--quiet", "-b", name, at)
}

// Checkout switches to a branch.
func (r *Repo) Checkout(branch string) {
	r.t.Helper()
	r.Git("checkout", "--quiet", branch)
}

// Tag puts an annotated tag on HEAD.
func (r *Repo) Tag(name string) {
	r.t.Helper()
	r.Git("tag", "--annotate", "--message", name, name)
}

// Merge merges a branch into the current one, and returns the merge commit.
func (r *Repo) Merge(branch, message string) string {
	r.t.Helper()
	r.Git("merge", "--quiet", "--no-ff", "--message", message, branch)
	return r.committed()
}

// CherryPick copies a commit to the current branch; flags may hold "-x".
func (r *Repo) CherryPick(commit string, flags ...string) string {
	r.t.Helper()
	r.Git(append(append([]string{"cherry-pick"}, flags...), commit)...)
	return r.committed()
}

// Handler serves the repository over git's smart HTTP protocol, under any path.
func (r *Repo) Handler() http.Handler {
	r.t.Helper()
	git, err := exec.LookPath("git")
	r.check(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1",
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		for _, route := range []string{"/info/refs", "/git-upload-pack"} {
			if strings.HasSuffix(req.URL.Path, route) {
				req = req.Clone(req.Context())
				req.URL.Path = "/.git" + route
				req.TransferEncoding = nil // cgi refuses chunked requests, but git reads to the end
				backend.ServeHTTP(w, req)
				return
			}
		}
		http.NotFound(w, req)
	})
}

func (r *Repo) committed() string {
	r.t.Helper()
	r.Now = r.Now.Add(time.Hour)
	return r.Git("rev-parse", "HEAD")
}

func (r *Repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
