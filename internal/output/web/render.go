package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/text/terse"
)

//go:embed templates assets
var files embed.FS

func (s *server) pageRoutes() map[string]handler {
	return map[string]handler{
		"GET /{$}":                         s.queuePage,
		"POST /verdicts":                   s.confirmMarkedForm,
		"GET /advisories/{id}":             s.advisoryPage,
		"GET /advisories/{id}/next":        s.nextAdvisory,
		"POST /advisories/{id}/verdicts":   s.onAdvisory(s.verdictForm),
		"POST /advisories/{id}/repository": s.onAdvisory(s.repositoryForm),
		"POST /advisories/{id}/retry":      s.onAdvisory(s.retryForm),
		"GET /submit":                      s.submitPage,
		"POST /submit":                     s.submitForm,
		"GET /status":                      s.statusPage,
		"GET " + loginPath:                 s.loginPage,
		"POST " + loginPath:                s.login,
		"POST " + logoutPath:               s.logout,
		"GET /assets/{version}/{name}":     asset,
	}
}

// parsePages gives each page its own copy of the layout, since all define "main".
func parsePages() (map[string]*template.Template, error) {
	version, err := assetVersion()
	if err != nil {
		return nil, err
	}
	layout, err := template.New("layout.html").Funcs(template.FuncMap{
		"asset":        func(name string) string { return "/assets/" + version + "/" + name },
		"nvdNotice":    func() string { return feeds.NVDNotice },
		"advisoryPath": advisoryPath,
		"web":          webLink,
		"repository":   repositoryName,
		"label":        label,
		"words":        words,
		"spanned":      spanned,
		"decided":      decided,
		"short":        terse.Hash,
		"percent":      percent,
		"date":         date,
		"ago":          ago,
		"due":          due,
		"count":        count,
		"join":         strings.Join,
		"visible":      visible,
	}).ParseFS(files, "templates/layout*.html")
	if err != nil {
		return nil, err
	}
	pages := map[string]*template.Template{}
	for _, name := range []string{"queue", "advisory", "submit", "status", "login", "error"} {
		page, err := layout.Clone()
		if err != nil {
			return nil, err
		}
		pages[name], err = page.ParseFS(files, "templates/"+name+"*.html")
		if err != nil {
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

// frame is what every template receives.
type frame struct {
	// Page names the template, and V is its own view.
	Page, Title string
	V           any
	// Here is an address that shows the page again. It defaults to the request's, or for a form to its page's.
	Here string
	// Status defaults to 200.
	Status int

	MayWrite, HasToken bool
}

func (s *server) render(w http.ResponseWriter, r *http.Request, f frame) error {
	here := r.URL.RequestURI()
	if r.Method == http.MethodPost {
		here = referringPage(r)
	}
	f.Here = cmp.Or(f.Here, here)
	f.HasToken = s.guard.token != ""
	f.MayWrite, _ = s.guard.mayWrite(r) // in doubt, the page offers to sign in
	var body bytes.Buffer
	if err := s.pages[f.Page].Execute(&body, f); err != nil {
		return fmt.Errorf("render the %s page: %w", f.Page, err)
	}
	return write(w, cmp.Or(f.Status, http.StatusOK), "text/html; charset=utf-8", body.Bytes())
}

// renderError shows why a request failed. A form that needed the token leads to signing in, and then back.
func (s *server) renderError(w http.ResponseWriter, r *http.Request, status int, text string) error {
	if status == http.StatusUnauthorized {
		return s.renderLogin(w, r, status, loginView{Back: referringPage(r), Problem: "You are not signed in, so nothing was saved."})
	}
	return s.render(w, r, frame{Page: "error", Title: http.StatusText(status), Status: status, V: text})
}
