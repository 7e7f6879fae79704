package findings

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/patchtrace/patchtrace/result"
)

func examples() []result.Finding {
	place := result.Place{Kind: result.FlawedCode, Path: "third party/a#1.c", Line: 10, EndLine: 12}
	whole := result.Place{Kind: result.ChangedCode, Path: "b.c"}
	found := []result.Finding{
		{State: result.Vulnerable, Evidence: []result.Place{place, place, whole}, Severity: "high", Releases: []string{"v1.1"}},
		{State: result.Fixed, Evidence: []result.Place{place}, Aliases: []string{"GHSA-aaaa-bbbb-cccc"}},
		{State: result.NotAffected},
		{State: result.Unknown, Evidence: []result.Place{whole}},
		{State: result.Unknown},
	}
	for i := range found {
		found[i].ID = "CVE-2026-100" + string(rune('0'+i))
		found[i].Reason = "see [this](1)"
		found[i].Repository = "https://github.com/o/lib"
		found[i].Checked = strings.Repeat("a", 40)
	}
	return found
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func validate(t *testing.T, document, schema []byte) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(schema)))); err != nil {
		t.Fatal(err)
	}
	if err := compiler.MustCompile("schema.json").Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))); err != nil {
		t.Error(err)
	}
}

// oasisSchema returns SARIF's published schema, which the library holds as its one raw string.
func oasisSchema() []byte {
	library := reflect.TypeFor[sarif.Report]().PkgPath()
	dir := must(exec.Command("go", "list", "-f", "{{.Dir}}", library).Output())
	source := must(os.ReadFile(filepath.Join(string(bytes.TrimSpace(dir)), "schema.go")))
	return bytes.Split(source, []byte("`"))[1]
}

func TestSARIF(t *testing.T) {
	document, err := SARIF(examples(), true)
	if err != nil {
		t.Fatal(err)
	}
	validate(t, document, oasisSchema())
	var report sarif.Report
	if err := json.Unmarshal(document, &report); err != nil {
		t.Fatal(err)
	}
	run := report.Runs[0]
	if len(run.Results) != 2 || run.Results[0].Level != "error" || run.Results[1].Kind != "review" {
		t.Fatalf("results: %s", document)
	}
	at := run.Results[0].Locations[0].PhysicalLocation
	if *at.ArtifactLocation.URI != "third%20party/a%231.c" || *at.Region.StartLine != 10 || *at.Region.EndLine != 12 {
		t.Errorf("location: %s", document)
	}
	if len(run.Invocations[0].ToolExecutionNotifications) != 1 || strings.Contains(*run.Results[0].Message.Text, " [this]") {
		t.Errorf("messages: %s", document)
	}
}

func TestOpenVEX(t *testing.T) {
	for want, o := range map[string]VEXOptions{
		"pkg:npm/shop@1.0.0":          {Product: "pkg:npm/shop@1.0.0", Tree: "."},
		"pkg:generic/my%20fork":       {Tree: "/src/my fork/"},
		"pkg:generic/lib@v1?vcs_url=": {Ref: "v1"},
	} {
		o.Time = time.Now()
		document, err := OpenVEX(examples(), o)
		if err != nil {
			t.Fatal(err)
		}
		// No Go module holds this schema. It is openvex_json_schema.json in the openvex/spec repository.
		if file := os.Getenv("OPENVEX_SCHEMA"); file != "" {
			validate(t, document, must(os.ReadFile(file)))
		}
		var vex struct {
			Statements []struct {
				Status, Justification string
				Action                string `json:"action_statement"`
				Products              []map[string]string
			}
		}
		if err := json.Unmarshal(document, &vex); err != nil {
			t.Fatal(err)
		}
		for i, status := range []string{"affected", "fixed", "not_affected", "under_investigation"} {
			s := vex.Statements[i]
			// The schema requires an action of the one, and a justification of the other.
			complete := (s.Action != "") == (status == "affected") && (s.Justification != "") == (status == "not_affected")
			if s.Status != status || !complete || !strings.HasPrefix(s.Products[0]["@id"], want) {
				t.Errorf("%s: statement %d is %+v", want, i, s)
			}
		}
	}
}
