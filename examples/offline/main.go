// Offline runs the real daemon on a made-up history and feed, with no network,
// and prints the result that it receives as a NATS subscriber.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/result"
)

const repository = "https://github.com/example/wiki"

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "patchtrace-example")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := writeHistory(filepath.Join(dir, "wiki"), time.Now()); err != nil {
		return err
	}
	feed := &feedtest.Feeds{}
	server := httptest.NewServer(feed)
	defer server.Close()

	config := daemon.Config{
		Listen: daemon.Off, NATSListen: "127.0.0.1:0", Schedule: "@every 1s",
		MITRE: daemon.Feed{URL: server.URL + feedtest.MITRE}, NVD: daemon.Feed{Disabled: true}, GitHub: daemon.Feed{Disabled: true},
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	config.Tracer.Data, config.Tracer.Top = filepath.Join(dir, "data"), 3
	config.Tracer.Clones.Mirrors = []daemon.Mirror{{Prefix: repository, Replacement: filepath.Join(dir, "wiki")}}
	config.Tracer.Clones.AllowedHosts = []string{"nowhere.invalid"} // so that nothing else is cloned
	d, err := daemon.Start(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()

	conn, err := nats.Connect(d.NATSURL())
	if err != nil {
		return err
	}
	defer conn.Close()
	results, err := conn.SubscribeSync(result.AllResults)
	if err := errors.Join(err, conn.Flush()); err != nil {
		return err
	}
	feed.Put(feedtest.MITRE, feedtest.Record{
		ID: fmt.Sprintf("CVE-%d-999999", time.Now().Year()), Repository: repository,
		Description: "Cross-site scripting (XSS) in Example Wiki before 1.1.1 lets remote attackers inject script through a comment's author name.",
	})
	message, err := results.NextMsg(2 * time.Minute)
	if err != nil {
		return fmt.Errorf("wait for the result: %w", err)
	}
	var r result.Result
	if err := json.Unmarshal(message.Data, &r); err != nil {
		return err
	}
	text := fmt.Sprintf("Received on %s\n%s\nStatus: %s\n", message.Subject, r.Summary, r.Status)
	for i, c := range r.Candidates {
		text += fmt.Sprintf("\n%d. %.10s  %s  (confidence %.2f)\n", i+1, c.Commit, c.Subject, c.Confidence)
		for _, e := range c.Evidence {
			text += "   - " + e.Text + "\n"
		}
	}
	_, err = io.WriteString(out, text)
	return err
}
