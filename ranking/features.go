package ranking

import (
	_ "embed"
	"strings"
)

//go:embed features.txt
var featureList string

// feature is what features.txt declares of one feature, as far as ranking needs it.
type feature struct {
	// anyMember makes a group take the highest value among its members, not its best member's.
	anyMember bool
	// againstAll and againstWindow add its lead over the other shortlisted groups,
	// and over those in a release window.
	againstAll, againstWindow bool
}

// declaredFeatures returns the features by name.
func declaredFeatures() map[string]feature {
	const nameColumn, memberColumn, rivalsColumn = 0, 3, 4
	features := map[string]feature{}
	for line := range strings.Lines(featureList) {
		columns := strings.Fields(line)
		if len(columns) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		features[columns[nameColumn]] = feature{
			anyMember:     columns[memberColumn] == "any",
			againstAll:    strings.Contains(columns[rivalsColumn], "all"),
			againstWindow: strings.Contains(columns[rivalsColumn], "window"),
		}
	}
	return features
}
