package osv

import (
	"net/url"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

// mend makes a record pass the offline checks of osv-linter, which asks for more than the schema does.
func mend(record *object, r result.Result) {
	mendNames(record)
	mendReferences(record)
	for _, entry := range record.objects("affected") {
		for _, span := range entry.objects("ranges") {
			mendRange(span)
		}
		if entry.get("ranges") != nil && len(entry.objects("ranges")) == 0 {
			entry.remove("ranges")
		}
	}
	entries := slices.DeleteFunc(record.objects("affected"), func(entry *object) bool { return len(entry.keys) == 0 })
	if len(entries) == 0 && record.text("withdrawn") == "" {
		entries = []*object{placeholder(r)}
	}
	if len(entries) > 0 {
		record.set("affected", entries)
	}
}

// placeholder is an affected entry that marks no version. OSV has no way to name a product of no ecosystem.
func placeholder(r result.Result) *object {
	specific := newObject("versions_unknown", true)
	if r.Repository != "" {
		specific.set("repository", r.Repository)
	}
	if len(r.Packages) > 0 {
		specific.set("products", r.Packages)
	}
	return newObject("database_specific", specific)
}

// mendReferences makes each address a URI. People leave out the scheme, or a percent sign's escape.
func mendReferences(record *object) {
	for _, ref := range record.objects("references") {
		address := ref.text("url")
		if _, err := url.Parse(address); err != nil {
			address = strings.ReplaceAll(address, "%", "%25")
		}
		if !strings.Contains(address, ":") {
			address = "https://" + address
		}
		ref.set("url", address)
	}
}

// mendNames lists each id once among the aliases, upstream and related ones, and never the record's own.
func mendNames(record *object) {
	seen := map[string]bool{record.text("id"): true}
	for _, key := range []string{"aliases", "upstream", "related"} {
		names, ok := record.get(key).([]any)
		if !ok {
			continue
		}
		record.set(key, slices.DeleteFunc(names, func(name any) bool {
			id, _ := name.(string)
			repeated := seen[id]
			seen[id] = true
			return repeated
		}))
	}
}

// mendRange gives a range a start that is none of its ends. Records write "from
// 1.2 before 1.2" for all that is before 1.2.
func mendRange(span *object) {
	events := span.objects("events")
	kept := slices.DeleteFunc(slices.Clone(events), func(start *object) bool {
		version := start.text("introduced")
		return version != "" && slices.ContainsFunc(events, func(end *object) bool { return end.text("fixed") == version })
	})
	switch {
	case !slices.ContainsFunc(kept, hasKey("introduced")):
		kept = slices.DeleteFunc(kept, func(end *object) bool { return end.text("fixed") == firstCommit })
		span.set("events", slices.Insert(kept, 0, newObject("introduced", firstCommit)))
	case len(kept) < len(events):
		// One span ends where the next starts, so the two are one.
		span.set("events", slices.DeleteFunc(kept, func(end *object) bool {
			version := end.text("fixed")
			return version != "" && slices.ContainsFunc(events, func(start *object) bool { return start.text("introduced") == version })
		}))
	}
}
