package series

import (
	"slices"
	"time"
)

// Follow-ups are looked for this far on each side of a commit.
const (
	maxSteps = 30
	maxApart = 14 * 24 * time.Hour
)

// runAround returns a commit, with those near it on its branch that it follows
// up or that follow it up.
func (x *Index) runAround(commit int32) []int32 {
	own := describe(x.log, commit)
	var run []int32
	for _, earlier := range x.walk(commit, x.firstParent) {
		if own.continues(describe(x.log, earlier)) {
			run = append(run, earlier)
		}
	}
	slices.Reverse(run)
	run = append(run, commit)
	for _, later := range x.walk(commit, x.nextOnBranch) {
		if describe(x.log, later).continues(own) {
			run = append(run, later)
		}
	}
	return run
}

// walk lists the commits near one that step leads to, less the merges.
func (x *Index) walk(from int32, step func(int32) int32) []int32 {
	var near []int32
	commit := from
	for range maxSteps {
		commit = step(commit)
		if commit < 0 {
			break
		}
		seconds := x.log.Commits[commit].CommitTime - x.log.Commits[from].CommitTime
		if max(seconds, -seconds) > int64(maxApart.Seconds()) {
			break
		}
		if !x.isMerge(commit) {
			near = append(near, commit)
		}
	}
	return near
}

// nextOnBranch returns the commit after one, or -1. Where branches part it stays
// on the default branch, or else on the only release line.
func (x *Index) nextOnBranch(commit int32) int32 {
	onTrunk := func(c int32) bool { return x.merges.Mainline(c) && x.merges.OnDefault(c) }
	for _, preferred := range []func(int32) bool{onTrunk, x.merges.Mainline} {
		var next []int32
		for _, c := range x.successors()[commit] {
			if preferred(c) {
				next = append(next, c)
			}
		}
		if len(next) == 1 {
			return next[0]
		}
	}
	return -1
}
