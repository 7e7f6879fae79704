package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/patchtrace/patchtrace/internal/output/web"
)

// drainTime is how long requests under way may take once the daemon is closing.
const drainTime = 5 * time.Second

func (d *Daemon) openHTTP(context.Context) error {
	c := d.config
	if c.Listen == Off {
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if why := d.whyUnready(); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	started, gauges := time.Now(), d.metrics.Handler()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		d.measure(r.Context(), started)
		gauges.ServeHTTP(w, r)
	})
	if c.has(RoleWeb) {
		page, err := web.New(d.newBackend(), web.Options{Listen: c.Listen, Token: c.Token, Hosts: c.hosts(), Logger: d.log})
		if err != nil {
			return err
		}
		mux.Handle("/", page)
	}

	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("serve HTTP (see --listen): %w", err)
	}
	d.addr = listener.Addr().String()
	d.closers = append(d.closers, func() error {
		_ = listener.Close() // the server has closed it, unless the start failed
		return nil
	})
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
	}
	d.jobs = append(d.jobs, func(context.Context) {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.fail(fmt.Errorf("serve HTTP: %w", err))
		}
	}, func(ctx context.Context) {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // cuts off the slow ones
		}
	})
	return nil
}
