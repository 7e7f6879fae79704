package clones

import (
	"bytes"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/patchtrace/patchtrace/internal/index/storage"
)

const (
	stateFormat = 1
	stateFile   = "clone.json"
	// tooLargeFor spares the download when an oversized project has many advisories.
	tooLargeFor = 30 * 24 * time.Hour
)

// state is what is known of a folder's clone.
type state struct {
	Format int `json:"format"`
	// MovedTo is the key of the URL that this one redirects to.
	MovedTo string `json:"moved_to,omitempty"`
	// OverCap is the cap that a first clone passed; the next two say when and how.
	OverCap    int64     `json:"over_cap,omitempty"`
	OverCapAt  time.Time `json:"over_cap_at,omitzero"`
	OverCapHow string    `json:"over_cap_how,omitempty"`
	// Files describes each pack and pack index as it was when last found sound.
	// It is nil if no clone was ever finished.
	Files map[string]stamp `json:"files"`
}

type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func stampOf(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

// readState returns an empty state if the file is absent or damaged.
func (f *folder) readState() (state, error) {
	data, err := os.ReadFile(f.path(stateFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return state{}, err
	}
	var st state
	err = json.Unmarshal(data, &st)
	if st.Format > stateFormat {
		return state{}, fmt.Errorf("%s: format %d, where this release reads %d, was %w",
			f.path(stateFile), st.Format, stateFormat, storage.ErrNewer)
	}
	if err != nil || notInKey.ReplaceAllString(st.MovedTo, "-") != st.MovedTo {
		st = state{}
	}
	return st, nil
}

func (f *folder) writeState(st state) error {
	st.Format = stateFormat
	data, err := json.Marshal(st)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	return storage.Replace(f.path(stateFile), data)
}

func (st state) recentlyTooLarge(maxSize int64) error {
	if st.OverCap >= maxSize && time.Since(st.OverCapAt) < tooLargeFor {
		return fmt.Errorf("%w: %s", ErrTooLarge, st.OverCapHow)
	}
	return nil
}

func (st state) size() (total int64) {
	for _, file := range st.Files {
		total += file.Size
	}
	return total
}

// unchanged reports whether the clone is there and untouched since it was last
// found sound. It needs no lock and reads no pack.
func (f *folder) unchanged() bool {
	st, err := f.readState()
	if err != nil {
		return false
	}
	touched, err := f.inspect(st)
	return err == nil && len(touched) == 0
}

// inspect checks what is quick to check, and lists the files that changed since st.
func (f *folder) inspect(st state) (touched []string, err error) {
	if st.Files == nil {
		return nil, fmt.Errorf("%s is missing or damaged", stateFile)
	}
	if head, err := os.ReadFile(f.path("git", "HEAD")); err != nil || !bytes.HasPrefix(head, []byte("ref: refs/")) {
		return nil, errors.New("HEAD is missing or damaged")
	}
	if _, err := readRefs(f.path("git")); err != nil {
		return nil, err
	}
	for name, want := range st.Files {
		got, err := stampOf(filepath.Join(packDir(f.path("git")), name))
		if err != nil {
			return nil, err
		}
		if got != want {
			touched = append(touched, name)
		}
	}
	return touched, nil
}

// verify is inspect, and reads touched files to the end: a restored backup is
// sound. It stamps them again in st.
func (f *folder) verify(st state) (restamped bool, err error) {
	touched, err := f.inspect(st)
	if err != nil {
		return false, err
	}
	for _, name := range touched {
		path := filepath.Join(packDir(f.path("git")), name)
		if st.Files[name], err = stampOf(path); err != nil {
			return false, err
		}
		if err := checkTrailer(path, st.Files[name].Size); err != nil {
			return false, err
		}
	}
	return len(touched) > 0, nil
}

// checkTrailer checks the SHA-1 with which packs and their indexes end.
func checkTrailer(path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sum := sha1.New()
	if _, err := io.CopyN(sum, file, size-sha1.Size); err != nil {
		return err
	}
	if trailer, err := io.ReadAll(file); err != nil || !bytes.Equal(trailer, sum.Sum(nil)) {
		return fmt.Errorf("%s fails its checksum", filepath.Base(path))
	}
	return nil
}
