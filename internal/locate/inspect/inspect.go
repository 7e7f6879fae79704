// Package inspect compares a clone with what an advisory says of its project:
// its versions, its packages and its files. It needs no index.
package inspect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// Finding is one thing that a clone shows.
type Finding struct {
	Text string
	// Factor is how many times likelier it is in the right repository than in a wrong one.
	Factor float64
}

// The factors are judged, not fitted: there are no labelled wrong clones to fit them on.
const (
	factorRecentTag   = 15
	factorCommonTag   = 2 // nearly every project has had a 1.0
	factorOldTag      = 0.5
	factorNotYet      = 0.6
	factorNoTags      = 0.6
	factorOtherTags   = 0.1
	factorDeclared    = 20
	factorNotDeclared = 0.5
	factorFiles       = 5
	factorNoFiles     = 0.4
	factorNoCode      = 0.02
)

// Report is all that a clone shows.
type Report struct {
	Findings []Finding
	// Manifest is the path of the file that declares an affected package, if one does.
	Manifest string
	// Project is true if it has code, and tags or some history, as a reporter's repository seldom does.
	Project bool
}

// Factor multiplies those of the findings.
func (r Report) Factor() float64 {
	factor := 1.0
	for _, f := range r.Findings {
		factor *= f.Factor
	}
	return factor
}

func (r *Report) add(factor float64, format string, args ...any) {
	r.Findings = append(r.Findings, Finding{Text: fmt.Sprintf(format, args...), Factor: factor})
}

const cacheSize = 8 << 20

// Clone inspects the tags and the default branch of the repository in a git folder.
func Clone(gitDir string, a advisory.Advisory) (Report, error) {
	refs, err := objects.ReadRefs(gitDir)
	if err != nil {
		return Report{}, err
	}
	repo, err := objects.Open(gitDir)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = repo.Close() }() // it was only read
	reader := repo.NewReader(cacheSize)
	head, err := reader.Commit(refs.Head)
	if err != nil {
		return Report{}, fmt.Errorf("read the default branch: %w", err)
	}
	files, err := reader.Files(head.Tree)
	if err != nil {
		return Report{}, err
	}

	var r Report
	if slices.ContainsFunc(files, isCode) {
		r.Project = len(refs.Tags) > 0 || hasHistory(reader, head)
	} else {
		r.add(factorNoCode, "it holds documents only")
	}
	r.checkVersions(reader, refs.Tags, head, a)
	r.checkPackages(reader, files, a.Packages)
	r.checkFiles(files, a)
	return r, nil
}

func hasHistory(reader *objects.Reader, commit objects.Commit) bool {
	const minCommits = 10
	for range minCommits - 1 {
		if len(commit.Parents) == 0 {
			return false
		}
		parent, err := reader.Commit(commit.Parents[0])
		if err != nil {
			return false
		}
		commit = parent
	}
	return true
}

var documentTypes = strings.Fields(".doc .docx .gif .jpeg .jpg .md .mp4 .pcap .pdf .png .rst .txt .zip")

func isCode(file objects.Entry) bool {
	name := strings.ToLower(path.Base(file.Name))
	extension := path.Ext(name)
	return extension != "" && extension != name && !slices.Contains(documentTypes, extension)
}

// sourceFile leaves out "Node.js" and its like, which are products.
var sourceFile = regexp.MustCompile(`\b(?:[\w-]+\.(?:c|cc|cpp|cs|go|h|java|jsp|php|pl|py|rb|rs|ts)|[a-z][\w-]*\.js)\b`)

func (r *Report) checkFiles(files []objects.Entry, a advisory.Advisory) {
	const maxNamed = 20
	named := map[string]bool{}
	for _, name := range slices.Concat(a.Files, sourceFile.FindAllString(a.Description, maxNamed)) {
		named[path.Base(name)] = true
	}
	if len(named) == 0 {
		return
	}
	if i := slices.IndexFunc(files, func(f objects.Entry) bool { return named[path.Base(f.Name)] }); i >= 0 {
		r.add(factorFiles, "it has the named file %.80s", path.Base(files[i].Name))
		return
	}
	r.add(factorNoFiles, "it has none of the named files")
}
