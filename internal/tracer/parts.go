package tracer

import "github.com/patchtrace/patchtrace/result"

// describeParts lists the commits that make one fix together with a candidate's.
func (v *View) describeParts(commit int32) []result.Part {
	var parts []result.Part
	for _, part := range v.series().Parts(commit) {
		described := v.describeCommit(part)
		parts = append(parts, result.Part{
			Commit:   described.Commit,
			URL:      described.URL,
			Subject:  v.subjectOf(part),
			Releases: described.Releases,
		})
	}
	return parts
}
