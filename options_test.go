package patchtrace_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace"
)

// An outside program cannot import internal packages, so their types need an alias here.
func TestEveryOptionCanBeNamedFromOutside(t *testing.T) {
	aliased := []reflect.Type{
		reflect.TypeFor[patchtrace.CloneOptions](),
		reflect.TypeFor[patchtrace.CloneToken](),
		reflect.TypeFor[patchtrace.Mirror](),
		reflect.TypeFor[patchtrace.ElasticsearchOptions](),
		reflect.TypeFor[patchtrace.EmbedderOptions](),
		reflect.TypeFor[patchtrace.EntitiesOptions](),
		reflect.TypeFor[patchtrace.JudgeOptions](),
		reflect.TypeFor[patchtrace.LocateOptions](),
	}
	var visit func(path string, option reflect.Type)
	visit = func(path string, option reflect.Type) {
		if strings.Contains(option.PkgPath(), "/internal/") && !slices.Contains(aliased, option) {
			t.Errorf("%s has the type %s, which has no alias", path, option)
		}
		switch option.Kind() {
		case reflect.Slice, reflect.Map, reflect.Pointer:
			visit(path, option.Elem())
		case reflect.Struct:
			for field := range option.Fields() {
				if field.IsExported() {
					visit(path+"."+field.Name, field.Type)
				}
			}
		}
	}
	visit("Options", reflect.TypeFor[patchtrace.Options]())
}
