//go:build linux

// Speed measures a patchtrace binary against git, and prints the tables of
// docs/performance.md. It needs Linux and git, and a machine that is otherwise idle.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is one run. Its methods panic on failure, which main reports.
type bench struct {
	binary, repos, repo, work string
	flags                     []string
	cases                     []testCase
	advisories                int
}

func main() {
	var b bench
	flag.StringVar(&b.binary, "binary", "./patchtrace", "the binary to measure")
	flag.StringVar(&b.repos, "repos", "", "where clones lie, with {owner} and {name}")
	flag.StringVar(&b.repo, "repo", "", "the repository to measure on, as owner/name")
	flag.IntVar(&b.advisories, "advisories", 1000, "how many the daemon is given")
	cases := flag.String("cases", "", "a file of cases, as `patchtrace eval` reads")
	parts := flag.String("parts", "index,growth,clone,daemon", "what to measure")
	fleetData := flag.String("fleet-data", "", "a data folder for the daemon's repositories, to keep between runs")
	records := flag.String("records", "", "for the part full-size: a git repository of CVE JSON 5 files")
	size := flag.Int("size", 30_000, "for the part full-size: how many records the daemon is given")
	flag.Parse()
	b.flags = flag.Args() // such as --elasticsearch URL
	defer func() {
		if err := errors.Join(os.RemoveAll(b.work), asError(recover())); err != nil {
			log.Fatal(err)
		}
	}()
	b.work = must(os.MkdirTemp("", "patchtrace-speed"))
	if *parts != "full-size" {
		b.cases = readCases(*cases)
	}
	fmt.Println("| Work | Measured | Ratio |\n|---|---|---|")
	for part := range strings.SplitSeq(*parts, ",") {
		switch part {
		case "index":
			b.index()
		case "growth":
			b.growth()
		case "clone":
			b.clone()
		case "daemon":
			b.daemon(*fleetData)
		case "full-size":
			b.fullSize(*records, *size)
		default:
			panic("no such part: " + part)
		}
	}
}

func asError(cause any) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%v", cause)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(work, measured, ratio string) { fmt.Printf("| %s | %s | %s |\n", work, measured, ratio) }

// usage is what a command took. Its peak is that of its largest process, mapped files included.
type usage struct {
	wall   time.Duration
	peakMB float64
}

func (u usage) String() string {
	return fmt.Sprintf("%.3g s, %.0f MB", u.wall.Seconds(), u.peakMB)
}

func measure(cmd *exec.Cmd) usage {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		panic(fmt.Errorf("%v: %w: %.1000s", cmd, err, &stderr))
	}
	return usage{time.Since(began), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6}
}

func median(runs int, run func() usage) usage {
	all := make([]usage, runs)
	for i := range all {
		all[i] = run()
	}
	slices.SortFunc(all, func(a, b usage) int { return int(a.wall - b.wall) })
	return all[runs/2]
}

func (b *bench) patchtrace(data string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.binary, slices.Concat(args, []string{"--quiet", "--data", data}, b.flags)...)
	// Only the mirrored repositories are read, whatever the catalog suggests.
	cmd.Env = append(os.Environ(), "PATCHTRACE_PACKAGES_URL=off", "PATCHTRACE_ALLOW_HOST=nowhere.invalid")
	return cmd
}

func (b *bench) folder() string { return must(os.MkdirTemp(b.work, "")) }

func (b *bench) path(repo string) string {
	owner, name, _ := strings.Cut(repo, "/")
	return strings.NewReplacer("{owner}", owner, "{name}", name).Replace(b.repos)
}

func gitCommand(dir string, args ...string) *exec.Cmd {
	return exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Speed", "-c", "user.email=speed@example.org"}, args...)...)
}

func git(dir string, args ...string) string {
	return strings.TrimSpace(string(must(gitCommand(dir, args...).Output())))
}

// megabytes sums the files under a folder whose names end so.
func megabytes(dir, suffix string) (sum float64) {
	check(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, suffix) {
			sum += float64(must(entry.Info()).Size()) / 1e6
		}
		return err
	}))
	return sum
}
