# Prometheus rules, for a scrape job named patchtrace.
groups:
  - name: patchtrace
    rules:
      - alert: PatchtraceDown
        expr: up{job="patchtrace"} == 0 or patchtrace_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, NATS takes no writes, or a loss is being mended."
      - alert: PatchtraceDataLost
        expr: delta(patchtrace_store_losses[1d]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost stored data, or was restored; /status says which."
      - alert: PatchtraceFeedLag
        expr: min by (feed) (patchtrace_feed_lag_seconds) > 3 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No poll of {{ $labels.feed }} has worked for three hours; /status says why."
      - alert: PatchtraceBacklog
        expr: max by (queue) (min_over_time(patchtrace_backlog[1h])) > 500
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 500 jobs have waited to {{ $labels.queue }} for an hour."
      - alert: PatchtraceFailures
        expr: sum(increase(patchtrace_results_total{status="failed"}[1h])) > 10 and sum(increase(patchtrace_results_total{status="failed"}[1h])) > 0.5 * sum(increase(patchtrace_results_total[1h]))
        labels: {severity: warning}
        annotations:
          summary: Most advisories of the last hour have failed.
      - alert: PatchtraceMessagesLost
        expr: increase(patchtrace_poison_messages_total[1h]) > 0 or increase(patchtrace_notifications_total{outcome="dropped"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} dropped a message; its log says which."
