//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// served is a running daemon.
type served struct {
	cmd        *exec.Cmd
	nats, http string
	// startup is how long it took to serve.
	startup time.Duration
}

func (b *bench) serve(data string, flags ...string) *served {
	args := append([]string{"serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}, flags...)
	s := &served{cmd: b.patchtrace(data, args...)}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	log := bufio.NewReader(must(s.cmd.StderrPipe()))
	began := time.Now()
	check(s.cmd.Start())
	serving := regexp.MustCompile(`msg=serving .* nats=(\S+) .* http=(\S+)`)
	for said := ""; s.nats == ""; {
		line, err := log.ReadString('\n')
		said += line
		if err != nil {
			panic("the daemon did not start: " + said)
		}
		if m := serving.FindStringSubmatch(line); m != nil {
			s.nats = m[1]
			s.http = m[2]
		}
	}
	s.startup = time.Since(began)
	go func() { _, _ = io.Copy(io.Discard, log) }() // ends with the daemon
	return s
}

func (s *served) stop() {
	check(s.cmd.Process.Signal(syscall.SIGTERM))
	check(s.cmd.Wait())
}

// get returns nil unless the status is 200.
func (s *served) get(path string) []byte {
	response := must(http.Get(s.http + path))
	defer func() { _ = response.Body.Close() }()
	body := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}

// metric sums the series whose names start so.
func (s *served) metric(prefix string) (sum int) {
	for line := range strings.Lines(string(s.get("/metrics"))) {
		if strings.HasPrefix(line, prefix) {
			fields := strings.Fields(line)
			sum += int(must(strconv.ParseFloat(fields[len(fields)-1], 64)))
		}
	}
	return sum
}

// awaitIdle returns once no queue has held a message for two looks in a row.
func (s *served) awaitIdle() {
	for empty := 0; empty < 2; empty++ {
		time.Sleep(time.Second)
		if s.metric("patchtrace_backlog") > 0 {
			empty = -1
		}
	}
}

// awaitQuiet returns once the daemon has all but rested for a while, or after five minutes, and says how long that took.
func (s *served) awaitQuiet() time.Duration {
	const while = 15 * time.Second
	began := time.Now()
	for {
		cpu := s.cpu()
		time.Sleep(while)
		if s.cpu()-cpu < while/20 || time.Since(began) > 5*time.Minute {
			return time.Since(began)
		}
	}
}

// counts returns how many results have each status.
func (s *served) counts() map[string]int {
	var page struct{ Counts map[string]int }
	check(json.Unmarshal(s.get("/v1/results?limit=1"), &page))
	return page.Counts
}

// cpu is the time that the daemon's threads have run.
func (s *served) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid))))
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	user, system := must(strconv.Atoi(fields[11])), must(strconv.Atoi(fields[12]))
	return time.Duration(user+system) * tick
}

// memory returns a figure of the process's status, such as VmRSS, in megabytes. It is 0 once the process has ended.
func memory(pid int, figure string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	kilobytes := regexp.MustCompile(figure + `:\s*(\d+)`).FindSubmatch(status)
	if kilobytes == nil {
		return 0
	}
	return max(1, must(strconv.Atoi(string(kilobytes[1])))*1024/1e6)
}

func (s *served) memory() string {
	pid := s.cmd.Process.Pid
	return fmt.Sprintf("%d MB resident, %d MB at the peak", memory(pid, "VmRSS"), memory(pid, "VmHWM"))
}

// cost runs fn that many times, and describes the mean wall time and the daemon's CPU time.
func (s *served) cost(runs int, fn func()) string {
	cpu := s.cpu()
	began := time.Now()
	for range runs {
		fn()
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(runs) }
	return fmt.Sprintf("%.1f ms, %.1f ms of CPU", each(time.Since(began)), each(s.cpu()-cpu))
}
