package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/alecthomas/kong"

	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/exposure/versions"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/locate/depsdev"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/internal/tracer"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// defaults hands the packages' own defaults to the flags' tags.
func defaults() kong.Vars {
	vars := kong.Vars{"version": versionLine()}
	for name, value := range map[string]any{
		"mitre_url":     feeds.DefaultMITREURL,
		"nvd_url":       feeds.DefaultNVDURL,
		"github_url":    feeds.DefaultGitHubURL,
		"packages_url":  depsdev.DefaultURL,
		"lookback":      duration(daemon.DefaultLookback),
		"listen":        daemon.DefaultListen,
		"nats_listen":   daemon.DefaultNATSListen,
		"schedule":      daemon.DefaultSchedule,
		"follow_for":    duration(daemon.DefaultFollowFor),
		"index_workers": daemon.DefaultIndexWorkers,
		"attempts":      daemon.DefaultAttempts,
		"retry_delay":   duration(daemon.DefaultRetryDelay),
		"lease_ttl":     duration(daemon.DefaultLeaseTTL),
		"judge_limit":   judge.DefaultHourlyLimit,
		"top":           tracer.DefaultTop,
		"max_repo_size": byteSize(clones.DefaultMaxSize),
		"disk_budget":   byteSize(clones.DefaultDiskBudget),
		"clone_timeout": duration(clones.DefaultTimeout),
		"stall_timeout": duration(clones.DefaultStallTimeout),
	} {
		vars[name] = fmt.Sprint(value)
	}
	return vars
}

// tracerFlags are the settings of every command that ranks.
type tracerFlags struct {
	Ranker string `group:"Ranking" placeholder:"NAME" enum:"prerank,paper,best" default:"best" help:"prerank (BM25 and time), paper (the paper's nine features) or best. Default: ${default}."`
	Top    int    `group:"Ranking" placeholder:"N" default:"${top}" help:"Candidates per result. Default: ${default}."`

	Entities      string `group:"Ranking" placeholder:"URL" help:"An OpenAI-compatible chat endpoint that picks the identifiers in a description. Default: rules."`
	EntitiesModel string `group:"Ranking" placeholder:"NAME" help:"Its model, if it has several."`
	EntitiesKey   string `group:"Ranking" placeholder:"KEY" secret:"" help:"Its API key."`

	Judge    judgeFlags   `embed:""`
	Products productFlags `embed:""`
	Index    indexFlags   `embed:""`
}

// indexFlags are the settings of every command that indexes.
type indexFlags struct {
	Data  string `type:"path" placeholder:"DIR" help:"The folder for all state. Default: patchtrace in the user's data folder."`
	Model string `group:"Ranking" type:"path" placeholder:"DIR" help:"Refitted models, in place of the built-in ones."`

	Mirror       []string `group:"Repositories" sep:"none" placeholder:"PREFIX=REPLACEMENT" help:"Clone URLs under PREFIX from another URL, or read them in a local folder. Repeatable."`
	AllowHost    []string `group:"Repositories" placeholder:"HOST" help:"The hosts that advisories may name, such as *.example.org. \"default\" stands for the built-in list of forges."`
	CloneToken   []string `group:"Repositories" placeholder:"HOST=TOKEN" secret:"" help:"A token for clones from that host alone, or HOST=USER:TOKEN. It lifts limits on anonymous clones, and opens private repositories. Repeatable."`
	Watch        []string `group:"Repositories" placeholder:"PATTERN" help:"Follow only these repositories, such as github.com/apache/*, or packages, such as pkg:npm/undici@6.11.0. Default: all."`
	MaxRepoSize  byteSize `group:"Repositories" placeholder:"SIZE" default:"${max_repo_size}" help:"The largest clone. Default: ${default}."`
	DiskBudget   byteSize `group:"Repositories" placeholder:"SIZE" default:"${disk_budget}" help:"Room for clones and indexes; the least recently used make way. Default: ${default}."`
	CloneTimeout duration `group:"Repositories" placeholder:"TIME" default:"${clone_timeout}" help:"The longest clone or fetch. Default: ${default}."`
	StallTimeout duration `group:"Repositories" placeholder:"TIME" default:"${stall_timeout}" help:"The longest that a remote may send nothing. Default: ${default}."`

	Embedder          string `group:"Embedder" placeholder:"MODEL|URL" help:"A Model2Vec model (folder or Hugging Face name), or an OpenAI-compatible endpoint. Default: built in."`
	EmbedderModel     string `group:"Embedder" placeholder:"NAME" help:"The endpoint's model, if it has several."`
	EmbedderKey       string `group:"Embedder" placeholder:"KEY" secret:"" help:"The endpoint's API key."`
	EmbedderPreset    string `group:"Embedder" placeholder:"NAME" enum:",gritlm,none" default:"" help:"Instructions to add: gritlm or none. Default: by the model's name."`
	EmbedderBatch     int    `group:"Embedder" placeholder:"N" help:"Texts per request. Default: 32."`
	EmbedderMaxTokens int    `group:"Embedder" placeholder:"N" help:"Where a text is cut for the endpoint. Default: 512."`
	EmbedderCache     string `group:"Embedder" type:"path" placeholder:"DIR" help:"Where downloaded models are kept. Default: in the user's cache folder."`
	EmbedPool         bool   `group:"Embedder" help:"Embed a commit when it is first a candidate, not when it is indexed. For slow models."`

	Elasticsearch         string `group:"Outside stores" placeholder:"URL" help:"Elasticsearch or OpenSearch, in place of the embedded text index. Commas separate nodes."`
	ElasticsearchUser     string `group:"Outside stores" placeholder:"NAME" help:"Its user."`
	ElasticsearchPassword string `group:"Outside stores" placeholder:"PASSWORD" secret:"" help:"Its password."`
	ElasticsearchKey      string `group:"Outside stores" placeholder:"KEY" secret:"" help:"Its API key, in base64."`
	ElasticsearchCA       string `group:"Outside stores" name:"elasticsearch-ca" type:"path" placeholder:"FILE" help:"PEM certificates to trust for it."`
	ElasticsearchPrefix   string `group:"Outside stores" placeholder:"NAME" help:"The start of its indices' names. Default: patchtrace."`
	Qdrant                string `group:"Outside stores" placeholder:"ADDR" help:"Qdrant's gRPC address, in place of the embedded vector store."`
	QdrantKey             string `group:"Outside stores" placeholder:"KEY" secret:"" help:"Its API key."`
	QdrantTLS             bool   `group:"Outside stores" name:"qdrant-tls" help:"Reach it over TLS, as an https:// address does."`
	QdrantCA              string `group:"Outside stores" name:"qdrant-ca" type:"path" placeholder:"FILE" help:"PEM certificates to trust for it."`
	QdrantPrefix          string `group:"Outside stores" placeholder:"NAME" help:"The start of its collections' names. Default: patchtrace."`
}

