package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
	"github.com/patchtrace/patchtrace/result"
)

// contract holds a daemon's replies to the OpenAPI file and the schema that it serves.
type contract struct {
	served
	file     map[string]any
	compiler *jsonschema.Compiler
}

func newContract(s served) contract {
	s.t.Helper()
	c := contract{served: s, compiler: jsonschema.NewCompiler()}
	c.compiler.AssertFormat()
	_, file := s.request(http.MethodGet, "/v1/openapi.yaml", "")
	_, text := s.request(http.MethodGet, "/v1/result.schema.json", "")
	schema, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err := errors.Join(err, yaml.Unmarshal([]byte(file), &c.file), c.compiler.AddResource("mem://v1/openapi.yaml", c.file), c.compiler.AddResource("mem://v1/result.schema.json", schema)); err != nil {
		s.t.Fatal(err)
	}
	_, text = s.request(http.MethodGet, "/v1/finding.schema.json", "")
	schema, err = jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err := errors.Join(err, c.compiler.AddResource("mem://v1/finding.schema.json", schema)); err != nil {
		s.t.Fatal(err)
	}
	return c
}

// call makes a request on a route such as "GET /v1/results/{id}?a=b", and checks the reply.
func (c contract) call(want int, route, id, body string) string {
	c.t.Helper()
	method, target, _ := strings.Cut(route, " ")
	path, _, _ := strings.Cut(target, "?")
	code, reply := c.request(method, strings.Replace(target, "{id}", id, 1), body)
	if code != want {
		c.t.Fatalf("%s: %d %s", route, code, reply)
	}
	status := strconv.Itoa(code)
	if code >= http.StatusBadRequest {
		status = "default"
	}
	var node any = c.file
	pointer := "#"
	for _, key := range []string{"paths", path, strings.ToLower(method), "responses", status} {
		node, pointer = node.(map[string]any)[key], pointer+"/"+strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(key)
	}
	if shared, ok := node.(map[string]any)["$ref"].(string); ok {
		pointer = shared
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(reply))
	if err := errors.Join(err, c.compiler.MustCompile("mem://v1/openapi.yaml"+pointer+"/content/application~1json/schema").Validate(value)); err != nil {
		c.t.Errorf("%s: %v\n%s", route, err, reply)
	}
	return reply
}

func TestTheAPIKeepsItsContract(t *testing.T) {
	w := newWorld(t)
	p, fix := w.fixed("unpack", "CVE-2026-1200", 10)
	p.Branch("old", "v1.0.0~2")
	p.CherryPick(fix)
	c := newContract(w.serve())
	linked := p.flaw("CVE-2026-1201")
	linked.References = []string{p.url + "/commit/" + fix}
	records := []any{p.flaw("CVE-2026-1200").CVE(), linked.GitHub(), "no record"}
	for i, r := range []feedtest.Record{{}, {Rejected: true}, {Repository: forge + "example/gone"}, {References: []string{forge + "example/gone/commit/5f18bcb"}}} {
		r.ID = fmt.Sprint("CVE-2026-", 1202+i)
		records = append(records, r.NVD())
	}
	if receipt := c.call(http.StatusAccepted, "POST /v1/advisories", "", asJSON(t, records)); strings.Count(receipt, "CVE-") != 6 || !strings.Contains(receipt, "#3") {
		t.Errorf("the receipt is %s", receipt)
	}
	var ids []string
	for i := range 6 {
		id := fmt.Sprint("CVE-2026-", 1200+i)
		ids = append(ids, c.result(id, "answered", func(result.Result) bool { return true }).ID)
		for _, route := range []string{"GET /v1/results/{id}", "GET /v1/results/{id}/osv", "GET /v1/advisories/{id}"} {
			c.call(http.StatusOK, route, id, "")
		}
	}

	var listed []string
	for cursor := ""; len(listed) == 0 || cursor != ""; {
		var page struct {
			Results []struct{ ID string }
			Next    string
		}
		if err := json.Unmarshal([]byte(c.call(http.StatusOK, "GET /v1/results?limit=4&sort=published&cursor="+cursor, "", "")), &page); err != nil || len(page.Results) > 4 {
			t.Fatal(page, err)
		}
		for _, row := range page.Results {
			listed = append(listed, row.ID)
		}
		cursor = page.Next
	}
	if slices.Sort(listed); !slices.Equal(listed, ids) {
		t.Errorf("the pages list %v", listed)
	}

	const verdicts = "POST /v1/results/{id}/verdicts"
	if reply := c.call(http.StatusOK, verdicts, ids[0], `{"commit": "`+fix[:8]+`", "decision": "confirm", "comment": "Yes."}`); !strings.Contains(reply, `"status":"confirmed"`) {
		t.Errorf("after the verdict: %s", reply)
	}
	c.call(http.StatusOK, "POST /v1/results/{id}/repository", ids[2], `{"url": "example/unpack"}`)
	c.call(http.StatusOK, "GET /v1/status", "", "")
	c.call(http.StatusBadRequest, verdicts, ids[0], `{"commit": "0000000", "decision": "confirm"}`)
	c.call(http.StatusBadRequest, "GET /v1/results?status=odd", "", "")
	c.call(http.StatusConflict, "GET /v1/results/{id}/osv?variant=github", ids[0], "")
	c.call(http.StatusNotFound, "GET /v1/results/{id}", "CVE-2026-9999", "")
	c.call(http.StatusNotFound, "POST /v1/advisories", "", "CVE-2026-9999")
}

func TestTheAPIConfirmsACommitThatIsNotMergedYet(t *testing.T) {
	const id = "CVE-2026-1001"
	w := newWorld(t)
	p := w.project("unpack", 10)
	p.Git("checkout", "--quiet", "--detach")
	fix := p.fix(id)
	p.Git("update-ref", "refs/pull/7/head", fix)
	p.Checkout("main")
	s := w.serve()
	w.Put(feedtest.MITRE, p.flaw(id))
	s.status(id, result.Uncertain)

	verdict := asJSON(t, map[string]string{"commit": fix, "decision": "confirm"})
	if code, body := s.request(http.MethodPost, "/v1/results/"+id+"/verdicts", verdict); code/100 != 2 {
		t.Fatalf("status %d: %s", code, body)
	}
	s.result(id, "warning of the commit", func(r result.Result) bool {
		return r.Status == result.Uncertain && len(r.Warnings) > 0 && r.Warnings[0].Kind == "unreachable"
	})
	p.Git("merge", "--quiet", "--ff-only", fix)
	s.status(id, result.Confirmed)
}
