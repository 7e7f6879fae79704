package clones

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/patchtrace/patchtrace/internal/index/storage"
)

// refs maps the full names of branches and tags to what they point at. A clone
// keeps them all in packed-refs, so that one rename applies a whole fetch,
// deleted and rewritten branches included.
type refs map[string]plumbing.Hash

const packedRefsHeader = "# pack-refs with: peeled fully-peeled sorted \n"

// advertisedRefs leaves out pull requests, and names that git would refuse.
func advertisedRefs(adv *packp.AdvRefs) refs {
	r := refs{}
	for name, hash := range adv.References {
		ref := plumbing.ReferenceName(name)
		if (ref.IsBranch() || ref.IsTag()) && ref.Validate() == nil && !hash.IsZero() {
			r[name] = hash
		}
	}
	return r
}

func readRefs(gitDir string) (refs, error) {
	data, err := os.ReadFile(filepath.Join(gitDir, "packed-refs"))
	if err != nil {
		return nil, err
	}
	damaged := errors.New("packed-refs is damaged")
	body, ok := strings.CutPrefix(string(data), packedRefsHeader)
	if !ok {
		return nil, damaged
	}
	r := refs{}
	for line := range strings.Lines(body) {
		line, whole := strings.CutSuffix(line, "\n")
		hash, name, named := strings.Cut(line, " ")
		if !whole || !plumbing.IsHash(strings.TrimPrefix(hash, "^")) {
			return nil, damaged
		}
		if named {
			r[name] = plumbing.NewHash(hash)
		}
	}
	return r, nil
}

// writeRefs makes the repository's refs those that the remote advertised.
func writeRefs(gitDir string, adv *packp.AdvRefs) error {
	r := advertisedRefs(adv)
	packed := bytes.NewBufferString(packedRefsHeader)
	for _, name := range slices.Sorted(maps.Keys(r)) {
		fmt.Fprintf(packed, "%s %s\n", r[name], name)
		if peeled, ok := adv.Peeled[name]; ok {
			fmt.Fprintf(packed, "^%s\n", peeled)
		}
	}
	var shallow bytes.Buffer
	for _, hash := range adv.Shallows {
		fmt.Fprintln(&shallow, hash)
	}
	for _, file := range []struct {
		name string
		data []byte
	}{
		{"shallow", shallow.Bytes()},
		{"packed-refs", packed.Bytes()},
		{"HEAD", []byte("ref: " + defaultBranch(adv, r) + "\n")},
	} {
		path := filepath.Join(gitDir, file.name)
		if old, _ := os.ReadFile(path); !bytes.Equal(old, file.data) {
			if err := storage.Replace(path, file.data); err != nil {
				return err
			}
		}
	}
	return nil
}

func defaultBranch(adv *packp.AdvRefs, r refs) string {
	for _, symref := range adv.Capabilities.Get("symref") {
		if name, ok := strings.CutPrefix(symref, "HEAD:"); ok && !r[name].IsZero() {
			return name
		}
	}
	return string(plumbing.Main)
}

// missingFrom lists the objects that r points at and other does not.
func (r refs) missingFrom(other refs) []plumbing.Hash {
	seen := map[plumbing.Hash]bool{}
	for _, hash := range other {
		seen[hash] = true
	}
	var missing []plumbing.Hash
	for _, hash := range r {
		if !seen[hash] {
			seen[hash] = true
			missing = append(missing, hash)
		}
	}
	return missing
}
