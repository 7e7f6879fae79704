// Package metrics names everything that the daemon exports to Prometheus.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/patchtrace/patchtrace/result"
)

// Metrics are one daemon's counters and gauges.
type Metrics struct {
	FeedLastSuccess, FeedLag  *prometheus.GaugeVec   // by feed
	FeedFailures              *prometheus.CounterVec // by feed
	FeedRecords               *prometheus.CounterVec // by feed and outcome
	Backlog                   *prometheus.GaugeVec   // by queue
	Failures                  *prometheus.CounterVec // by stage
	Results                   *prometheus.CounterVec // by status
	Notifications             *prometheus.CounterVec // by kind and outcome
	Rankings, Updates, Poison prometheus.Counter
	Commits, Swept            prometheus.Counter
	Ready, Losses             prometheus.Gauge

	registry *prometheus.Registry
}

// New returns metrics in a registry of their own, so that daemons can share a process.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		FeedLastSuccess: gauge("patchtrace_feed_last_success_timestamp_seconds", "When the feed was last polled without error; 0 if never.", "feed"),
		FeedLag:         gauge("patchtrace_feed_lag_seconds", "Time since the feed was last polled without error, or since polling began.", "feed"),
		FeedFailures:    counter("patchtrace_feed_failures_total", "Polls that failed.", "feed"),
		FeedRecords:     counter("patchtrace_feed_records_total", "Records read from a feed: published, unchanged or skipped.", "feed", "outcome"),
		Backlog:         gauge("patchtrace_backlog", "Messages that a stage has not finished, across all workers.", "queue"),
		Failures:        counter("patchtrace_failures_total", "Attempts that failed.", "stage"),
		Results:         counter("patchtrace_results_total", "Revisions published.", "status"),
		Notifications:   counter("patchtrace_notifications_total", "Chat messages: sent or dropped.", "kind", "outcome"),
		Rankings:        counter("patchtrace_rankings_total", "Times that an advisory was ranked against a repository.").WithLabelValues(),
		Updates:         counter("patchtrace_repository_updates_total", "Times that a repository was fetched and indexed.").WithLabelValues(),
		Poison:          counter("patchtrace_poison_messages_total", "Messages set aside because they can never be handled.").WithLabelValues(),
		Commits:         counter("patchtrace_commits_indexed_total", "Commits added to an index.").WithLabelValues(),
		Swept:           counter("patchtrace_swept_total", "Advisories that a sweep sent to be answered again.").WithLabelValues(),
		Losses:          gauge("patchtrace_store_losses", "Times that stored data was found lost, or was restored.").WithLabelValues(),
		Ready:           gauge("patchtrace_ready", "1 if JetStream takes writes, and no loss is being mended.").WithLabelValues(),
		registry:        registry,
	}
	// A series that starts at its first event hides that event from rate().
	for _, stage := range []string{"merge", "index", "rank", "notify"} {
		m.Failures.WithLabelValues(stage)
		m.Backlog.WithLabelValues(stage)
	}
	for _, status := range result.Statuses() {
		m.Results.WithLabelValues(string(status))
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
