//go:build linux

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const fleetSize = 20

// fleet returns advisories over the file's first repositories, repeating their
// cases under new ids, and the flags by which those repositories are read.
func (b *bench) fleet() (cases []testCase, mirrors []string) {
	var own []testCase
	for _, c := range b.cases {
		mirror := "--mirror=https://github.com/" + c.Repo + "=" + b.path(c.Repo)
		if !slices.Contains(mirrors, mirror) && len(mirrors) < fleetSize {
			mirrors = append(mirrors, mirror)
		}
		if slices.Contains(mirrors, mirror) {
			own = append(own, c)
		}
	}
	for i := range b.advisories {
		c := own[i%len(own)]
		c.ID = fmt.Sprint(c.ID[:len("CVE-2000-")], 900_000+i)
		cases = append(cases, c)
	}
	return cases, mirrors
}

func (b *bench) daemon(data string) {
	cases, mirrors := b.fleet()
	data, file := cmp.Or(data, b.folder()), b.write(cases)
	trace := func() usage {
		return measure(b.patchtrace(data, append([]string{"trace", "--format", "json", file}, mirrors...)...))
	}
	trace() // indexes
	once := trace()
	row(fmt.Sprintf("`trace` of %d advisories over %d repositories", len(cases), len(mirrors)), once.String(), "")

	serve := b.patchtrace(data, append([]string{"serve", "--feeds", "none", "--listen", "off", "--nats-listen", "127.0.0.1:0"}, mirrors...)...)
	lines := bufio.NewScanner(must(serve.StderrPipe()))
	if _, err := os.Stat(filepath.Join(data, "nats")); err == nil {
		panic("a daemon has used " + data + ", and its results would be kept")
	}
	check(serve.Start())
	defer func() {
		_, _ = serve.Process.Kill(), serve.Wait()
		check(os.RemoveAll(filepath.Join(data, "nats")))
	}()
	var submit *exec.Cmd
	var began time.Time
	var sizes []string
	answered := map[string]bool{}
	for len(answered) < len(cases) && lines.Scan() {
		if m := regexp.MustCompile(`msg=serving .* nats=(\S+)`).FindStringSubmatch(lines.Text()); m != nil {
			submit, began = exec.Command(b.binary, "submit", "--nats", m[1], file), time.Now()
			check(submit.Start())
		} else if _, id, ok := strings.Cut(lines.Text(), `msg="published a result" id=`); ok && !answered[strings.Fields(id)[0]] {
			if answered[strings.Fields(id)[0]] = true; len(answered)%(len(cases)/5) == 0 {
				sizes = append(sizes, strconv.Itoa(memory(serve.Process.Pid, "RssAnon")))
			}
		}
	}
	if len(answered) < len(cases) {
		panic("the daemon ended early: " + lines.Text())
	}
	took := time.Since(began)
	check(submit.Wait())
	row("The daemon on the same", fmt.Sprintf("%.3g s", took.Seconds()), fmt.Sprintf("%.2f of that rate", float64(once.wall)/float64(took)))
	row("Its own memory after each fifth", strings.Join(sizes, ", ")+" MB", "")
}
