package index

import (
	"errors"

	"github.com/patchtrace/patchtrace/internal/git/objects"
)

// Read lends use a reader of the repository's objects.
func (x *Index) Read(use func(*objects.Reader) error) error {
	repo, err := objects.Open(x.o.Git)
	if err != nil {
		return err
	}
	err = use(repo.NewReader(smallCache))
	return errors.Join(err, repo.Close())
}
