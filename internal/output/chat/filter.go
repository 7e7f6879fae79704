package chat

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/result"
)

// Filter chooses the results that a sink announces.
type Filter struct {
	// Statuses defaults to linked, found and confirmed. Corrections of what a
	// sink has announced are sent whatever it holds.
	Statuses []string
	// Severity is the lowest to announce: low, medium, high or critical.
	// A result with no severity passes only if this is empty.
	Severity string
	// Repositories are like "github.com/apache/tomcat", "github.com/apache" or
	// "github.com/*/tomcat-*". Empty means all.
	Repositories []string
	// Versions is "affected", the default, to pass over an advisory that spares
	// every version in use, or "all".
	Versions string
	// Unfixed also announces, once, an advisory that may affect a version in use
	// and has no known fix.
	Unfixed bool
}

// The values of [Filter.Versions].
const (
	affectedVersions = "affected"
	allVersions      = "all"
)

// override replaces the parts of f that a URL's fragment names.
func (f Filter) override(fragment string) (Filter, error) {
	values, err := url.ParseQuery(fragment)
	if err != nil {
		return f, errors.New("the filter after # is not like status=found&severity=high")
	}
	for key, given := range values {
		list := strings.FieldsFunc(strings.Join(given, ","), func(r rune) bool { return r == ',' || r == ' ' })
		switch strings.ToLower(key) {
		case "status":
			f.Statuses = list
		case "severity":
			f.Severity = strings.Join(list, ",")
		case "repository":
			f.Repositories = list
		case "versions":
			f.Versions = strings.Join(list, ",")
		case "unfixed":
			// A bare "#unfixed" means yes.
			f.Unfixed, err = strconv.ParseBool(cmp.Or(strings.ToLower(strings.Join(list, ",")), "true"))
			if err != nil {
				return f, errors.New("unfixed is true or false")
			}
		default:
			// The key is not quoted: it could be the tail of a secret.
			return f, errors.New("the filter after # may name only status, severity, repository, versions and unfixed")
		}
	}
	return f, nil
}

func (f Filter) validate() error {
	for _, s := range f.Statuses {
		if !slices.Contains(result.Statuses(), result.Status(strings.ToLower(s))) {
			return fmt.Errorf("unknown status %q; use one of %v", s, result.Statuses())
		}
	}
	if f.Severity != "" && severityRank(f.Severity) < 0 {
		return fmt.Errorf("unknown severity %q; use low, medium, high or critical", f.Severity)
	}
	if !slices.Contains([]string{"", affectedVersions, allVersions}, strings.ToLower(f.Versions)) {
		return fmt.Errorf("unknown versions %q; use affected or all", f.Versions)
	}
	for _, pattern := range f.Repositories {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("repository pattern %q: %w", pattern, err)
		}
	}
	return nil
}

func (f Filter) wantsStatus(s result.Status) bool {
	if len(f.Statuses) == 0 {
		return isFix(s)
	}
	return slices.ContainsFunc(f.Statuses, func(wanted string) bool { return strings.EqualFold(wanted, string(s)) })
}

// spares reports whether what is in use makes an advisory of no interest.
func (f Filter) spares(stake inventory.Stake) bool {
	if len(stake.Uses) == 0 {
		return stake.Unrelated
	}
	return !stake.AtRisk() && !strings.EqualFold(f.Versions, allVersions)
}

// covers reports whether the advisory is of interest, whatever its status.
func (f Filter) covers(r result.Result) bool {
	if severityRank(r.Severity) < severityRank(f.Severity) {
		return false
	}
	return len(f.Repositories) == 0 || slices.ContainsFunc(f.Repositories, func(pattern string) bool {
		for name := repositoryName(r.Repository); strings.Trim(name, "./") != ""; name = path.Dir(name) {
			if ok, _ := path.Match(repositoryName(pattern), name); ok {
				return true
			}
		}
		return false
	})
}

func repositoryName(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimRight(strings.ToLower(address), "/"), ".git"), "www.")
}

func severityRank(s string) int {
	return slices.Index([]string{"low", "medium", "high", "critical"}, strings.ToLower(s))
}

func isFix(s result.Status) bool {
	return s == result.Linked || s == result.Found || s == result.Confirmed
}
