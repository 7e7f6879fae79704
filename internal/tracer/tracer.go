// Package tracer is the one pipeline behind serve, trace and training: it keeps
// a repository's clone and index up to date, and turns an advisory into a result.
// It never returns a ranking made with a store missing.
package tracer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/git/objects"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/ranking"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// DefaultTop is the number of candidates in a result.
const DefaultTop = 10

// Options configures a Tracer. Only Data is required.
type Options struct {
	Data string
	// Ranker is prerank, paper or best, the default.
	Ranker string
	Top    int
	// Model is a folder of models that ranking/train refitted.
	Model  string
	Clones clones.Options
	// Elasticsearch and Qdrant take the place of the embedded stores when their address is set.
	Elasticsearch lexical.ElasticOptions
	Qdrant        vectorstore.QdrantOptions
	Embedder      embedding.Options
	// EmbedPool embeds a commit when it is first a candidate, not when it is indexed.
	EmbedPool bool
	// Entities, when its URL is set, asks a chat model for an advisory's identifiers.
	Entities entities.Options
	// Judge, when its URL is set, has a chat model read the leading candidates of uncertain results.
	Judge judge.Options
	// Locate says how the repository of an advisory that names none is found.
	Locate   locate.Options
	Logger   *slog.Logger
	Progress func(repo, stage string, done, total int)
}

func (o Options) withDefaults() Options {
	o.Ranker = cmp.Or(o.Ranker, ranking.Best)
	o.Top = cmp.Or(o.Top, DefaultTop)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Clones.Logger = cmp.Or(o.Clones.Logger, o.Logger)
	o.Embedder.Logger = cmp.Or(o.Embedder.Logger, o.Logger)
	if o.Clones.Progress == nil {
		o.Clones.Progress = o.Progress
	}
	return o
}

// Tracer is safe for concurrent use.
type Tracer struct {
	options   Options
	clones    *clones.Store
	finder    *locate.Finder
	inspector inspector
	inventory *inventory.Inventory
	models    *ranking.Models
	embedder  embedding.Embedder
	judge     *judge.Judge
	elastic   *lexical.Elastic
	qdrant    *vectorstore.Qdrant

	mu sync.Mutex
	// open holds the repositories in use or lately used, by their clone's key.
	open map[string]*repository
}

// Open loads the models and connects to the stores.
func Open(ctx context.Context, o Options) (_ *Tracer, err error) {
	o = o.withDefaults()
	if !slices.Contains([]string{ranking.Prerank, ranking.Paper, ranking.Best}, o.Ranker) {
		return nil, fmt.Errorf("unknown ranker %q: choose prerank, paper or best", o.Ranker)
	}
	inUse, err := OpenInventory(&o, nil)
	if err != nil {
		return nil, err
	}
	t := &Tracer{options: o, inventory: inUse, open: map[string]*repository{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, t.Close())
		}
	}()
	if t.clones, err = clones.Open(o.Data, o.Clones); err != nil {
		return nil, err
	}
	t.inspector.clones = t.clones
	if t.finder, err = locate.New(o.Locate, o.Logger); err != nil {
		return nil, err
	}
	t.finder = t.finder.Admitting(t.clones.Admits)
	if err := t.loadModels(ctx); err != nil {
		return nil, err
	}
	if o.Judge.URL != "" {
		if t.judge, err = judge.Open(o.Judge, filepath.Join(o.Data, "judge")); err != nil {
			return nil, err
		}
	}
	if o.Elasticsearch.URL != "" {
		if t.elastic, err = lexical.DialElastic(ctx, o.Elasticsearch); err != nil {
			return nil, err
		}
	}
	if o.Qdrant.Addr != "" {
		if t.qdrant, err = vectorstore.DialQdrant(ctx, o.Qdrant); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Tracer) loadModels(ctx context.Context) error {
	var refitted fs.FS
	var static *embedding.Static
	var err error
	if dir := t.options.Model; dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("read the model folder: %w", err)
		}
		refitted = os.DirFS(dir)
		if static, err = loadStatic(filepath.Join(dir, "builtin.bin")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if static == nil {
		if static, err = embedding.Builtin(); err != nil {
			return err
		}
	}
	if t.models, err = ranking.Load(refitted, static); err != nil {
		return err
	}
	t.embedder = static
	if t.options.Embedder.Source != "" {
		t.embedder, err = embedding.Open(ctx, t.options.Embedder)
	}
	return err
}

func loadStatic(path string) (*embedding.Static, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	static, err := embedding.ParseStatic(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return static, nil
}

// Close releases every repository and store. No other call may be under way.
func (t *Tracer) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var errs []error
	for _, r := range t.open {
		errs = append(errs, t.drop(r))
	}
	if t.elastic != nil {
		errs = append(errs, t.elastic.Close())
	}
	if t.qdrant != nil {
		errs = append(errs, t.qdrant.Close())
	}
	return errors.Join(errs...)
}

// Permanent reports whether trying again cannot mend an error.
func Permanent(err error) bool {
	return isAny(err,
		clones.ErrRefused, clones.ErrTooLarge, clones.ErrNotWatched, clones.ErrNotFound,
		storage.ErrNewer, objects.ErrTooLarge,
	)
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
