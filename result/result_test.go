package result_test

import (
	"encoding/json"
	"go/build"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/result"
)

// fill gives every field a random value that is not its zero.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(random.Int64N(1<<33), random.Int64N(1e9)).UTC()))
			return
		}
		for _, field := range v.Fields() {
			fill(field, random)
		}
	case reflect.Slice:
		n := 1 + random.IntN(2)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(v.Index(i), random)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.String:
		v.SetString(string([]rune{random.Int32N(0x80), random.Int32N(0xd000), 0x1f600}))
	case reflect.Int:
		v.SetInt(1 + random.Int64N(1000))
	case reflect.Float64:
		v.SetFloat(random.Float64())
	default:
		v.SetBool(true)
	}
}

func TestAResultSurvivesARoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var sent, got result.Result
		fill(reflect.ValueOf(&sent).Elem(), random)
		data, err := json.Marshal(sent)
		if err != nil || json.Unmarshal(data, &got) != nil || !reflect.DeepEqual(got, sent) {
			t.Fatalf("sent %+v\ngot  %+v (%v)", sent, got, err)
		}
	}
}

func TestTheSchemaNamesEveryFieldAndStatus(t *testing.T) {
	type object struct {
		Properties map[string]struct{ Enum []result.Status }
	}
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	if err := json.Unmarshal([]byte(result.JSONSchema), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Defs["result"] = schema.object
	for _, value := range []any{
		result.Result{}, result.Candidate{}, result.Equivalent{}, result.Note{}, result.Verdict{}, result.Conclusion{},
		result.Part{}, result.Opinion{},
		result.Stated{}, result.Range{}, result.Affected{}, result.Start{}, result.Line{}, result.Span{}, result.Function{}, result.CommitRange{},
	} {
		kind := reflect.TypeOf(value)
		described := schema.Defs[strings.ToLower(kind.Name())].Properties
		for field := range kind.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if _, ok := described[name]; !ok || len(described) != kind.NumField() {
				t.Errorf("%s.%s: the schema differs", kind.Name(), name)
			}
		}
	}
	if got := schema.Properties["status"].Enum; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(result.Statuses()))) {
		t.Errorf("the schema's statuses are %v", got)
	}
}

func TestSubscribersNeedOnlyTheStandardLibrary(t *testing.T) {
	p, err := build.ImportDir(".", 0)
	if err != nil || slices.ContainsFunc(p.Imports, func(path string) bool { return strings.Contains(path, ".") }) {
		t.Errorf("imports %v: %v", p.Imports, err)
	}
}
