package daemon

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// maxStore lifts the server's own limit, which it would set once, from the
	// disk's free space at the start.
	maxStore = 1 << 50
	// spareRoom must be free before a server that ran out of disk is started again.
	spareRoom = 1 << 20
)

// embedded is the NATS server that runs in the daemon's process.
type embedded struct {
	options server.Options
	log     *slog.Logger
	current atomic.Pointer[server.Server]
}

func storeDir(c Config) string { return filepath.Join(c.Tracer.Data, "nats") }

func startEmbedded(c Config) (*embedded, error) {
	e := &embedded{log: c.Logger, options: server.Options{
		ServerName: "patchtrace", NoSigs: true, DontListen: c.NATSListen == Off,
		Authorization: c.NATS.Token, Username: c.NATS.User, Password: c.NATS.Password,
		JetStream: true, StoreDir: storeDir(c), JetStreamMaxStore: maxStore, JetStreamMaxMemory: -1,
		// By default a write is acknowledged up to two minutes before it is on disk.
		SyncAlways: true,
	}}
	if c.NATSListen != Off {
		address, err := net.ResolveTCPAddr("tcp", c.NATSListen)
		if err != nil {
			return nil, fmt.Errorf("NATS listen address: %w", err)
		}
		if address.IP != nil {
			e.options.Host = address.IP.String()
		}
		if e.options.Port = address.Port; address.Port == 0 {
			e.options.Port = server.RANDOM_PORT
		}
	}
	return e, e.start()
}

func (e *embedded) start() error {
	s, err := server.NewServer(e.options.Clone())
	if err != nil {
		return fmt.Errorf("start the embedded NATS server: %w", err)
	}
	log := &serverLog{log: e.log.With("part", "nats")}
	s.SetLogger(log, false, false)
	s.Start()
	for log.failure() == nil && !s.ReadyForConnections(100*time.Millisecond) {
		if !s.Running() {
			log.Fatalf("it stopped")
		}
	}
	if err := log.failure(); err != nil {
		s.Shutdown()
		s.WaitForShutdown()
		return fmt.Errorf("start the embedded NATS server (see --nats-listen and --nats): %w", err)
	}
	if address, ok := s.Addr().(*net.TCPAddr); ok {
		e.options.Port = address.Port // for a restart
	}
	e.current.Store(s)
	return nil
}

// InProcessConn lets clients reach whichever server is running.
func (e *embedded) InProcessConn() (net.Conn, error) { return e.current.Load().InProcessConn() }

// url is empty if the server opens no port.
func (e *embedded) url() string {
	if e.options.DontListen {
		return ""
	}
	host := e.options.Host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "nats://" + net.JoinHostPort(host, strconv.Itoa(e.options.Port))
}

// broken reports whether JetStream has stopped, or a stream has met a write
// error. Neither mends by itself.
func (e *embedded) broken() bool {
	s := e.current.Load()
	return !s.Running() || !s.JetStreamEnabled() || s.Healthz(nil).Error != ""
}

// restart replaces a broken server, once the disk takes writes.
func (e *embedded) restart() error {
	probe := filepath.Join(e.options.StoreDir, "room")
	err := os.WriteFile(probe, make([]byte, spareRoom), 0o600)
	_ = os.Remove(probe) // the next probe overwrites it
	if err != nil {
		return fmt.Errorf("the data folder takes no writes: %w", err)
	}
	e.stop()
	return e.start()
}

func (e *embedded) stop() {
	s := e.current.Load()
	s.Shutdown()
	s.WaitForShutdown()
}

// serverLog passes the server's warnings on, and keeps its fatal error, for
// which the server's own logger would exit.
type serverLog struct {
	log   *slog.Logger
	mu    sync.Mutex
	fatal error
	// said is when each kind of message was last passed on.
	said map[string]time.Time
}

func (l *serverLog) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fatal == nil {
		l.fatal = fmt.Errorf(format, v...)
	}
}

func (l *serverLog) Errorf(format string, v ...any) {
	if l.fresh(format) {
		l.log.Error("the NATS server reports an error", "error", fmt.Sprintf(format, v...))
	}
}

func (l *serverLog) Warnf(format string, v ...any) {
	if l.fresh(format) {
		l.log.Warn("the NATS server warns", "warning", fmt.Sprintf(format, v...))
	}
}

func (l *serverLog) fresh(format string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.said[format]) < time.Minute {
		return false
	}
	if l.said == nil || len(l.said) > 1000 {
		l.said = map[string]time.Time{}
	}
	l.said[format] = time.Now()
	return true
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
