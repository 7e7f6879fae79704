package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/state/ledger"
	"github.com/patchtrace/patchtrace/result"
)

// guard notices when JetStream has lost data, by a watermark in the data folder.
// The NATS server itself drops what it cannot read, and goes on.
type guard struct {
	// path is empty if this process has no data folder of its own.
	path string
	memo guardMemo
	// crashed is true if the last run did not end in order, and inspected once this one has looked for losses.
	crashed, inspected bool
	// said is the time of the latest loss that this process has seen, and mending whether its end is yet to be logged.
	said    time.Time
	mending bool
	// announcing is true from the first look at the losses.
	announcing bool
}

// guardMemo is the guard's file.
type guardMemo struct {
	ledger.Watermark
	// Blocks are the sizes of the embedded server's files of messages, if it was stopped in good order.
	Blocks map[string]int64 `json:"blocks,omitzero"`
}

func openGuard(data string) *guard {
	g := &guard{path: filepath.Join(data, "watermark.json")}
	text, err := os.ReadFile(g.path)
	if err != nil || json.Unmarshal(text, &g.memo) != nil {
		g.memo = guardMemo{} // so nothing is compared this time
	}
	g.crashed = !g.memo.At.IsZero() && g.memo.Blocks == nil
	return g
}

// save may fail, as on a full disk: an older watermark only notices less.
func (g *guard) save() {
	text, err := json.Marshal(g.memo)
	if g.path != "" && err == nil && os.WriteFile(g.path+".new", text, 0o600) == nil {
		_ = os.Rename(g.path+".new", g.path)
	}
}

// blockSizes lists the files of messages under a server's folder.
func blockSizes(store string) map[string]int64 {
	sizes := map[string]int64{}
	names, _ := fs.Glob(os.DirFS(store), "jetstream/*/streams/*/msgs/*.blk") // the pattern is well-formed
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(store, name)); err == nil {
			sizes[name] = info.Size()
		}
	}
	return sizes
}

// noteStop remembers the files of an embedded server that has stopped.
func (g *guard) noteStop(store string) {
	if !g.inspected {
		return // The next start must still find what this one did not get to report.
	}
	g.memo.Blocks = blockSizes(store)
	g.save()
}

// inspectBlocks finds the files that have shrunk or gone since then. It comes before the server's start.
func (g *guard) inspectBlocks(store string) ledger.Symptoms {
	symptoms := ledger.Symptoms{}
	now := blockSizes(store)
	for name, was := range g.memo.Blocks {
		if now[name] >= was {
			continue
		}
		messages := path.Dir(name)
		stream := path.Base(path.Dir(messages))
		symptoms[stream] = fmt.Sprintf("has %d of the %d bytes of its file %s", now[name], was, path.Base(name))
		// The server would trust this summary, and meet the loss only when it reads that file.
		_ = os.Remove(filepath.Join(store, messages, "index.db"))
	}
	return symptoms
}

// inspectAtStart adds what shows only before any work is done, and then does as inspect.
func (g *guard) inspectAtStart(ctx context.Context, l *ledger.Ledger, symptoms ledger.Symptoms, embedded bool) error {
	if err := l.FindOverruns(ctx, symptoms); err != nil {
		return err
	}
	now, err := l.Watermark(ctx)
	if err != nil {
		return err
	}
	was := g.memo.Streams[result.ResultsStream].Subjects
	if left := now.Streams[result.ResultsStream].Subjects; embedded && left < was {
		symptoms[result.ResultsStream] = fmt.Sprintf("has results for %d advisories, but had %d", left, was)
	}
	return g.compare(ctx, l, symptoms, now)
}

// inspect reports to the ledger what it has lost since the last call.
func (g *guard) inspect(ctx context.Context, l *ledger.Ledger) error {
	now, err := l.Watermark(ctx)
	if err != nil {
		return err
	}
	return g.compare(ctx, l, ledger.Symptoms{}, now)
}

func (g *guard) compare(ctx context.Context, l *ledger.Ledger, symptoms ledger.Symptoms, now ledger.Watermark) error {
	symptoms.Shortfall(g.memo.Watermark, now)
	if err := l.ReportSymptoms(ctx, symptoms, g.memo.Watermark, now); err != nil {
		return err
	}
	same := func(a, b bus.Extent) bool { return a.Last == b.Last && a.Subjects == b.Subjects }
	changed := g.memo.Blocks != nil || !maps.EqualFunc(g.memo.Streams, now.Streams, same)
	g.memo = guardMemo{Watermark: now}
	g.inspected = true
	if changed {
		g.save()
	}
	return l.ReadLosses(ctx)
}

// announceLosses logs each loss that is yet to be mended, and the end of that.
func (d *Daemon) announceLosses() {
	g := d.guard
	losses := d.ledger.Losses()
	d.metrics.Losses.Set(float64(len(losses)))
	loss, unmended := losses.Unmended()
	// A loss from before this process began is news only while it is being mended.
	if loss.At.After(g.said) && (unmended || g.announcing) {
		d.log.Error("stored data was lost or restored; no result is published until the rest is rebuilt", "what", loss.What)
		g.mending = true
	}
	if g.mending && !unmended {
		d.log.Warn("what could be derived is rebuilt; verdicts and submissions that were lost need a backup")
		g.mending = false
	}
	g.said = loss.At
	g.announcing = true
}
