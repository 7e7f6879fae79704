package clones

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// demandingMultiAck refuses a download as Azure DevOps does.
func demandingMultiAck(backend http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one is refused
		if r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "TF401041: Clients must support multi-ack.", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	})
}

func TestAServerThatDemandsMultiAck(t *testing.T) {
	repo := newRepo(t)
	repo.Commit("Large", gittest.Files{"large": noise(1, 200<<10)})
	for i := range 3 { // the server acknowledges each tip
		repo.Tag(fmt.Sprint("v", i))
		repo.Commit("More", gittest.Files{"a.txt": fmt.Sprint(i)})
	}
	f := newForge(t, demandingMultiAck(repo.Handler()))
	s := f.open(t, t.TempDir(), Options{})
	url := f.URL + "/org/project/_git/lib"
	wantSame(t, get(t, s, url), repo)

	repo.Commit("Later", gittest.Files{"a.txt": "later"})
	c := get(t, s, url)
	wantSame(t, c, repo)
	if size := diskUsage(c.Git); size > 300<<10 {
		t.Errorf("the clone has %d bytes: the large file came twice", size)
	}
}

func TestADumbServerIsRefusedWithTheWayRoundIt(t *testing.T) {
	repo := newRepo(t)
	repo.Git("update-server-info")
	f := newForge(t, http.StripPrefix("/r.git", http.FileServer(http.Dir(filepath.Join(repo.Dir, ".git")))))
	err := getError(t, f.open(t, t.TempDir(), Options{}), f.URL+"/r.git", false)
	if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "dumb HTTP") || !strings.Contains(err.Error(), "--mirror") {
		t.Error(err)
	}
}

// Savannah sends clones to another of its hosts.
func TestRedirectToAnotherAllowedHost(t *testing.T) {
	repo := newRepo(t)
	back := newForge(t, repo.Handler())
	front := newForge(t, redirectTo(back.URL))
	s := front.open(t, t.TempDir(), Options{AllowedHosts: []string{back.host()}})
	url := front.URL + "/git/grub.git"
	c := get(t, s, url)
	wantSame(t, c, repo)
	if c.URL != url || front.requests.Load() != 1 {
		t.Errorf("the clone is of %s, after %d requests to the front", c.URL, front.requests.Load())
	}

	defaults := Options{}.withDefaults()
	for _, host := range []string{"https.git.savannah.gnu.org", "https.git.savannah.nongnu.org", "code.ffmpeg.org", "dev.azure.com"} {
		if !defaults.allows(host) {
			t.Errorf("%s is not allowed by default", host)
		}
	}
}
