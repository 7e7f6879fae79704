package series_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/internal/git/equivalent"
	"github.com/patchtrace/patchtrace/internal/git/series"
	"github.com/patchtrace/patchtrace/internal/testkit/commitstest"
	"github.com/patchtrace/patchtrace/internal/testkit/gittest"
)

// project is a repository in which every commit changes one file in a new way.
type project struct {
	*gittest.Repo
	t     *testing.T
	edits int
}

func newProject(t *testing.T) *project {
	p := &project{Repo: gittest.New(t), t: t}
	p.edit("Start", "main.c")
	return p
}

func (p *project) edit(message, file string) string {
	p.edits++
	return p.Commit(message, gittest.Files{file: fmt.Sprintf("int version = %d;\n", p.edits)})
}

// topic commits each message on a new branch, and merges it.
func (p *project) topic(branch string, messages ...string) (parts []string, merge string) {
	p.Branch(branch, "HEAD")
	for i, message := range messages {
		parts = append(parts, p.edit(message, fmt.Sprintf("%s%d.c", branch, i)))
	}
	p.Checkout("main")
	p.edit("Tidy up", "main.c")
	return parts, p.Merge(branch, "Merge branch "+branch)
}

// expect checks the parts of each commit that is a key.
func (p *project) expect(want map[string][]string) {
	p.t.Helper()
	log := commitstest.Read(p.t, p.Repo)
	index := series.New(log, equivalent.New(log))
	for hash, parts := range want {
		commit := commitstest.Number(p.t, log, hash)
		found := index.Parts(commit)
		var got []string
		for _, part := range found {
			got = append(got, log.Commits[part].Hash.String())
		}
		if !slices.Equal(got, parts) {
			p.t.Errorf("%q has the parts [%s]; want %d", log.Commits[commit].Message, commitstest.Subjects(log, found), len(parts))
		}
	}
}

func TestTheCommitsOfOneMergeAreParts(t *testing.T) {
	p := newProject(t)
	parts, merge := p.topic("limits", "Add a limit", "Check the limit", "Test the limit")
	single, mergeOfOne := p.topic("typo", "Mend a typo")
	p.expect(map[string][]string{merge: parts, parts[0]: parts, parts[1]: parts, single[0]: nil, mergeOfOne: nil})
}

func TestAMergedBatchHasNoParts(t *testing.T) {
	p := newProject(t)
	fixes, security := p.topic("security", "Fix CVE-2030-1001", "Fix CVE-2030-1002")
	pulls, develop := p.topic("batch", "Add a limit (#11)", "Add a theme (#12)")
	backports, forward := p.topic("1.x", "Check the limit", "Mend a typo")
	p.expect(map[string][]string{security: nil, fixes[0]: nil, develop: nil, pulls[1]: nil, forward: nil, backports[0]: nil})
}

func TestFollowUpsAreParts(t *testing.T) {
	p := newProject(t)
	named := []string{p.edit("Check the length (CVE-2030-1001)", "parse.c")}
	ticket := []string{p.edit("NET-12: refuse long names", "name.c")}
	quoted := []string{p.edit("Escape the title", "title.c")}
	named = append(named, p.edit("Check the offset too, for CVE-2030-1001", "seek.c"))
	ticket = append(ticket, p.edit("NET-12: and empty ones", "name.c"))
	quoted = append(quoted, p.edit("Escape the footer\n\nFollow-up to "+quoted[0][:8], "footer.c"))
	p.expect(map[string][]string{named[0]: named, named[1]: named, ticket[0]: ticket, ticket[1]: ticket, quoted[0]: quoted, quoted[1]: quoted})
}

func TestNeighboursThatAreNoParts(t *testing.T) {
	p := newProject(t)
	cause := p.edit("Speed up the parser", "parse.c")
	fix := p.edit("NET-12: check the length (CVE-2030-1001)\n\nFixes: "+cause[:12], "parse.c")
	p.edit("Note CVE-2030-1001", "CHANGELOG.md")
	p.edit("NET-12: check the depth (CVE-2030-1002)", "parse.c")
	p.edit("NET-12: add a theme", "theme.c")
	p.edit("Revert the check for CVE-2030-1001", "parse.c")
	p.Now = p.Now.Add(60 * 24 * time.Hour)
	p.edit("NET-12: rename the parser", "parse.c")
	p.expect(map[string][]string{fix: nil, cause: nil})
}
