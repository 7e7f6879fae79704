package feeds

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/patchtrace/patchtrace/advisory"
)

// Load reads what a user named: anything that [Stream] takes, or a CVE or
// GHSA id or the URL of its page. Only an id is looked up in the sources. Like
// [Parse], it returns the records that it could read even with an error.
func Load(ctx context.Context, name string, stdin io.Reader, sources ...Feed) ([]advisory.Advisory, error) {
	// A folder named after a CVE is more often notes or an exploit than its records.
	if id, isID := advisory.ParseID(name); isID {
		if info, err := os.Stat(name); err != nil || info.IsDir() {
			return Lookup(ctx, id, sources...)
		}
	}
	var records []advisory.Advisory
	var problems []error
	for record, err := range Stream(ctx, name, stdin) {
		if err != nil {
			problems = append(problems, err)
		} else {
			records = append(records, record)
		}
	}
	return records, errors.Join(problems...)
}
