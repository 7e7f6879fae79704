package consumers

import (
	"sync"
	"time"

	"github.com/patchtrace/patchtrace/internal/state/ledger"
)

// Board carries the tracer's progress to the lease of the repository that it is
// about, where every process can read it. The zero value is ready.
type Board struct {
	mu   sync.Mutex
	open map[string]ledger.Progress
}

// Report is a tracer's Progress function.
func (b *Board) Report(url, stage string, done, total int) {
	key := ledger.RepositoryKey(url)
	b.mu.Lock()
	defer b.mu.Unlock()
	if p, ok := b.open[key]; ok {
		p.Stage = stage
		p.Done = done
		p.Total = total
		b.open[key] = p
	}
}

func (b *Board) begin(key, url string) (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = map[string]ledger.Progress{}
	}
	b.open[key] = starting(url)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.open, key)
	}
}

func (b *Board) read(key, url string) ledger.Progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p, ok := b.open[key]; ok {
		return p
	}
	return starting(url)
}

func starting(url string) ledger.Progress {
	return ledger.Progress{URL: url, Stage: "fetch", Started: time.Now().UTC()}
}
