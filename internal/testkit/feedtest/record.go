package feedtest

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"time"
)

// Record is a made-up advisory, which each feed serves in its own format.
type Record struct {
	ID, Description string
	// Repository is listed as a reference, before the others.
	Repository string
	References []string
	// Fixed is the first version without the flaw.
	Fixed    string
	Rejected bool
	// Published and Modified default to when the record is put.
	Published, Modified time.Time
}

type object = map[string]any

// GHSA is the id that the GitHub feed gives the record.
func (r Record) GHSA() string {
	h := fnv.New64a()
	_, _ = h.Write([]byte(r.ID)) // a hash takes everything
	s := fmt.Sprintf("%016x", h.Sum64())
	return "GHSA-" + s[4:8] + "-" + s[8:12] + "-" + s[12:]
}

func (r Record) dated(now time.Time) Record {
	r.Published, r.Modified = cmp.Or(r.Published, now).UTC(), cmp.Or(r.Modified, now).UTC()
	return r
}

func (r Record) links() (urls []string, objects []object) {
	for _, url := range append([]string{r.Repository}, r.References...) {
		if url != "" {
			urls, objects = append(urls, url), append(objects, object{"url": url})
		}
	}
	return urls, objects
}

// CVE is the record as CVE JSON 5.
func (r Record) CVE() any {
	_, references := r.links()
	state, cna := "PUBLISHED", object{"descriptions": []object{{"lang": "en", "value": r.Description}}, "references": references}
	if r.Fixed != "" {
		cna["affected"] = []object{{"product": "example", "versions": []object{{"version": "0", "lessThan": r.Fixed, "status": "affected"}}}}
	}
	if r.Rejected {
		state, cna = "REJECTED", object{"rejectedReasons": []object{{"lang": "en", "value": "Not a vulnerability."}}}
	}
	return object{
		"dataType": "CVE_RECORD", "dataVersion": "5.1", "containers": object{"cna": cna},
		"cveMetadata": object{"cveId": r.ID, "state": state, "dateReserved": r.Published.AddDate(0, 0, -7), "datePublished": r.Published, "dateUpdated": r.Modified},
	}
}

// NVD is the record as an item of NVD's pages.
func (r Record) NVD() any {
	const layout = "2006-01-02T15:04:05.000"
	_, references := r.links()
	status := "Analyzed"
	if r.Rejected {
		status = "Rejected"
	}
	return object{"cve": object{
		"id": r.ID, "vulnStatus": status, "published": r.Published.Format(layout), "lastModified": r.Modified.Format(layout),
		"descriptions": []object{{"lang": "en", "value": r.Description}}, "references": references,
	}}
}

// GitHub is the record as a global security advisory.
func (r Record) GitHub() any {
	urls, _ := r.links()
	return object{
		"ghsa_id": r.GHSA(), "cve_id": r.ID, "description": r.Description, "severity": "high",
		"source_code_location": r.Repository, "references": urls,
		"published_at": r.Published.Format(time.RFC3339), "updated_at": r.Modified.Format(time.RFC3339),
		"vulnerabilities": []object{{"package": object{"ecosystem": "npm", "name": "example"}, "first_patched_version": r.Fixed}},
	}
}
