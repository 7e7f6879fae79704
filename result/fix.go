package result

import "slices"

// Fixes returns the candidates that stand for the fix: the first, and the
// others that the advisory links or a curator confirmed. The status says how sure it is.
func (r Result) Fixes() []Candidate {
	var fixes []Candidate
	for i, c := range r.Candidates {
		if i == 0 || c.Linked || c.Confirmed {
			fixes = append(fixes, c)
		}
	}
	return fixes
}

// FixedReleases lists the first release with the whole fix on every branch: by
// the code where that was read, and otherwise by the history.
func (r Result) FixedReleases() []string {
	var releases []string
	if r.Affected != nil {
		for _, line := range r.Affected.Lines {
			releases = appendNew(releases, line.Fixed)
		}
	}
	if len(releases) > 0 {
		return releases
	}
	for _, c := range r.Fixes() {
		if !c.Partial {
			releases = appendNew(releases, c.AllReleases()...)
		}
	}
	return releases
}

// StatedFixes lists the versions that the advisory itself gives as fixed.
func (r Result) StatedFixes() []string {
	if r.Stated == nil {
		return nil
	}
	var versions []string
	for _, span := range r.Stated.Ranges {
		if !span.Git {
			versions = appendNew(versions, span.Fixed)
		}
	}
	return versions
}

func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
