package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"runtime"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/git/clones"
	"github.com/patchtrace/patchtrace/internal/output/chat"
	"github.com/patchtrace/patchtrace/internal/state/bus"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

// The defaults of [Config].
const (
	DefaultListen       = "127.0.0.1:8080"
	DefaultNATSListen   = "127.0.0.1:4222"
	DefaultSchedule     = "@every 10m"
	DefaultLookback     = 24 * time.Hour
	DefaultFollowFor    = 365 * 24 * time.Hour
	DefaultIndexWorkers = 2
	DefaultAttempts     = 5
	DefaultRetryDelay   = 2 * time.Second
	DefaultLeaseTTL     = 20 * time.Second
)

// Off is the listen address that opens no port.
const Off = "off"

// The roles that a process can take.
const (
	RolePoll   = "poll"   // poll the feeds, schedule repository polls, look ids up
	RoleIndex  = "index"  // merge records; fetch and index repositories
	RoleRank   = "rank"   // rank advisories and publish results
	RoleNotify = "notify" // tell the chat sinks
	RoleWeb    = "web"    // serve the review page and the API
)

// Roles lists every role.
func Roles() []string { return []string{RolePoll, RoleIndex, RoleRank, RoleNotify, RoleWeb} }

// TracerOptions are the settings that the daemon shares with `patchtrace trace`:
// Data, Ranker, Top, Model, Clones, Elasticsearch, Qdrant, Embedder and Entities.
// The daemon sets Logger and Progress itself.
type TracerOptions = tracer.Options

// Mirror is an element of TracerOptions.Clones.Mirrors.
type Mirror = clones.Mirror

