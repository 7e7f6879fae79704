// Package findings writes what `check` found as SARIF, for code scanning, and
// as OpenVEX, for vulnerability scanners.
package findings

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

const tool = "patchtrace"

func encode(document any) ([]byte, error) {
	data, err := json.MarshalIndent(document, "", "  ")
	return append(data, '\n'), err
}

// Where names a place as editors and compilers do, such as "lib/a.c:10-12".
func Where(p result.Place) string {
	switch {
	case p.Line == 0:
		return p.Path
	case p.EndLine <= p.Line:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
	return fmt.Sprintf("%s:%d-%d", p.Path, p.Line, p.EndLine)
}

// Remedy says what to do about a vulnerable finding.
func Remedy(f result.Finding) string {
	apply := fmt.Sprintf("the patch that `%s patch %s` prints.", tool, f.ID)
	if len(f.Releases) == 0 {
		return "Apply " + apply
	}
	return "Upgrade to " + strings.Join(f.Releases, " or ") + ", or apply " + apply
}
