package commits

// Standing says what a repository makes of a hash that a person gave.
type Standing struct {
	// Commit is the full hash. It is empty unless exactly one commit matches.
	Commit string
	// Matches lists the commits that an ambiguous prefix starts.
	Matches []string
	// Group is the commit and its equivalents. It is empty if no branch or tag holds the commit.
	Group []string
	// MergedAs is the commit that took in this one's change, if this one was itself never merged.
	MergedAs string
}
