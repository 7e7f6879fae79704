// Package depsdevtest is a mock of deps.dev's GetPackage and GetVersion. Paths,
// field names and values follow the service's definition, api/v3/api.proto in
// google/deps.dev, in protobuf's JSON form.
package depsdevtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// The versions that every package has. Only the default one has a source.
const (
	defaultVersion = "2.0.0+build.1"
	otherVersion   = "3.0.0-rc.1"
)

// Package is what the mock knows of one package.
type Package struct {
	// System is the service's name for the registry, such as NPM or CARGO.
	System, Name string
	// Project, such as github.com/owner/name, is the source on a forge that the service knows.
	Project string
	// Provenance is UNVERIFIED_METADATA unless set.
	Provenance string
	// Link is the source as the metadata gives it.
	Link string
}

// Server is a running mock.
type Server struct {
	URL      string
	packages []Package

	mu       sync.Mutex
	requests int
	outage   http.HandlerFunc
}

// Start serves packages until the test ends.
func Start(t testing.TB, packages ...Package) *Server {
	s := &Server{packages: packages}
	routes := http.NewServeMux()
	routes.Handle("GET /v3/systems/{system}/packages/{name}", s.handler(getPackage))
	routes.Handle("GET /v3/systems/{system}/packages/{name}/versions/{version}", s.handler(getVersion))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests counts the requests so far.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Break has outage answer every request, until it is called with nil.
func (s *Server) Break(outage http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = outage
}

type object = map[string]any

func (s *Server) handler(method func(p Package, version string) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		outage := s.outage
		s.mu.Unlock()
		if outage != nil {
			outage(w, r)
			return
		}
		for _, p := range s.packages {
			if strings.EqualFold(p.System, r.PathValue("system")) && p.Name == r.PathValue("name") {
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(method(p, r.PathValue("version"))) // the client may have left
				return
			}
		}
		http.Error(w, "package not found", http.StatusNotFound)
	}
}

func (p Package) version(name string) object {
	return object{
		"versionKey":  object{"system": p.System, "name": p.Name, "version": name},
		"publishedAt": "2024-01-02T03:04:05Z",
		"isDefault":   name == defaultVersion,
	}
}

func getPackage(p Package, _ string) object {
	return object{
		"packageKey": object{"system": p.System, "name": p.Name},
		"versions":   []object{p.version(defaultVersion), p.version(otherVersion)},
	}
}

func getVersion(p Package, version string) object {
	links := []object{{"label": "HOMEPAGE", "url": "https://github.com/example/home"}}
	projects := []object{project("github.com/example/tracker", "ISSUE_TRACKER", "")}
	if p.Link != "" && version == defaultVersion {
		links = append(links, object{"label": "SOURCE_REPO", "url": p.Link})
	}
	if p.Project != "" && version == defaultVersion {
		projects = append(projects, project(p.Project, "SOURCE_REPO", p.Provenance))
	}
	reply := p.version(version)
	reply["links"] = links
	reply["relatedProjects"] = projects
	return reply
}

func project(id, relation, provenance string) object {
	if provenance == "" {
		provenance = "UNVERIFIED_METADATA"
	}
	return object{"projectKey": object{"id": id}, "relationType": relation, "relationProvenance": provenance}
}
