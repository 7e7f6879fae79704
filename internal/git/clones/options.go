package clones

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"strings"
	"time"
)

// The limits that a zero in [Options] stands for.
const (
	DefaultMaxSize      = 2 << 30
	DefaultDiskBudget   = 50 << 30
	DefaultTimeout      = 30 * time.Minute
	DefaultStallTimeout = 2 * time.Minute
)

// DefaultHosts returns the hosts that advisories may name unless
// [Options.AllowedHosts] says otherwise: public forges, and the servers of
// large projects.
func DefaultHosts() []string {
	return []string{
		"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitee.com", "gitea.com",
		"git.sr.ht", "*.googlesource.com", "git.kernel.org", "git.savannah.gnu.org",
		"git.savannah.nongnu.org", "sourceware.org", "gitlab.gnome.org", "gitlab.freedesktop.org",
		"invent.kde.org", "salsa.debian.org", "gitlab.eclipse.org", "gitbox.apache.org", "opendev.org",
		"code.videolan.org", "git.ffmpeg.org", "git.postgresql.org", "git.samba.org",
		"git.drupalcode.org", "git.code.sf.net", "git.launchpad.net", "code.qt.io", "pagure.io",
		"code.ffmpeg.org", "gerrit.wikimedia.org", "dev.azure.com", "*.visualstudio.com",
		"https.git.savannah.gnu.org", "https.git.savannah.nongnu.org", // where Savannah redirects to
	}
}

// Options configures a [Store]. A zero value means the default.
type Options struct {
	// Mirrors say where to clone from. The longest matching prefix wins.
	Mirrors []Mirror
	// AllowedHosts are the hosts that an advisory may name, as patterns such as
	// "*.example.org". The word "default" stands for [DefaultHosts].
	AllowedHosts []string
	// Tokens lift a host's limits on anonymous clones, and open its private repositories.
	Tokens []Token
	// NoWait makes a clone from a host that is throttling fail at once, for a
	// caller that has a queue. Otherwise it waits for up to two minutes.
	NoWait bool
	// Watch limits the repositories that an advisory may name to those under
	// patterns such as "github.com/apache" or "*/tomcat*". Empty means all.
	Watch []string
	// MaxSize caps the bytes of one clone.
	MaxSize int64
	// DiskBudget caps the bytes of all clones and indexes that are not in use.
	DiskBudget int64
	// Timeout caps one clone or fetch.
	Timeout time.Duration
	// StallTimeout caps the time for which a remote may send nothing.
	StallTimeout time.Duration
	Logger       *slog.Logger
	// Progress hears of downloads, in MiB; total is 0 until the last call.
	Progress func(repo, stage string, done, total int)
}

// Validate reports the first option that cannot work.
func (o Options) Validate() error {
	if o.MaxSize < 0 || o.DiskBudget < 0 || o.Timeout < 0 || o.StallTimeout < 0 {
		return errors.New("a limit on clones is negative")
	}
	for _, host := range o.AllowedHosts {
		if _, err := path.Match(host, ""); err != nil || host == "" || strings.Contains(host, "/") {
			return fmt.Errorf("allowed host %q: want a name such as git.example.org or *.example.org", redact(host))
		}
	}
	for _, pattern := range o.Watch {
		if _, err := path.Match(pattern, ""); err != nil || trimPattern(pattern) == "" {
			return fmt.Errorf("watch pattern %q: want one such as github.com/apache/*", redact(pattern))
		}
	}
	for _, m := range o.Mirrors {
		if err := m.validate(); err != nil {
			return err
		}
	}
	for _, t := range o.Tokens {
		if err := t.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.MaxSize = cmp.Or(o.MaxSize, DefaultMaxSize)
	o.DiskBudget = cmp.Or(o.DiskBudget, DefaultDiskBudget)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.StallTimeout = cmp.Or(o.StallTimeout, DefaultStallTimeout)
	var hosts []string
	for _, host := range o.AllowedHosts {
		if host == "default" {
			hosts = append(hosts, DefaultHosts()...)
		} else {
			hosts = append(hosts, strings.ToLower(host))
		}
	}
	if o.AllowedHosts = hosts; len(hosts) == 0 {
		o.AllowedHosts = DefaultHosts()
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Progress == nil {
		o.Progress = func(string, string, int, int) {}
	}
	return o
}

func (o Options) allows(host string) bool {
	for _, pattern := range o.AllowedHosts {
		if ok, _ := path.Match(pattern, plainHost(host)); ok {
			return true
		}
	}
	return false
}

// watches reports whether a pattern matches the leading segments of name,
// which is "host/path" in lower case. A pattern may leave out the host.
func (o Options) watches(name string) bool {
	segments := strings.Split(name, "/")
	for _, pattern := range o.Watch {
		pattern = trimPattern(pattern)
		n := strings.Count(pattern, "/") + 1
		starts := 2
		if first, _, _ := strings.Cut(pattern, "/"); strings.Contains(first, ".") {
			starts = 1 // or any forge's user "github.com" would match
		}
		for start := 0; start < starts && start+n <= len(segments); start++ {
			if ok, _ := path.Match(pattern, strings.Join(segments[start:start+n], "/")); ok {
				return true
			}
		}
	}
	return len(o.Watch) == 0
}

func trimPattern(pattern string) string {
	pattern = strings.TrimPrefix(strings.ToLower(pattern), "https://")
	return strings.TrimSuffix(strings.Trim(pattern, "/"), ".git")
}
