package web

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// The replies of a real daemon are held to the file in cmd/patchtrace.
func TestTheOpenAPIFileListsEveryRoute(t *testing.T) {
	var file struct{ Paths map[string]map[string]any }
	if err := yaml.Unmarshal([]byte(openAPI), &file); err != nil {
		t.Fatal(err)
	}
	var listed []string
	for path, methods := range file.Paths {
		for method := range methods {
			listed = append(listed, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(listed)
	if served := slices.Sorted(maps.Keys(new(server).apiRoutes())); !slices.Equal(listed, served) {
		t.Errorf("listed %v\nserved %v", listed, served)
	}
}
