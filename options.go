package patchtrace

import (
	"log/slog"

	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/index/lexical"
	"github.com/patchtrace/patchtrace/internal/locate"
	"github.com/patchtrace/patchtrace/internal/locate/depsdev"
	"github.com/patchtrace/patchtrace/internal/model/embedding"
	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/internal/text/entities"
	"github.com/patchtrace/patchtrace/vectorstore"
)

// Options configures a [Tracer]. Only Data is required; other zero values mean
// the defaults of the command's flags. It converts to daemon.TracerOptions.
type Options struct {
	// Data is the folder for clones and indexes.
	Data string
	// Ranker is "prerank", "paper" or "best", the default.
	Ranker string
	// Top is the number of candidates in a result. The default is 10.
	Top int
	// Model is a folder of refitted models, in place of the built-in ones.
	Model  string
	Clones CloneOptions
	// Elasticsearch and Qdrant take the place of the embedded stores when their address is set.
	Elasticsearch ElasticsearchOptions
	Qdrant        QdrantOptions
	Embedder      EmbedderOptions
	// EmbedPool embeds a commit when it is first a candidate, not when it is indexed.
	EmbedPool bool
	// Entities, when its URL is set, asks a chat model for an advisory's identifiers.
	Entities EntitiesOptions
	// Judge, when its URL is set, has a chat model read the leading candidates of uncertain results.
	Judge JudgeOptions
	// Locate says how the repository of an advisory that names none is found.
	Locate LocateOptions
	// Logger is [slog.Default] unless set.
	Logger *slog.Logger
	// Progress, if set, hears how far each stage has come, from several goroutines.
	Progress func(repo, stage string, done, total int)
}

// CloneOptions say where repositories may come from, and within which limits:
// Mirrors, AllowedHosts, Tokens, NoWait, Watch, MaxSize, DiskBudget, Timeout and StallTimeout.
type CloneOptions = clones.Options

// CloneToken is a Secret, and optionally its User, for clones from one Host.
type CloneToken = clones.Token

// Mirror makes the repositories under Prefix come from Replacement, which is an
// http(s) URL or a local folder.
type Mirror = clones.Mirror

// ElasticsearchOptions name an Elasticsearch or OpenSearch cluster: URL,
// Username, Password, APIKey, CAFile and Prefix.
type ElasticsearchOptions = lexical.ElasticOptions

// QdrantOptions name a Qdrant server.
type QdrantOptions = vectorstore.QdrantOptions

// EmbedderOptions replace the built-in embedder: Source, Model, APIKey, Preset,
// BatchSize, MaxTokens and CacheDir. Source is a Model2Vec model's folder or
// Hugging Face name, or the URL of an OpenAI-compatible endpoint.
type EmbedderOptions = embedding.Options

// EntitiesOptions name an OpenAI-compatible chat endpoint: URL, Model and APIKey.
type EntitiesOptions = entities.Options

// JudgeOptions name an OpenAI-compatible chat endpoint, and bound its use: URL,
// Model, APIKey, HourlyLimit and Calibration.
type JudgeOptions = judge.Options

// LocateOptions add to the built-in catalog of products: Products (your own file),
// Catalog (another catalog) and PackagesURL. Unlike the flag, PackagesURL is off
// unless it is set, to [DefaultPackagesURL] for example.
type LocateOptions = locate.Options

// DefaultPackagesURL is the public deps.dev API.
const DefaultPackagesURL = depsdev.DefaultURL
