package learn

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/locate/clue"
	"github.com/patchtrace/patchtrace/internal/locate/products"
)

const hash = "0123456789abcdef0123456789abcdef01234567"

var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func record(number int, vendor, product string, links ...string) advisory.Advisory {
	a := advisory.Advisory{
		ID:          fmt.Sprint("CVE-2020-", 10000+number),
		Sources:     []string{advisory.MITRE},
		Published:   start.AddDate(0, 0, number),
		Products:    []advisory.Product{{Vendor: vendor, Name: product}},
		Description: product + " before 1.2 has a flaw in its portal.",
	}
	for _, link := range links {
		a.References = append(a.References, advisory.Reference{URL: link})
	}
	return a
}

// history is two years of records: of a vendor with ever new plugins, of a
// project with a mirror, of a closed vendor, and of a project named with a common word.
func history() (records []advisory.Advisory) {
	for day := 0; day < 720; day += 4 {
		plugin := fmt.Sprintf("%c%c", 'a'+day/4%26, 'a'+day/4/26)
		records = append(records,
			record(day, "Maker", "Maker "+plugin+" Plugin", "https://github.com/maker-ci/"+plugin+"-plugin/commit/"+hash),
			record(day+1, "Penworks", "Quillbox",
				"https://git.penworks.example/quill.git/commit/"+hash, "https://github.com/penworks/quill/commit/"+hash),
			record(day+2, "Closed", "Router "+plugin),
		)
	}
	return append(records, record(3, "Someone", "Portal", "https://github.com/someone/portal/commit/"+hash))
}

func TestACatalogIsLearnedFromRecords(t *testing.T) {
	file, _, err := Catalog(t.Context(), history())
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := products.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	for want, a := range map[string]advisory.Advisory{
		"https://github.com/penworks/quill":       record(800, "Penworks", "Quillbox"),
		"https://github.com/maker-ci/nib-plugin":  record(801, "Maker", "Maker Nib Plugin"),
		"none for a closed product":               record(802, "Closed", "Router X"),
		"none for a common word of another maker": record(803, "Other", "Portal"),
	} {
		profile := clue.Read(a)
		likely := slices.DeleteFunc(catalog.Matches(&profile), func(m products.Match) bool { return m.Chance < 0.5 })
		if none := strings.HasPrefix(want, "none"); none != (len(likely) == 0) || !none && likely[0].URL != want {
			t.Errorf("want %s, got %v", want, likely)
		}
	}
	if got := catalog.Mirrors("https://git.penworks.example/quill.git"); !slices.Equal(got, []string{"https://github.com/penworks/quill"}) {
		t.Errorf("the mirrors are %v", got)
	}

	reversed := history()
	slices.Reverse(reversed)
	if again, _, _ := Catalog(t.Context(), reversed); !bytes.Equal(file, again) {
		t.Error("the order of the records changes the catalog")
	}
	file[len(file)/2]++
	if _, err := products.Parse(file); err == nil {
		t.Error("a damaged catalog was opened")
	}
}

func TestOnlyRecordsFromBeforeTheDateAreRead(t *testing.T) {
	dir := t.TempDir()
	lines := `{"id": "GHSA-aaaa-bbbb-2222", "modified": "2021-01-01T00:00:00Z", "published": "2020-01-01T00:00:00Z"}
{"id": "GHSA-aaaa-bbbb-3333", "modified": "2021-01-01T00:00:00Z", "published": "2021-01-01T00:00:00Z",
 "database_specific": {"nvd_published_at": "2019-01-01T00:00:00Z"}}
{"candidate": "CVE-2020-10001", "public_date": "2020-02-01 10:00:00 UTC", "packages": {"focal": {"quill": {"patches": [
 {"source": "upstream", "text": "https://github.com/penworks/quill/commit/` + hash + ` (1.2)"},
 {"source": "vendor", "text": "https://github.com/shipper/quill/commit/` + hash + `"}]}}}}
{"no": "record"}`
	if err := os.WriteFile(filepath.Join(dir, "records.jsonl"), []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	corpus := Corpus{Before: start.AddDate(0, 6, 0)}
	if err := corpus.Read(t.Context(), dir); err != nil || len(corpus.Records) != 2 || corpus.Skipped != 1 {
		t.Fatalf("got %v, %d skipped, %v", corpus.Records, corpus.Skipped, err)
	}
	if links := corpus.Records[1].FixLinks(); len(links) != 1 || links[0].Repository != "https://github.com/penworks/quill" {
		t.Errorf("Ubuntu's record links %v", links)
	}
}
