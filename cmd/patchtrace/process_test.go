package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

// actAs makes the test binary act as another program, so that tests can kill a real process.
const actAs = "TEST_ACT_AS"

func TestMain(m *testing.M) {
	switch os.Getenv(actAs) {
	case "patchtrace":
		main()
	case "nats-server":
		options, err := server.ProcessConfigFile(os.Args[1])
		if err != nil {
			panic(err)
		}
		s := server.New(options)
		s.Start()
		s.WaitForShutdown()
	default:
		keepOffTheNetwork()
		os.Exit(m.Run())
	}
}

// keepOffTheNetwork changes the defaults by which a record could lead a command to a real
// host: the package look-up, and the forges on which the catalog finds repositories.
func keepOffTheNetwork() {
	err := errors.Join(os.Setenv("PATCHTRACE_PACKAGES_URL", "off"), os.Setenv("PATCHTRACE_ALLOW_HOST", "nowhere.invalid"))
	if err != nil {
		panic(err)
	}
}

// process is a running program, and what it has written.
type process struct {
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func start(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(os.Args[0], args...), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(os.Environ(), actAs+"="+program), p, p
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // tests read the exit code
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.log(), "DATA RACE") || strings.Contains(p.log(), "panic:") {
			t.Errorf("%s crashed or raced", program)
		}
		if t.Failed() {
			t.Logf("%s wrote:\n%.8000s", program, p.log())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

// stop asks for a graceful end, and expects one.
func (p *process) stop() {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	if <-p.ended; p.cmd.ProcessState.ExitCode() != exitDone {
		p.t.Fatalf("after SIGTERM: %v", p.cmd.ProcessState)
	}
}

// await waits for a pattern in the output, and returns its groups.
func (p *process) await(pattern string) (groups []string) {
	p.t.Helper()
	natstest.Eventually(p.t, "the output to hold "+pattern, func() bool {
		select {
		case <-p.ended:
			if !regexp.MustCompile(pattern).MatchString(p.log()) {
				p.t.Fatalf("it ended without writing %s", pattern)
			}
		default:
		}
		groups = regexp.MustCompile(pattern).FindStringSubmatch(p.log())
		return groups != nil
	})
	return groups
}

// served is a daemon that is up.
type served struct {
	*process
	nats, http string
}

func (p *process) ready() served {
	p.t.Helper()
	m := p.await(`msg=serving .* nats=(\S+) .* http=(\S+)`)
	return served{p, m[1], m[2]}
}

func (s served) request(method, path, body string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.http+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, string(reply)
}

// result waits for an advisory's result to be as wanted.
func (s served) result(id, what string, wanted func(result.Result) bool) (r result.Result) {
	s.t.Helper()
	natstest.Eventually(s.t, id+" to be "+what, func() bool {
		code, body := s.request(http.MethodGet, "/v1/results/"+id, "")
		r = result.Result{}
		return code == http.StatusOK && json.Unmarshal([]byte(body), &r) == nil && wanted(r)
	})
	return r
}

func (s served) status(id string, status result.Status) result.Result {
	s.t.Helper()
	return s.result(id, string(status), func(r result.Result) bool { return r.Status == status })
}

// metric returns the value of a series, or "".
func (s served) metric(series string) string {
	s.t.Helper()
	_, body := s.request(http.MethodGet, "/metrics", "")
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// idle waits until no record or ranking is queued.
func (s served) idle() {
	s.t.Helper()
	natstest.Eventually(s.t, "the queues to empty", func() bool {
		for _, queue := range []string{"merge", "index", "rank", "notify"} {
			if s.metric(`patchtrace_backlog{queue="`+queue+`"}`) != "0" {
				return false
			}
		}
		return true
	})
}