// options returns a usageError if the flags cannot work.
func (f tracerFlags) options() (tracer.Options, error) {
	if f.Top < 1 {
		return tracer.Options{}, usageError{errors.New("--top must be at least 1")}
	}
	o, err := f.Index.options()
	if err != nil {
		return o, err
	}
	o.Ranker = f.Ranker
	o.Top = f.Top
	o.Entities = entities.Options{URL: f.Entities, Model: f.EntitiesModel, APIKey: f.EntitiesKey}
	if o.Locate, err = f.Products.options(); err != nil {
		return o, err
	}
	o.Judge, err = f.Judge.options()
	return o, err
}

// options returns a usageError if the flags cannot work.
func (f indexFlags) options() (tracer.Options, error) {
	o := tracer.Options{
		Data: cmp.Or(f.Data, defaultData()), Model: f.Model, EmbedPool: f.EmbedPool,
		Clones: clones.Options{
			AllowedHosts: f.AllowHost, Watch: f.Watch,
			MaxSize: int64(f.MaxRepoSize), DiskBudget: int64(f.DiskBudget),
			Timeout: time.Duration(f.CloneTimeout), StallTimeout: time.Duration(f.StallTimeout),
		},
		Embedder: embedding.Options{
			Source: f.Embedder, Model: f.EmbedderModel, APIKey: f.EmbedderKey, Preset: f.EmbedderPreset,
			BatchSize: f.EmbedderBatch, MaxTokens: f.EmbedderMaxTokens, CacheDir: f.EmbedderCache,
		},
		Elasticsearch: lexical.ElasticOptions{
			URL: f.Elasticsearch, Username: f.ElasticsearchUser, Password: f.ElasticsearchPassword,
			APIKey: f.ElasticsearchKey, CAFile: f.ElasticsearchCA, Prefix: f.ElasticsearchPrefix,
		},
		Qdrant: vectorstore.QdrantOptions{Addr: f.Qdrant, APIKey: f.QdrantKey, TLS: f.QdrantTLS, CAFile: f.QdrantCA, Prefix: f.QdrantPrefix},
	}
	for _, spec := range f.Mirror {
		mirror, err := clones.ParseMirror(spec)
		if err != nil {
			return o, usageError{fmt.Errorf("--mirror: %w", err)}
		}
		o.Clones.Mirrors = append(o.Clones.Mirrors, mirror)
	}
	for _, spec := range f.CloneToken {
		token, err := clones.ParseToken(spec)
		if err != nil {
			return o, usageError{fmt.Errorf("--clone-token: %w", err)}
		}
		o.Clones.Tokens = append(o.Clones.Tokens, token)
	}
	for _, pattern := range f.Watch {
		if _, err := versions.ParsePURL(pattern); err != nil && versions.IsPURL(pattern) {
			return o, usageError{fmt.Errorf("--watch: %w", err)}
		}
	}
	switch err := o.Clones.Validate(); {
	case err != nil:
		return o, usageError{err}
	case f.CloneTimeout == 0 || f.StallTimeout == 0:
		return o, usageError{errors.New("--clone-timeout and --stall-timeout must be above zero")}
	case f.EmbedderBatch < 0 || f.EmbedderMaxTokens < 0:
		return o, usageError{errors.New("--embedder-batch and --embedder-max-tokens cannot be negative")}
	case o.Data == "":
		return o, usageError{errors.New("this user has no home folder, so --data is required")}
	}
	return o, nil
}

// defaultData returns "" if the user has no data folder.
func defaultData() string {
	var base string
	switch home, _ := os.UserHomeDir(); {
	case filepath.IsAbs(os.Getenv("XDG_DATA_HOME")):
		base = os.Getenv("XDG_DATA_HOME")
	case runtime.GOOS == "windows":
		base = os.Getenv("LocalAppData")
	case home == "":
	case runtime.GOOS == "darwin":
		base = filepath.Join(home, "Library", "Application Support")
	default:
		base = filepath.Join(home, ".local", "share")
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, "patchtrace")
}