// Config holds every setting. Only Tracer.Data is required; other zero values
// mean the defaults.
type Config struct {
	Tracer TracerOptions

	// Roles are what this process does. The default is all of them.
	Roles []string

	// Listen is the HTTP address, or Off. The default is DefaultListen. Every
	// role serves health and metrics there.
	Listen string
	// Token guards writes to the page and the API. Beyond loopback, writes are
	// refused without one.
	Token string
	// Hosts are further names that requests may use in their Host header.
	Hosts []string
	// PublicURL is where users reach the review page. Chat messages link to it.
	PublicURL string

	// NATS names an outside server or cluster. If its URL is empty a server is
	// embedded, and requires the Token, or the User and Password, given here.
	NATS NATS
	// NATSListen is the embedded server's address, or Off. The default is
	// DefaultNATSListen. Beyond loopback it needs a NATS token or password.
	NATSListen string
	// Replicas is the number of copies of each stream in a cluster. The default
	// is 1 for new streams, and no change for existing ones.
	Replicas int

	MITRE, NVD, GitHub Feed
	// Schedule is the cron spec of every poll. The default is DefaultSchedule.
	Schedule string
	// RepositorySchedule replaces Schedule for the repositories of open advisories.
	RepositorySchedule string
	// Lookback is how far back a feed's first poll reads. The default is DefaultLookback.
	Lookback time.Duration
	// MaxAge, if set, passes over a feed's records for unknown advisories that
	// were published longer ago than this.
	MaxAge time.Duration
	// FollowFor is how long after its last change an advisory is ranked again for
	// new commits and tags. The default is DefaultFollowFor.
	FollowFor time.Duration

	// SBOMs are the paths of CycloneDX or SPDX files in JSON, which are read again
	// when they change. With any, or with a package URL in Tracer.Clones.Watch, only
	// the advisories of those packages and of watched repositories are followed.
	SBOMs []string

	Chat Chat

	// IndexWorkers is how many repositories each of the three lanes (news, bulk,
	// polls) updates at once. The default is DefaultIndexWorkers.
	IndexWorkers int
	// RankWorkers is how many advisories each of the two lanes (news, bulk) ranks
	// at once. The default is the number of CPUs, and at least 2.
	RankWorkers int
	// Attempts is how often work is tried before its result is `failed`. The
	// default is DefaultAttempts.
	Attempts int
	// RetryDelay is the wait after a first failure; each later one is three times
	// longer. The default is DefaultRetryDelay.
	RetryDelay time.Duration
	// LeaseTTL is how long a dead worker's work waits for another. It is fixed
	// when the streams are first made. The default is DefaultLeaseTTL.
	LeaseTTL time.Duration

	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Feed holds one feed's settings.
type Feed struct {
	// URL replaces the feed's public address.
	URL string
	// Key is NVD's API key or GitHub's token. It is optional.
	Key string
	// Schedule replaces Config.Schedule for this feed.
	Schedule string
	// Disabled turns the feed off, for lookups too.
	Disabled bool
}

// Chat says which services to tell about what.
type Chat struct {
	// Sinks are like "slack=URL"; the kinds are slack, discord, mattermost and webhook.
	Sinks []string
	// Statuses to announce. The default is linked, found and confirmed.
	Statuses []string
	// Severity is the lowest to announce. The default is any.
	Severity string
	// Repositories to announce, like "github.com/apache". The default is all.
	Repositories []string
	// Secret signs the requests of webhook sinks.
	Secret string
	// Versions is "affected", the default, to pass over an advisory that spares
	// every version in use, or "all".
	Versions string
	// Unfixed also announces an advisory that may affect a version in use and has no known fix.
	Unfixed bool
}

func (c Config) withDefaults() Config {
	if len(c.Roles) == 0 {
		c.Roles = Roles()
	}
	c.Listen = cmp.Or(c.Listen, DefaultListen)
	c.NATSListen = cmp.Or(c.NATSListen, DefaultNATSListen)
	c.Schedule = cmp.Or(c.Schedule, DefaultSchedule)
	for _, own := range []*string{&c.RepositorySchedule, &c.MITRE.Schedule, &c.NVD.Schedule, &c.GitHub.Schedule} {
		*own = cmp.Or(*own, c.Schedule)
	}
	c.Lookback = cmp.Or(c.Lookback, DefaultLookback)
	c.FollowFor = cmp.Or(c.FollowFor, DefaultFollowFor)
	c.IndexWorkers = cmp.Or(c.IndexWorkers, DefaultIndexWorkers)
	c.RankWorkers = cmp.Or(c.RankWorkers, max(2, runtime.GOMAXPROCS(0)))
	c.Attempts = cmp.Or(c.Attempts, DefaultAttempts)
	c.RetryDelay = cmp.Or(c.RetryDelay, DefaultRetryDelay)
	c.LeaseTTL = cmp.Or(c.LeaseTTL, DefaultLeaseTTL)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

// Validate reports every setting that is wrong. It opens nothing.
func (c Config) Validate() error {
	c = c.withDefaults()
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	check(c.Tracer.Data != "", "a data folder is required")
	for _, role := range c.Roles {
		check(slices.Contains(Roles(), role), "unknown role %q; use any of %v", role, Roles())
	}
	specs := []string{c.Schedule, c.RepositorySchedule, c.MITRE.Schedule, c.NVD.Schedule, c.GitHub.Schedule}
	for _, spec := range slices.Compact(slices.Sorted(slices.Values(specs))) {
		_, err := parseSchedule(spec)
		errs = append(errs, err)
	}
	for _, address := range []string{c.Listen, c.NATSListen} {
		_, _, err := net.SplitHostPort(address)
		check(err == nil || address == Off, "listen address %q is not HOST:PORT or %q", address, Off)
	}
	if c.NATS.URL == "" {
		// Whoever can publish can submit records and verdicts.
		host, _, err := net.SplitHostPort(c.NATSListen)
		check(err != nil || host == "localhost" || net.ParseIP(host).IsLoopback() || c.NATS.Token != "" || c.NATS.Password != "",
			"the embedded NATS server needs a token or a password to listen on %s, beyond loopback", c.NATSListen)
		check(c.Replicas <= 1, "the embedded NATS server keeps one replica; %d need a cluster", c.Replicas)
		check(c.NATS.Credentials == "" && c.NATS.CAFile == "" && c.NATS.CertFile == "",
			"NATS credentials and TLS files need an outside server's URL")
	}
	for _, name := range slices.Sorted(maps.Keys(c.feeds())) {
		_, err := c.openFeed(name)
		errs = append(errs, err)
	}
	errs = append(errs, c.NATS.validate(), c.Tracer.Clones.Validate())
	check(c.Replicas >= 0 && c.Replicas <= 5, "replicas must be from 1 to 5")
	check(min(c.IndexWorkers, c.RankWorkers, c.Attempts) > 0, "workers and attempts must be positive")
	check(min(c.Lookback, c.MaxAge, c.FollowFor, c.RetryDelay) >= 0, "durations must not be negative")
	check(c.LeaseTTL >= time.Second, "the lease TTL must be at least a second")
	_, err := c.sinks()
	return errors.Join(append(errs, err)...)
}

func (c Config) has(role string) bool { return slices.Contains(c.Roles, role) }

// feeds returns the settings of the feeds that are on, by name.
func (c Config) feeds() map[string]Feed {
	on := map[string]Feed{advisory.MITRE: c.MITRE, advisory.NVD: c.NVD, advisory.GitHub: c.GitHub}
	maps.DeleteFunc(on, func(_ string, f Feed) bool { return f.Disabled })
	return on
}

func (c Config) openFeed(name string) (feeds.Feed, error) {
	f := c.feeds()[name]
	o := feeds.Options{URL: f.URL, Key: f.Key, Lookback: c.Lookback}
	switch name {
	case advisory.MITRE:
		return feeds.NewMITRE(o)
	case advisory.NVD:
		return feeds.NewNVD(o)
	}
	return feeds.NewGitHub(o)
}

// hosts adds the name in PublicURL, which chat messages send users to.
func (c Config) hosts() []string {
	if u, err := url.Parse(c.PublicURL); err == nil && u.Hostname() != "" {
		return append(slices.Clone(c.Hosts), u.Hostname())
	}
	return c.Hosts
}

func (c Config) sinks() ([]*chat.Sink, error) {
	var sinks []*chat.Sink
	for _, spec := range c.Chat.Sinks {
		sink, err := chat.New(spec, chat.Options{
			Filter: chat.Filter{
				Statuses:     c.Chat.Statuses,
				Severity:     c.Chat.Severity,
				Repositories: c.Chat.Repositories,
				Versions:     c.Chat.Versions,
				Unfixed:      c.Chat.Unfixed,
			},
			Secret:    c.Chat.Secret,
			ReviewURL: c.PublicURL,
		})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(sinks, func(s *chat.Sink) bool { return s.Name() == sink.Name() }) {
			return nil, fmt.Errorf("the same %s sink is given twice", sink.Kind())
		}
		sinks = append(sinks, sink)
	}
	return sinks, nil
}

func parseSchedule(spec string) (cron.Schedule, error) {
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	var schedule cron.Schedule
	// The parser panics on a time zone with nothing after it.
	err := bus.Guard(func() (err error) {
		schedule, err = parser.Parse(spec)
		return err
	})
	if err == nil && schedule.Next(time.Now()).IsZero() {
		err = errors.New("that time never comes")
	}
	if err != nil {
		return nil, fmt.Errorf("schedule %q: %w", spec, err)
	}
	return schedule, nil
}
