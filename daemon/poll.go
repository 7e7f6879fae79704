package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

const (
	// maxUnmerged is how far a flood may run ahead of merging, and so how many
	// of its records can stand before a new CVE from the same feed.
	maxUnmerged = 200
	// A failing feed skips twice as many ticks each time, up to maxSkips or maxBackOff.
	maxSkips   = 16
	maxBackOff = time.Hour
)

func (d *Daemon) openPollers(ctx context.Context) error {
	c := d.config
	if !c.has(RolePoll) {
		return nil
	}
	if err := d.patiently(ctx, func() error { return d.noteFeedsOff(ctx) }); err != nil {
		return err
	}
	var sources []feeds.Feed
	for _, name := range slices.Sorted(maps.Keys(c.feeds())) {
		feed, err := c.openFeed(name)
		if err != nil {
			return err
		}
		p := &poller{Daemon: d, feed: feed, name: name}
		if p.schedule, err = parseSchedule(c.feeds()[name].Schedule); err != nil {
			return err
		}
		d.metrics.FeedFailures.WithLabelValues(name)
		sources = append(sources, feed)
		d.onSchedule("feed."+name, p.schedule, p.tick)
	}
	schedule, err := parseSchedule(c.RepositorySchedule)
	if err != nil {
		return err
	}
	d.onSchedule("repositories", schedule, func(ctx context.Context) time.Time {
		if err := d.workers.PollRepositories(ctx); err != nil && ctx.Err() == nil && d.health.get() == nil {
			d.log.Warn("could not queue the polls of repositories", "error", err)
		}
		return time.Time{}
	})
	lookups, err := bus.Answer(d.ledger.Conn(), ledger.LookupCall, func(ctx context.Context, id string) ([]advisory.Advisory, error) {
		return d.lookup(ctx, id, sources)
	})
	d.jobs = append(d.jobs, lookups)
	return err
}

// noteFeedsOff tells the page which feeds are turned off, so that it does not show them as failing.
func (d *Daemon) noteFeedsOff(ctx context.Context) error {
	for _, name := range ledger.Feeds() {
		_, on := d.config.feeds()[name]
		state, err := d.ledger.Feed(ctx, name)
		if err == nil && state.Off == on {
			state.Off = !on
			err = d.ledger.SaveFeed(ctx, name, &state)
		}
		// A poller mends an unreadable state, and one that writes it has the feed on.
		if err != nil && !errors.Is(err, bus.ErrMalformed) && !errors.Is(err, bus.ErrConflict) {
			return err
		}
	}
	return nil
}

// onSchedule runs tick in one process at a time: when that process takes up the
// duty, and then on schedule, but not before the time that tick returns.
func (d *Daemon) onSchedule(duty string, schedule cron.Schedule, tick func(context.Context) time.Time) {
	d.jobs = append(d.jobs, func(ctx context.Context) {
		d.ledger.Lead(ctx, duty, func(ctx context.Context) {
			for {
				notBefore := tick(ctx)
				if !bus.Sleep(ctx, max(time.Until(notBefore), time.Until(schedule.Next(time.Now())))) {
					return
				}
			}
		})
	})
}

func (d *Daemon) lookup(ctx context.Context, id string, sources []feeds.Feed) ([]advisory.Advisory, error) {
	if len(sources) == 0 {
		return nil, fmt.Errorf("%.40s: %w: every feed is turned off", id, ErrNotFound)
	}
	records, err := feeds.Lookup(ctx, id, sources...)
	switch {
	case len(records) > 0 && err != nil:
		d.log.Warn("some feeds could not be asked", "id", id, "error", err)
		return records, nil
	case errors.Is(err, feeds.ErrNotFound):
		return nil, fmt.Errorf("%.40s: %w in the feeds", id, ErrNotFound)
	}
	return records, err
}

// poller moves one feed's records to the stream.
type poller struct {
	*Daemon
	feed     feeds.Feed
	name     string
	schedule cron.Schedule
	// failures counts failed polls in a row.
	failures int
}

// tick polls once, and returns the time before which it must not again.
func (p *poller) tick(ctx context.Context) time.Time {
	state, err := p.ledger.Feed(ctx, p.name)
	if errors.Is(err, bus.ErrMalformed) {
		p.log.Error("the feed's cursor is unreadable; starting afresh", "feed", p.name, "error", err)
		state.Cursor, err = "", nil
	}
	if err == nil {
		err = p.rewind(&state)
	}
	if err == nil {
		// A restart does not lift a rate limit.
		if time.Now().Before(state.LimitedUntil) {
			return state.LimitedUntil
		}
		err = p.poll(ctx, &state)
	}
	if ctx.Err() != nil {
		return time.Time{}
	}
	if err == nil {
		if p.failures > 0 {
			p.log.Info("the feed works again", "feed", p.name, "failed_polls", p.failures)
		}
		p.failures = 0
		return time.Time{}
	}
	p.metrics.FeedFailures.WithLabelValues(p.name).Inc()
	if p.failures++; p.failures == 1 {
		p.log.Warn("could not poll the feed; trying again, less often, until it works", "feed", p.name, "error", err)
	}
	return p.nextPoll(state, p.failures)
}

