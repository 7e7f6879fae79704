package consumers

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/output/metrics"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/internal/testkit/natstest"
	"github.com/patchtrace/patchtrace/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// merging runs the merge stage alone, and returns a function that publishes records and waits for it.
func merging(t *testing.T) (*ledger.Ledger, func(...advisory.Advisory)) {
	conn := natstest.Connect(t, natstest.Start(t, server.Options{}).ClientURL())
	l := must(ledger.Create(t.Context(), conn, ledger.Options{LeaseTTL: time.Minute}))
	w := New(Options{Ledger: l, Queues: must(l.Queues(t.Context())), Metrics: metrics.New(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	var wg sync.WaitGroup
	wg.Go(func() { w.Merge(t.Context()) })
	t.Cleanup(wg.Wait)
	return l, func(records ...advisory.Advisory) {
		for _, r := range records {
			source := r.Sources[0]
			if source == advisory.OSV {
				source = ledger.Submitted
			}
			must(0, l.Publish(t.Context(), source, ledger.Bulk, r))
		}
		// A count of pending messages lags behind the stream, so the acknowledged ones are counted.
		stream := must(must(jetstream.New(conn)).Stream(t.Context(), result.AdvisoriesStream))
		natstest.Eventually(t, "merging", func() bool {
			var done uint64
			for info := range stream.ListConsumers(t.Context()).Info() {
				if info.NumAckPending > 0 {
					return false
				}
				done += info.Delivered.Consumer
			}
			return done >= stream.CachedInfo().State.LastSeq
		})
	}
}

func record(source, own, id string, aliases ...string) advisory.Advisory {
	return advisory.Advisory{
		ID: id, Aliases: aliases, Record: own, Sources: []string{source}, Description: "said by " + own,
		References: []advisory.Reference{{URL: "https://example.com/" + source + "/" + own}},
	}
}

// Records come in any order and are merged by several workers at once.
func TestDossiersAgreeWithGroup(t *testing.T) {
	l, publish := merging(t)
	rng := rand.New(rand.NewPCG(1, 2))
	var all []advisory.Advisory
	for n := range 40 {
		cve, twin := fmt.Sprintf("CVE-2024-1%03d", n), fmt.Sprintf("CVE-2024-2%03d", n)
		ghsa, pysec, other := fmt.Sprintf("GHSA-aaaa-bbbb-%04d", n), fmt.Sprintf("PYSEC-2024-%d", n), fmt.Sprintf("OSV-2024-%d", n)
		records := [][]advisory.Advisory{
			{record("mitre", cve, cve), record("nvd", cve, cve), record("github", ghsa, cve, ghsa), record("osv", pysec, pysec, ghsa), record("osv", other, other, pysec)},
			{record("github", ghsa, ghsa), record("osv", pysec, pysec, ghsa), record("osv", other, other, pysec)},
			{record("mitre", cve, cve), record("mitre", twin, twin), record("osv", pysec, cve, twin, pysec), record("osv", other, other, pysec)},
			{record("github", ghsa, ghsa), record("osv", pysec, cve, pysec, ghsa), record("nvd", cve, cve)},
		}[n%4]
		rng.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		all = append(all, records...)
	}
	publish(all...)
	for _, want := range advisory.Group(all) {
		got := must(l.Dossier(t.Context(), want.ID)).Advisory()
		if got.Fingerprint() != want.Fingerprint() {
			t.Errorf("%s:\n got %+v\nwant %+v", want.ID, got, want)
		}
		for _, alias := range want.Aliases {
			if found := must(l.Dossier(t.Context(), alias)).Advisory(); !slices.Contains(found.Aliases, alias) {
				t.Errorf("%s leads to %+v", alias, found)
			}
		}
	}
}

func TestAnOlderVersionNeverReplacesANewerOne(t *testing.T) {
	l, publish := merging(t)
	older, newer := record("nvd", "CVE-2024-1000", "CVE-2024-1000"), record("nvd", "CVE-2024-1000", "CVE-2024-1000")
	older.Modified = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	newer.Modified, newer.Description = older.Modified.Add(time.Hour), "corrected"
	publish(newer)
	publish(older)
	if got := must(l.Dossier(t.Context(), older.ID)).Advisory().Description; got != "corrected" {
		t.Errorf("the description is %q", got)
	}
}
