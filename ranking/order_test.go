package ranking

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/patchtrace/patchtrace/internal/git/commits"
	"github.com/patchtrace/patchtrace/internal/git/equivalent"
)

// orderCase is a shortlist, and what the confidence model must be told of it. train/order.py is held to the same.
type orderCase struct {
	Name     string
	Scores   []float64
	Claimed  []float64
	NoCode   []int `json:"no_code"`
	Features map[string]float64
}

func (c orderCase) search() (*search, []scored) {
	log := &commits.Log{Paths: []string{"file"}, Head: -1}
	var groups []scored
	var claims []Claim
	for i, score := range c.Scores {
		kind := []commits.Kind{commits.Code, commits.Test}[c.NoCode[i]]
		commit := commits.Commit{Hash: commits.Hash{byte(i)}, Files: []commits.File{{Kind: kind}}, FileCount: 1}
		log.Commits = append(log.Commits, commit)
		log.Live = append(log.Live, true)
		groups = append(groups, scored{members: []equivalent.Member{{Commit: int32(i)}}, score: score})
		claims = append(claims, Claim{Advisory: "CVE-2020-90099", Commit: commit.Hash.String(), Chance: c.Claimed[i]})
	}
	return &search{History: NewHistory(log), req: Request{Claims: claims}}, groups
}

func TestOrderEqualsTraining(t *testing.T) {
	data, err := os.ReadFile("testdata/order.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []orderCase
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		s, groups := c.search()
		s.settle(groups)
		got := s.confidenceTable(groups, shares(groups)[0])
		for name, want := range c.Features {
			if v := got.rows[0][slices.Index(got.names, name)]; math.Abs(float64(v)-want) > 1e-4 {
				t.Errorf("%s: %s = %v; want %v", c.Name, name, v, want)
			}
		}
	}
}