// rewind starts the feed afresh, far enough back, if records may have been lost since it last did.
func (p *poller) rewind(state *ledger.Feed) error {
	since := p.ledger.Losses().RecordsSince(state.Rewound)
	if since.IsZero() {
		return nil
	}
	if !state.LastSuccess.IsZero() && state.LastSuccess.Before(since) {
		since = state.LastSuccess
	}
	config := p.config
	config.Lookback += max(time.Since(since), 0)
	feed, err := config.openFeed(p.name)
	if err != nil {
		return err
	}
	p.feed = feed
	state.Cursor = ""
	state.Rewound = time.Now().UTC()
	return nil
}

// nextPoll returns when to poll after that many failures in a row.
func (p *poller) nextPoll(state ledger.Feed, failures int) time.Time {
	// A host that has said when it will answer again needs no further backing off.
	if time.Now().Before(state.LimitedUntil) {
		return state.LimitedUntil
	}
	return backOff(p.schedule, time.Now(), max(failures, 1))
}

// backOff returns the tick at which to poll after that many failures in a row.
func backOff(schedule cron.Schedule, now time.Time, failures int) time.Time {
	next := schedule.Next(now)
	for ticks := 1; ticks < min(1<<min(failures-1, 30), maxSkips); ticks++ {
		later := schedule.Next(next)
		if later.Sub(now) > maxBackOff {
			break
		}
		next = later
	}
	return next
}

func (p *poller) poll(ctx context.Context, state *ledger.Feed) error {
	state.LastPoll = time.Now().UTC()
	published := 0
	err := bus.Guard(func() error {
		return p.feed.Poll(ctx, state.Cursor, func(batch feeds.Batch) error {
			n, err := p.store(ctx, batch)
			if published += n; err != nil || batch.Cursor == state.Cursor {
				return err
			}
			// Every record that the cursor passes is on disk by now.
			state.Cursor = batch.Cursor
			return p.ledger.SaveFeed(ctx, p.name, state)
		})
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if published > 0 {
		p.log.Info("polled", "feed", p.name, "records", published)
	}
	var limit *feeds.LimitError
	if errors.As(err, &limit) {
		state.LimitedUntil = limit.Until
	}
	state.Off = false
	if err != nil {
		state.Error = fmt.Sprintf("%.1000s", err)
		state.NextPoll = p.nextPoll(*state, p.failures+1)
	} else {
		state.Error = ""
		state.LastSuccess = time.Now().UTC()
		state.Records = published
		state.NextPoll = p.nextPoll(*state, 0)
	}
	return errors.Join(err, p.ledger.SaveFeed(ctx, p.name, state))
}

// store publishes the records whose content is new, and returns how many those were.
func (p *poller) store(ctx context.Context, batch feeds.Batch) (published int, err error) {
	count := func(outcome string) { p.metrics.FeedRecords.WithLabelValues(p.name, outcome).Inc() }
	for _, problem := range batch.Problems {
		count("skipped")
		p.log.Warn("the feed has a part that cannot be read", "feed", p.name, "error", problem)
	}
	for _, record := range batch.Records {
		outcome, err := p.publish(ctx, record, batch.Backlog)
		if bus.Poison(err) {
			p.log.Warn("passed over a record", "feed", p.name, "error", err)
		} else if err != nil {
			return published, err
		}
		if count(outcome); outcome != "published" {
			continue
		}
		if published++; batch.Backlog && published%maxUnmerged == 0 {
			if err := p.awaitMerging(ctx); err != nil {
				return published, err
			}
		}
	}
	return published, nil
}

func (p *poller) publish(ctx context.Context, record advisory.Advisory, backlog bool) (outcome string, err error) {
	same, err := p.ledger.Published(ctx, p.name, record)
	if err != nil {
		return "skipped", err
	} else if same {
		return "unchanged", nil
	}
	var age time.Duration
	if !record.Published.IsZero() {
		age = time.Since(record.Published)
	}
	if p.config.MaxAge > 0 && age > p.config.MaxAge {
		if d, err := p.ledger.Dossier(ctx, record.ID); err != nil || d.Version == 0 {
			return "skipped", err
		}
	}
	lane := ledger.News
	if backlog || age > ledger.NewsFor {
		lane = ledger.Bulk
	}
	if err := p.ledger.Publish(ctx, p.name, lane, record); err != nil {
		return "skipped", err
	}
	return "published", nil
}

func (p *poller) awaitMerging(ctx context.Context) error {
	for {
		waiting, err := p.queues.Records[p.name].Backlog(ctx)
		if err != nil || waiting <= maxUnmerged {
			return err
		}
		if !bus.Sleep(ctx, 100*time.Millisecond) {
			return ctx.Err()
		}
	}
}
