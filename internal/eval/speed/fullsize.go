//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
)

const (
	// maxSample is how many distinct records are used. The rest are repeats.
	maxSample = 30_000
	tick      = 2 * time.Second
	lateFixes = 3
)

// fullSize is a daemon that is given a whole CVE list.
type fullSize struct {
	*bench
	*served
	feeds *feedtest.Feeds
	// forge stands for every host. It has only the projects of lateFix.
	data, forge string
	flags       []string
	projects    int
}

// fullSize measures a daemon that holds that many real records. It can reach none
// of their repositories, so no ranking is in the figures.
func (b *bench) fullSize(repository string, size int) {
	f := &fullSize{bench: b, feeds: &feedtest.Feeds{}, data: b.folder(), forge: b.folder()}
	mock := httptest.NewServer(f.feeds)
	defer mock.Close()
	offline := []string{"--mirror", "https://=" + f.forge + "/", "--mirror", "http://=" + f.forge + "/", "--packages-url", "off"}
	f.flags = append([]string{"--feeds", "mitre", "--mitre-url", mock.URL + feedtest.MITRE}, offline...)

	sample := readRecords(repository, min(size, maxSample))
	without, with := b.splitByRepository(sample, offline)
	located := size * len(with) / len(sample)

	f.start("--schedule", "@every 10m")
	f.backfill(without, 0, size-located)
	f.backfill(with, size-located, located)
	row("Results", fmt.Sprint(f.counts()), "")
	f.lists()
	row("Memory with the queue open, straight after the backfill", f.memory(), "")
	waited := f.awaitQuiet()
	f.lists()
	row("The same once the sweep is over", f.memory(), fmt.Sprintf("after %.0f s", waited.Seconds()))
	f.stop()

	f.start("--schedule", "@every 10m", "--role", "web,index,rank")
	row("Start", fmt.Sprintf("%.2f s, %.2f s of CPU", f.startup.Seconds(), f.cpu().Seconds()), "")
	row("First list after a restart", f.cost(1, f.counted), "")
	f.submit(b.writeZip(without, size, 1000))
	f.awaitIdle()
	row("First list after 1,000 new results", f.cost(1, f.counted), "")
	f.lists()
	row("Memory with the queue open, after a restart", f.memory(), "")
	f.stop()

	f.idleTick()
	f.lateFixes(b.writeZip(sample, size+1000, min(size, maxSample)))
	row("Data folder", fmt.Sprintf("%.0f MB", megabytes(f.data, "")), "")
}

func (f *fullSize) start(flags ...string) { f.served = f.serve(f.data, append(flags, f.flags...)...) }

func (f *fullSize) counted() { f.counts() }

func (f *fullSize) submitCommand(file string) *exec.Cmd {
	return exec.Command(f.binary, "submit", "--quiet", "--nats", f.nats, file)
}

// submit describes what the command took. Its peak is read while it runs, since
// the kernel's own figure would start from this process's size.
func (f *fullSize) submit(file string) string {
	cmd := f.submitCommand(file)
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	peak := 0
	for now := 1; now > 0; time.Sleep(100 * time.Millisecond) {
		now = memory(cmd.Process.Pid, "VmHWM")
		peak = max(peak, now)
	}
	check(cmd.Wait())
	return fmt.Sprintf("%.1f s of CPU, %d MB at the peak", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak)
}

func (f *fullSize) backfill(records []cveRecord, first, count int) {
	file := f.writeZip(records, first, count)
	kind := "no repository"
	if first > 0 {
		kind = "a repository that is missing"
	}
	cpu := f.cpu()
	submitted := f.submit(file)
	f.awaitIdle()
	each := (f.cpu() - cpu).Seconds() * 1000 / float64(count)
	row(fmt.Sprintf("`submit` of a zip of %d records", count), submitted, "")
	row("Daemon CPU per record with "+kind, fmt.Sprintf("%.2f ms", each), "")
	check(os.Remove(file))
}

func (f *fullSize) lists() {
	const runs = 20
	for _, path := range []string{
		"/v1/results",
		"/v1/results?sort=published&status=no_repository&limit=50",
		"/v1/results?q=sql+injection+in+the",
		"/v1/results?q=34115fb3c83f",
		"/v1/results?repository=torvalds/linux",
		"/?sort=need",
	} {
		row("`GET "+path+"`", f.cost(runs, func() {
			if f.get(path) == nil {
				panic(path + " failed")
			}
		}), "")
	}
}

// idleTick measures the daemon once every advisory has ceased to be followed.
func (f *fullSize) idleTick() {
	const ticks = 10
	f.start("--schedule", fmt.Sprint("@every ", tick), "--follow-for", "1s")
	time.Sleep(2 * tick)
	f.awaitIdle()
	f.awaitQuiet()
	cpu := f.cpu()
	time.Sleep(ticks * tick)
	row("An idle tick, with the health checks of "+tick.String(), fmt.Sprint((f.cpu()-cpu)/ticks, " of CPU"), "")
	f.stop()
}

// lateFixes compares the wait for a late fix with and without a backfill under way.
func (f *fullSize) lateFixes(backfill string) {
	f.start("--schedule", fmt.Sprint("@every ", tick))
	defer f.stop()
	describe := func() string {
		return fmt.Sprintf("%.1f s", median(lateFixes, func() usage { return usage{wall: f.lateFix()} }).wall.Seconds())
	}
	row("A late fix, polled every "+tick.String(), describe(), "")
	submit := f.submitCommand(backfill)
	check(submit.Start())
	for f.metric("patchtrace_backlog") < 1000 {
		time.Sleep(100 * time.Millisecond)
	}
	during := describe()
	row("The same during a backfill", during, fmt.Sprint(f.metric("patchtrace_backlog"), " jobs still waited"))
	_, _ = submit.Process.Kill(), submit.Wait()
}

// lateFix announces a flaw in a new project, pushes the fix once it is answered, and waits for that to show.
func (f *fullSize) lateFix() time.Duration {
	f.projects++
	id := fmt.Sprintf("CVE-%d-%d", time.Now().Year(), 9_000_000+f.projects)
	name := fmt.Sprint("github.com/example/unpack", f.projects)
	project := filepath.Join(f.forge, name)
	check(os.MkdirAll(project, 0o700))
	git(project, "init", "--quiet")
	commit := func(message string) string {
		check(os.WriteFile(filepath.Join(project, "extract.go"), []byte("// "+message), 0o600))
		git(project, "add", ".")
		git(project, "commit", "--quiet", "--message", message)
		return git(project, "rev-parse", "HEAD")
	}
	await := func(hash string) {
		for !bytes.Contains(f.get("/v1/results/"+id), []byte(hash)) {
			time.Sleep(50 * time.Millisecond)
		}
	}
	first := commit("Extract entries")
	f.feeds.Put(feedtest.MITRE, feedtest.Record{ID: id, Repository: "https://" + name, Description: "Path traversal in extract.go."})
	await(first)
	fix := commit("Prevent path traversal, " + id)
	began := time.Now()
	await(fix)
	return time.Since(began)
}
