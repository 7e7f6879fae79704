//go:build linux

package main

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// copyOf returns a bare repository that borrows the objects of the one measured, and may be written to.
func (b *bench) copyOf() string {
	dir := b.folder()
	git(dir, "clone", "--quiet", "--bare", "--shared", b.path(b.repo), ".")
	return dir
}

func (b *bench) index() {
	repo, data := b.copyOf(), b.folder()
	g := measure(gitCommand(repo, "log", "-p", "--branches", "--tags")).wall
	row("G: `git log -p` of "+git(repo, "rev-list", "--count", "--branches", "--tags")+" commits", fmt.Sprintf("%.3g s", g.Seconds()), "")
	share := func(d time.Duration) string { return fmt.Sprintf("G/%.0f", float64(g)/float64(d)) }

	cold := measure(b.patchtrace(data, "index", repo))
	row("Cold `index`", cold.String(), fmt.Sprintf("%.2f G", float64(cold.wall)/float64(g)))
	size, pack := megabytes(data, ""), megabytes(b.path(b.repo), ".pack")
	row("On disk", fmt.Sprintf("%.0f MB", size), fmt.Sprintf("%.2f times the pack", size/pack))

	own := slices.DeleteFunc(slices.Clone(b.cases), func(c testCase) bool { return c.Repo != b.repo })
	trace := func(file string) usage {
		return measure(b.patchtrace(data, "trace", "--repo", repo, "--format", "json", file))
	}
	all := b.write(own)
	batch := median(3, func() usage { return trace(all) })
	each := batch.wall / time.Duration(len(own))
	row(fmt.Sprintf("A warm query, of %d in one `trace`", len(own)), fmt.Sprintf("%.1f ms", each.Seconds()*1000), share(each))
	next := 0
	one := median(9, func() usage {
		next++
		return trace(b.write(own[next*len(own)/10:][:1]))
	})
	row("One warm `trace`", one.String(), share(one.wall))

	// The new commits undo, one by one, the default branch's last ones.
	older := strings.Fields(git(repo, "rev-list", "--first-parent", "--max-count=51", "HEAD"))[1:]
	update := median(5, func() usage {
		for _, commit := range older[:10] {
			git(repo, "update-ref", "HEAD", git(repo, "commit-tree", "-p", "HEAD", "-m", "Go back to "+commit, commit+"^{tree}"))
		}
		older = older[10:]
		return measure(b.patchtrace(data, "index", repo))
	})
	row("`index` after 10 new commits", update.String(), share(update.wall))
}

// growth indexes the first tenth of the history, and the whole on two cores and on one.
func (b *bench) growth() {
	whole, early := b.copyOf(), b.copyOf()
	hashes := strings.Fields(git(whole, "rev-list", "--first-parent", "--reverse", "HEAD"))
	total := must(strconv.Atoi(git(whole, "rev-list", "--count", "--branches", "--tags")))
	tip := hashes[min(total/10, len(hashes)-1)]
	check(os.Remove(filepath.Join(early, "packed-refs")))
	git(early, "update-ref", "HEAD", tip)

	var both usage
	for _, repo := range []string{early, whole} {
		n := must(strconv.ParseFloat(git(repo, "rev-list", "--count", "--branches", "--tags"), 64))
		both = measure(b.patchtrace(b.folder(), "index", repo))
		row(fmt.Sprintf("Cold `index` of %.0f commits", n), both.String(), fmt.Sprintf("%.2f ms and %.1f KB a commit", both.wall.Seconds()*1000/n, both.peakMB*1000/n))
	}
	one := measure(exec.Command("taskset", append([]string{"--cpu-list", "0"}, b.patchtrace(b.folder(), "index", whole).Args...)...))
	row("The same on one core", one.String(), fmt.Sprintf("%.2f times as long", float64(one.wall)/float64(both.wall)))
}

func (b *bench) clone() {
	repo := b.copyOf()
	server := httptest.NewServer(&cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(repo), "GIT_HTTP_EXPORT_ALL=1"},
	})
	defer server.Close()
	for _, path := range []string{os.Getenv("PATH"), ""} {
		cmd := b.patchtrace(b.folder(), "index", server.URL+"/"+filepath.Base(repo))
		cmd.Env = append(os.Environ(), "PATH="+path)
		row("Clone over HTTP and `index`, "+map[bool]string{true: "with", false: "without"}[path != ""]+" git installed", measure(cmd).String(), "")
	}
}
