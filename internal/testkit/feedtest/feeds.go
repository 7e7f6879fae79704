// Package feedtest stands in for MITRE, NVD and GitHub. It filters, sorts and
// pages as they do, and misbehaves on request.
package feedtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The feeds' paths on the server.
const (
	MITRE  = "/mitre"
	NVD    = "/nvd"
	GitHub = "/github"
)

// Feeds is a handler. Its zero value has no records.
type Feeds struct {
	// PageSize, if set, caps every page.
	PageSize int

	mu      sync.Mutex
	records map[string]map[string]Record // by feed and id
	log     []object
	fault   func(http.ResponseWriter, *http.Request) bool
}

// Put adds or replaces records in one feed. For MITRE they make one run of the
// change log, at the time that the first was modified.
func (f *Feeds) Put(feed string, records ...Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.records == nil {
		f.records = map[string]map[string]Record{MITRE: {}, NVD: {}, GitHub: {}}
	}
	now := time.Now()
	changes := map[bool][]object{}
	for _, r := range records {
		old, known := f.records[feed][r.ID]
		r.Published = cmp.Or(r.Published, old.Published)
		r = r.dated(now)
		f.records[feed][r.ID] = r
		changes[known] = append(changes[known], object{"cveId": r.ID, "dateUpdated": r.Modified})
	}
	if feed == MITRE {
		run := object{"fetchTime": records[0].dated(now).Modified, "numberOfChanges": len(records), "new": changes[false], "updated": changes[true]}
		f.log = append([]object{run}, f.log...)
	}
}

// Forget drops all but the newest runs from MITRE's change log.
func (f *Feeds) Forget(keep int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = f.log[:keep]
}

// Intercept shows each request to fault first, which reports whether it answered.
func (f *Feeds) Intercept(fault func(http.ResponseWriter, *http.Request) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

func (f *Feeds) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	fault := f.fault
	f.mu.Unlock()
	if fault != nil && fault(w, r) {
		return
	}
	if reply := f.reply(w.Header(), r); reply != nil {
		_ = json.NewEncoder(w).Encode(reply) // the client may have left
	} else if w.Header().Get("ETag") != "" {
		w.WriteHeader(http.StatusNotModified)
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
}

func (f *Feeds) reply(h http.Header, r *http.Request) any {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch r.URL.Path {
	case MITRE + "/cves/deltaLog.json":
		if len(f.log) > 0 {
			h.Set("ETag", fmt.Sprintf(`"%d-%d"`, len(f.log), f.log[0]["fetchTime"].(time.Time).UnixNano()))
			if h.Get("ETag") == r.Header.Get("If-None-Match") {
				return nil
			}
		}
		return append([]object{}, f.log...)
	case NVD:
		return f.nvd(h, r)
	case GitHub + "/advisories":
		return f.github(h, r)
	}
	var year, number int
	id := strings.TrimSuffix(path.Base(r.URL.Path), ".json")
	_, err := fmt.Sscanf(id, "CVE-%d-%d", &year, &number)
	if record, ok := f.records[MITRE][id]; ok && err == nil && path.Dir(r.URL.Path) == fmt.Sprintf("%s/cves/%d/%dxxx", MITRE, year, number/1000) {
		return record.CVE()
	}
	return nil
}

func (f *Feeds) matching(feed string, keep func(Record) bool, order func(a, b Record) int) []Record {
	records := slices.DeleteFunc(slices.Collect(maps.Values(f.records[feed])), func(r Record) bool { return !keep(r) })
	slices.SortFunc(records, func(a, b Record) int { return cmp.Or(order(a, b), cmp.Compare(a.ID, b.ID)) })
	return records
}

func (f *Feeds) nvd(h http.Header, r *http.Request) any {
	q := r.URL.Query()
	from, fromErr := time.Parse(time.RFC3339, q.Get("lastModStartDate"))
	to, toErr := time.Parse(time.RFC3339, q.Get("lastModEndDate"))
	if !q.Has("cveId") && (fromErr != nil || toErr != nil || to.Before(from) || to.Sub(from) > 120*24*time.Hour) {
		h.Set("message", "Invalid date range.")
		return nil
	}
	records := f.matching(NVD, func(r Record) bool {
		modified := r.Modified.Truncate(time.Millisecond)
		return r.ID == q.Get("cveId") || !modified.Before(from) && !modified.After(to)
	}, func(a, b Record) int { return a.Published.Compare(b.Published) })
	start, _ := strconv.Atoi(q.Get("startIndex")) // 0 if absent
	size, _ := strconv.Atoi(q.Get("resultsPerPage"))
	items := []any{}
	for _, record := range records[min(start, len(records)):min(start+cmp.Or(f.PageSize, size, 2000), len(records))] {
		items = append(items, record.NVD())
	}
	return object{"totalResults": len(records), "startIndex": start, "resultsPerPage": len(items), "vulnerabilities": items}
}

func (f *Feeds) github(h http.Header, r *http.Request) any {
	q := r.URL.Query()
	date := func(r Record) time.Time {
		if q.Get("sort") == "published" {
			return r.Published.Truncate(time.Second)
		}
		return r.Modified.Truncate(time.Second)
	}
	from, err := time.Parse(time.RFC3339, strings.TrimPrefix(q.Get("modified")+q.Get("published"), ">"))
	token := func(r Record) string { return fmt.Sprint(1<<40-date(r).Unix(), "_", r.ID) }
	records := f.matching(GitHub, func(r Record) bool {
		return r.ID == q.Get("cve_id") || q.Has("ghsa_id") && r.GHSA() == q.Get("ghsa_id") ||
			err == nil && date(r).After(from) && (!q.Has("after") || token(r) > q.Get("after"))
	}, func(a, b Record) int { return date(b).Compare(date(a)) })
	if size := cmp.Or(f.PageSize, 100); len(records) > size {
		records = records[:size]
		q.Set("after", token(records[size-1]))
		h.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, q.Encode()))
	}
	items := []any{}
	for _, record := range records {
		items = append(items, record.GitHub())
	}
	return items
}
