package feeds

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
)

const (
	mitreBatch = 100
	// mitreWindow is how long the change log keeps an entry, less a day.
	mitreWindow = 29 * 24 * time.Hour
	// rewindBy is how far back a cursor that lies in the future goes, besides its lead.
	rewindBy = 24 * time.Hour
)

type mitre struct {
	*transport

	mu   sync.Mutex
	etag string
	log  []delta
}

// NewMITRE returns the CVE Program's feed: a change log, and a file per record.
func NewMITRE(o Options) (Feed, error) {
	t, err := newTransport(service{name: advisory.MITRE, publicURL: DefaultMITREURL, gap: 100 * time.Millisecond}, o)
	return &mitre{transport: t}, err
}

// Lookup implements [Feed].
func (m *mitre) Lookup(ctx context.Context, id string) ([]advisory.Advisory, error) {
	if !advisory.IsCVE(id) {
		return nil, ErrNotFound
	}
	b, err := m.record(ctx, id)
	if hasStatus(err, http.StatusNotFound) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return about(id, b)
}

func (m *mitre) record(ctx context.Context, id string) (Batch, error) {
	parts := strings.Split(id, "-")
	thousands := strings.TrimLeft(parts[2][:len(parts[2])-3], "0")
	if thousands == "" {
		thousands = "0"
	}
	body, _, err := m.get(ctx, m.base.JoinPath("cves", parts[1], thousands+"xxx", id+".json"), "")
	if err != nil {
		return Batch{}, err
	}
	return parseItems(m.name, []json.RawMessage{body}), nil
}

// mitreCursor has one mark for the news, and one for the updates of floods.
type mitreCursor struct {
	News    mark                 `json:"news"`
	Backlog mark                 `json:"backlog"`
	Owed    map[string]time.Time `json:"owed,omitempty"`
	// Early has a mark for each run that is dated in the future. The other two
	// must not move there, or they would pass over every run until then.
	Early []mark `json:"early,omitempty"`
}

type mitrePoll struct {
	*mitre
	*poll[mitreCursor]
	log []delta
	// fetched holds the newest entry that the log had when a record was fetched.
	fetched map[string]time.Time
}

// Poll implements [Feed].
func (m *mitre) Poll(ctx context.Context, cursor string, store func(Batch) error) error {
	start := mark{Time: time.Now().Add(-m.Lookback).UTC()}
	state, err := resume(m.name, cursor, mitreCursor{News: start, Backlog: start}, store)
	if err != nil {
		return err
	}
	p := &mitrePoll{mitre: m, poll: state, fetched: map[string]time.Time{}}
	owed := slices.Sorted(maps.Keys(p.at.Owed))
	news := func() error { return p.news(ctx) }
	backlog := func() (bool, error) { return p.step(ctx, &p.at.Backlog, p.log, true) }
	if err := m.alternate(news, backlog); err != nil {
		return err
	}
	return p.collect(ctx, owed)
}

// collect asks again for records that are owed.
func (p *mitrePoll) collect(ctx context.Context, owed []string) error {
	for ids := range slices.Chunk(owed, mitreBatch) {
		var changes []change
		for _, id := range ids {
			changes = append(changes, change{ID: id})
		}
		b, _, err := p.fetch(ctx, changes)
		if err := errors.Join(err, p.save(b)); err != nil {
			return err
		}
	}
	return nil
}

func (p *mitrePoll) news(ctx context.Context) error {
	log, err := p.readLog(ctx)
	if err != nil || len(log) == 0 {
		return err
	}
	now := time.Now()
	due := len(log)
	for due > 0 && log[due-1].time.After(now) {
		due--
	}
	p.log = log[:due]
	p.at.News = p.at.News.rewound(now)
	p.at.Backlog = p.at.Backlog.rewound(now)
	if err := p.skipGap(); err != nil {
		return err
	}
	if err := p.readAll(ctx, &p.at.News, p.log); err != nil {
		return err
	}
	return p.readEarly(ctx, log[due:])
}

// rewound takes back a mark that a wrong date or clock has put in the future.
func (at mark) rewound(now time.Time) mark {
	if !at.Time.After(now) {
		return at
	}
	lead := min(at.Time.Sub(now), mitreWindow-2*rewindBy)
	return mark{Time: now.Add(-lead - rewindBy).UTC()}
}

// skipGap reports changes that have left the log unread, and moves the marks past them.
func (p *mitrePoll) skipGap() error {
	if len(p.log) == 0 {
		return nil
	}
	oldest := p.log[0].time
	from := p.at.Backlog
	// A mark that no entry made is a first start's, and the log may be younger than that.
	if !from.Time.Before(oldest) || !from.Entry && time.Since(from.Time) <= mitreWindow {
		return nil
	}
	p.at.Backlog = mark{Time: oldest}
	if p.at.News.Time.Before(oldest) {
		p.at.News = p.at.Backlog
	}
	return p.save(Batch{Problems: []error{&GapError{Feed: p.name, From: from.Time, To: oldest}}})
}

// readEarly reads the runs that are dated in the future, each under a mark of its own.
func (p *mitrePoll) readEarly(ctx context.Context, runs []delta) error {
	p.at.Early = slices.DeleteFunc(p.at.Early, func(at mark) bool {
		return !slices.ContainsFunc(runs, func(run delta) bool { return run.time.Equal(at.Time) })
	})
	for _, run := range runs {
		i := slices.IndexFunc(p.at.Early, func(at mark) bool { return at.Time.Equal(run.time) })
		if i < 0 {
			i = len(p.at.Early)
			p.at.Early = append(p.at.Early, mark{Time: run.time})
			problem := fmt.Errorf("the change log has an entry with the unreadable or future date %s; it is read anyway", quote(run.dated))
			if err := p.save(Batch{Problems: []error{&RecordError{File: p.name, Err: problem}}}); err != nil {
				return err
			}
		}
		run.news = slices.Concat(run.news, run.backlog)
		if err := p.readAll(ctx, &p.at.Early[i], []delta{run}); err != nil {
			return err
		}
		// Their date says nothing of what was fetched.
		clear(p.fetched)
	}
	return nil
}

// readAll moves a mark past all the news in a log.
func (p *mitrePoll) readAll(ctx context.Context, at *mark, log []delta) error {
	for {
		if more, err := p.step(ctx, at, log, false); err != nil || !more {
			return err
		}
	}
}

// step moves a mark past one batch of changes, or as many of them as could be fetched.
func (p *mitrePoll) step(ctx context.Context, at *mark, log []delta, backlog bool) (bool, error) {
	changes, next := at.take(log, backlog, mitreBatch)
	if next == *at {
		return false, nil
	}
	b, done, err := p.fetch(ctx, changes)
	if err != nil && done == 0 {
		return false, err
	}
	if err != nil {
		_, next = at.take(log, backlog, done)
	}
	*at = next
	b.Backlog = backlog
	return true, errors.Join(err, p.save(b))
}
