package osv

import (
	"slices"

	"github.com/patchtrace/patchtrace/result"
)

// firstCommit is the introduced event of a range that has no known start.
const firstCommit = "0"

// rangeEditor puts planned ranges into a record.
type rangeEditor struct {
	result result.Result
	plan   []result.CommitRange
	// inferred is true if the plan starts at a commit that was traced, and not stated.
	inferred bool
}

// edit folds the plan into each affected entry that has a GIT range of the
// repository, and adds an entry if none has one.
func (e rangeEditor) edit(record *object) {
	placed := false
	for _, entry := range record.objects("affected") {
		if slices.ContainsFunc(entry.objects("ranges"), e.owns) {
			entry.set("ranges", e.editEntry(entry.objects("ranges")))
			placed = true
		}
	}
	if placed || len(e.plan) == 0 {
		return
	}
	span := e.newRange(e.plan[0])
	if len(e.plan[0].Introduced) == 0 {
		span.child("database_specific").set("introduced_is_placeholder", true)
	}
	entry := newObject("ranges", e.withFurther(span))
	record.set("affected", append(record.objects("affected"), entry))
}

// owns tells whether a range is one to edit. A limit confines its own range;
// folded with others it would hide their commits.
func (e rangeEditor) owns(span *object) bool {
	limited := slices.ContainsFunc(span.objects("events"), hasKey("limit"))
	return span.text("type") == "GIT" && !limited && sameRepository(span.text("repo"), e.result.Repository)
}

func (e rangeEditor) editEntry(spans []*object) []*object {
	ranges := []*object{}
	var own []*object
	for _, span := range spans {
		switch {
		case !e.owns(span):
			ranges = append(ranges, span)
		case len(e.plan) > 0:
			own = append(own, span)
		case e.prune(span):
			ranges = append(ranges, span)
		}
	}
	if len(own) == 0 {
		return ranges
	}
	return slices.Insert(ranges, slices.IndexFunc(spans, e.owns), e.withFurther(e.fold(own))...)
}

// prune removes the ends that are not believed, and reports whether the range
// should stay. One that had only doubted ends would call every release affected.
func (e rangeEditor) prune(span *object) bool {
	events := span.objects("events")
	hadDoubted := slices.ContainsFunc(events, func(event *object) bool { return doubted(e.result, event.text("fixed")) })
	events = slices.DeleteFunc(events, func(event *object) bool { return disbelieved(e.result, event.text("fixed")) })
	span.set("events", events)
	return !hadDoubted || slices.ContainsFunc(events, hasKey("fixed"))
}

// fold makes one range of a record's own and the plan's first.
func (e rangeEditor) fold(spans []*object) *object {
	var events []*object
	for _, span := range spans {
		events = append(events, slices.DeleteFunc(span.objects("events"), e.supersedes)...)
	}
	first := spans[0]
	first.set("events", []*object{})
	addEvents(first, eventsOf("introduced", e.plan[0].Introduced))
	addEvents(first, events)
	addEvents(first, eventsOf("fixed", e.plan[0].Fixed))
	e.markInferred(first)
	if specific, ok := first.get("database_specific").(*object); ok && len(e.plan[0].Introduced) > 0 {
		specific.remove("introduced_is_placeholder")
	}
	return first
}

// supersedes tells whether an event of the original must go: it is not believed, or the plan stands for it.
func (e rangeEditor) supersedes(event *object) bool {
	fixed := event.text("fixed")
	switch {
	case event.text("last_affected") != "":
		return true
	case event.text("introduced") == firstCommit:
		return len(e.plan[0].Introduced) > 0
	case fixed == "" || slices.Contains(e.plan[0].Fixed, fixed):
		return false
	}
	known := slices.ContainsFunc(fixes(e.result), func(c result.Candidate) bool { return !c.Unverified && holdsPrefix(c, fixed) })
	return known || disbelieved(e.result, fixed)
}

func (e rangeEditor) withFurther(first *object) []*object {
	ranges := []*object{first}
	for _, span := range e.plan[1:] {
		ranges = append(ranges, rangeOf(e.result.Repository, span))
	}
	return ranges
}

func (e rangeEditor) newRange(planned result.CommitRange) *object {
	span := rangeOf(e.result.Repository, planned)
	e.markInferred(span)
	return span
}

func (e rangeEditor) markInferred(span *object) {
	if e.inferred && len(e.plan[0].Introduced) > 0 {
		span.child("database_specific").set("introduced_is_inferred", true)
	}
}

func rangeOf(repository string, planned result.CommitRange) *object {
	introduced := planned.Introduced
	if len(introduced) == 0 {
		introduced = []string{firstCommit}
	}
	span := newObject("type", "GIT", "repo", repository)
	addEvents(span, slices.Concat(eventsOf("introduced", introduced), eventsOf("fixed", planned.Fixed)))
	return span
}

func hasKey(key string) func(*object) bool {
	return func(o *object) bool { return o.get(key) != nil }
}

func eventsOf(kind string, commits []string) []*object {
	var events []*object
	for _, commit := range commits {
		events = append(events, newObject(kind, commit))
	}
	return events
}

func addEvents(span *object, more []*object) {
	events := span.objects("events")
	for _, e := range more {
		same := func(o *object) bool {
			return !slices.ContainsFunc(e.keys, func(key string) bool { return o.text(key) != e.text(key) })
		}
		if !slices.ContainsFunc(events, same) {
			events = append(events, e)
		}
	}
	span.set("events", events)
}
