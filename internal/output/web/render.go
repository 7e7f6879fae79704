package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/text/terse"
	"github.com/patchtrace/patchtrace/result"
)

//go:embed templates assets
var files embed.FS

func (s *server) pageRoutes() map[string]handler {
	return map[string]handler{
		"GET /{$}":                         s.queuePage,
		"GET /advisories/{id}":             s.advisoryPage,
		"GET /advisories/{id}/next":        s.nextAdvisory,
		"POST /advisories/{id}/verdicts":   s.verdictForm,
		"POST /advisories/{id}/repository": s.repositoryForm,
		"GET /submit":                      s.submitPage,
		"POST /submit":                     s.submitForm,
		"GET /status":                      s.statusPage,
		"GET " + loginPath:                 s.loginPage,
		"POST " + loginPath:                s.login,
		"POST /logout":                     s.logout,
		"GET /assets/{name}":               asset,
	}
}

// parsePages gives each page its own copy of the layout, since all define "main".
func parsePages() (map[string]*template.Template, error) {
	version, err := assetVersion()
	if err != nil {
		return nil, err
	}
	layout, err := template.New("layout.html").Funcs(template.FuncMap{
		"asset":        func(name string) string { return "/assets/" + name + "?v=" + version },
		"advisoryPath": advisoryPath, "web": webLink, "repository": repositoryName, "label": label,
		"short": terse.Hash, "percent": percent, "date": date, "ago": ago, "count": count,
		"join": strings.Join, "visible": visible, "nvdNotice": func() string { return feeds.NVDNotice },
	}).ParseFS(files, "templates/layout.html")
	if err != nil {
		return nil, err
	}
	pages := map[string]*template.Template{}
	for _, name := range []string{"queue", "advisory", "submit", "status", "login", "error"} {
		page, err := layout.Clone()
		if err != nil {
			return nil, err
		}
		if pages[name], err = page.ParseFS(files, "templates/"+name+"*.html"); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

// assetVersion changes with the assets, so that browsers can keep them for good.
func assetVersion() (string, error) {
	sum := sha256.New()
	entries, err := files.ReadDir("assets")
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		data, err := files.ReadFile("assets/" + entry.Name())
		if err != nil {
			return "", err
		}
		sum.Write(data)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil)), nil
}

func asset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	data, err := fs.ReadFile(files, "assets/"+name)
	if err != nil {
		return refuse(http.StatusNotFound, "there is no such asset")
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	return write(w, http.StatusOK, mime.TypeByExtension(path.Ext(name)), data)
}

// frame is what every template receives. V is the page's own view.
type frame struct {
	Page, Title string
	// Here is an address to come back to.
	Here               string
	MayWrite, HasToken bool
	V                  any
}

func (s *server) render(w http.ResponseWriter, r *http.Request, status int, page, title string, view any) error {
	f := frame{Page: page, Title: title, Here: "/", MayWrite: s.guard.mayWrite(r), HasToken: s.guard.token != "", V: view}
	if r.Method == http.MethodGet {
		f.Here = r.URL.RequestURI()
	}
	var body bytes.Buffer
	if err := s.pages[page].Execute(&body, f); err != nil {
		return fmt.Errorf("render the %s page: %w", page, err)
	}
	return write(w, status, "text/html; charset=utf-8", body.Bytes())
}

func redirect(w http.ResponseWriter, r *http.Request, address string) error {
	http.Redirect(w, r, address, http.StatusSeeOther)
	return nil
}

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

// webLink returns an address if it may become a link, or else "".
func webLink(address string) string {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return ""
	}
	return address
}

func repositoryName(address string) string {
	return strings.TrimPrefix(advisory.RepositoryKey(address), "github.com/")
}

func label(s result.Status) string { return strings.ReplaceAll(string(s), "_", " ") }

// percent rounds down, so that nothing uncertain reads as 90%, and nothing as certain.
func percent(confidence float64) string {
	if confidence < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", min(int(confidence*100+1e-9), 99))
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(d.Hours()))
	}
	return date(t)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
