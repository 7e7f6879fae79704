package daemon

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sync/errgroup"

	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
)

// Nothing is ranked that is not first published, so the poller alone is run.
func TestAFloodOfTouchedRecordsPublishesOnlyTheNewOne(t *testing.T) {
	size := 100_000
	if testing.Short() {
		size = 5000
	}
	url := natstest.Start(t, server.Options{}).ClientURL()
	l, err := ledger.Create(t.Context(), natstest.Connect(t, url), ledger.Options{LeaseTTL: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	flood := make([]feedtest.Record, size)
	var known errgroup.Group
	known.SetLimit(16)
	for i := range flood {
		r := feedtest.Record{ID: fmt.Sprint("CVE-2001-", 1000+i), Description: "An old flaw.", Published: time.Unix(1e9+int64(i), 0).UTC()}
		flood[i] = r
		known.Go(func() error {
			r.Modified = r.Published
			text, _ := json.Marshal(r.NVD())
			records, err := feeds.Parse("flood", text)
			if err != nil {
				return err
			}
			return l.Publish(t.Context(), "nvd", ledger.Bulk, records[0])
		})
	}
	if err := known.Wait(); err != nil {
		t.Fatal(err)
	}
	mock := &feedtest.Feeds{}
	mock.Put(feedtest.NVD, append(flood, feedtest.Record{ID: "CVE-2026-1000", Description: "A new flaw."})...)
	nvd := httptest.NewServer(mock)
	defer nvd.Close()

	d, err := Start(t.Context(), Config{
		Tracer: TracerOptions{Data: t.TempDir()}, Roles: []string{RolePoll}, Listen: "127.0.0.1:0", NATS: NATS{URL: url}, Schedule: "@yearly",
		NVD: Feed{URL: nvd.URL + feedtest.NVD}, MITRE: Feed{Disabled: true}, GitHub: Feed{Disabled: true}, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	count := func(outcome string) (n int) {
		response, err := http.Get("http://" + d.Addr() + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		_, value, _ := strings.Cut(string(body), `{feed="nvd",outcome="`+outcome+`"} `)
		_, _ = fmt.Sscan(value, &n) // 0 until the first
		return n
	}
	for seen := 0; seen < size; {
		// NVD's first page has 2,000 records, the new one among them.
		if seen > 2000 && count("published") != 1 {
			t.Fatalf("after %d of the flood, %d records are published", seen, count("published"))
		}
		natstest.Eventually(t, "the flood to be read", func() bool { return count("unchanged") > seen })
		seen = count("unchanged")
	}
	if n := count("published"); n != 1 {
		t.Errorf("%d records were published", n)
	}
}
