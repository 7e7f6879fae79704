package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The parameters that say where in a queue a curator is.
const (
	// cursorParam is, on the queue, where its page starts; on an advisory, that advisory's own place.
	cursorParam = "cursor"
	// pageParam is, on an advisory, where the page of the queue starts that lists it.
	pageParam = "page"
)

// filters returns the parameters that define a queue. They follow a curator
// from page to page, so that "next" and "back" stay within it.
func filters(values url.Values, more ...string) url.Values {
	names := []string{"status", "repository", "q", "sort", "judged", "open", "since", "until", "package", "version", "limit"}
	kept := url.Values{}
	for _, name := range append(names, more...) {
		if values.Has(name) {
			kept[name] = values[name]
		}
	}
	return kept
}

// placeOf returns the queue that an advisory was opened from, and its place there.
func placeOf(r *http.Request) url.Values { return filters(r.URL.Query(), cursorParam, pageParam) }

// address joins a path and parameters, after setting some, given as names and
// values in turn. Empty ones are left out.
func address(path string, values url.Values, changes ...string) string {
	kept := url.Values{}
	for name := range values {
		kept.Set(name, strings.Join(values[name], ","))
	}
	for pair := range slices.Chunk(changes, 2) {
		kept.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(kept, func(_ string, v []string) bool { return v[0] == "" })
	if len(kept) == 0 {
		return path
	}
	return path + "?" + kept.Encode()
}

func advisoryPath(id string) string { return "/advisories/" + url.PathEscape(id) }

func redirect(w http.ResponseWriter, r *http.Request, address string) error {
	http.Redirect(w, r, address, http.StatusSeeOther)
	return nil
}

// webLink returns an address if it may become a link, or else "".
func webLink(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return ""
	}
	return address
}

// localPath keeps an address only if no browser could read it as another site's.
func localPath(address string) string {
	_, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}

// referringPage returns the page that a form was sent from.
func referringPage(r *http.Request) string {
	u, err := url.Parse(r.Referer())
	if err != nil {
		return "/"
	}
	return localPath(u.RequestURI())
}
