package clones

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

// entry is a pack entry that claims a size, whatever its content.
func entry(kind plumbing.ObjectType, size uint64, base, content []byte) []byte {
	head := []byte{byte(kind)<<4 | byte(size&15)}
	if size >>= 4; size > 0 {
		head[0] |= 0x80
		head = binary.AppendUvarint(head, size)
	}
	out := bytes.NewBuffer(append(head, base...))
	deflate := zlib.NewWriter(out)
	_, _ = deflate.Write(content) // a buffer takes all
	_ = deflate.Close()
	return out.Bytes()
}

// sendPack lists the branches of backend, but answers a fetch with these entries.
func sendPack(backend http.Handler, objects uint32, entries ...[]byte) http.Handler {
	pack := append(packHeader(objects), bytes.Join(entries, nil)...)
	sum := sha1.Sum(pack)
	pack = append(pack, sum[:]...)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			backend.ServeHTTP(w, r)
			return
		}
		_, _ = fmt.Fprintf(w, "0008NAK\n%04x\x01%s0000", len(pack)+5, pack)
	})
}

func TestSmallPacksThatExpandAreRefused(t *testing.T) {
	backend := newRepo(t).Handler()
	zeros := make([]byte, 64<<10)
	base := plumbing.ComputeHash(plumbing.BlobObject, zeros)
	// The instruction 0x80 copies the first 64 KiB of the base.
	const copies = 2 * maxObject >> 16
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, 64<<10), copies<<16)
	delta = append(delta, bytes.Repeat([]byte{0x80}, copies)...)

	for name, test := range map[string]struct {
		handler http.Handler
		want    string
	}{
		"blob":    {sendPack(backend, 1, entry(plumbing.BlobObject, 1<<40, nil, zeros)), "256 MiB"},
		"objects": {sendPack(backend, 1<<31), "objects"},
		"delta": {sendPack(backend, 2,
			entry(plumbing.BlobObject, uint64(len(zeros)), nil, zeros),
			entry(plumbing.REFDeltaObject, uint64(len(delta)), base[:], delta)), "256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			f, data := newForge(t, test.handler), t.TempDir()
			for range 2 {
				err := getError(t, f.open(t, data, Options{}), f.URL+"/o/r", false)
				if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), test.want) {
					t.Errorf("error = %v, want one about %s", err, test.want)
				}
			}
			if n := f.requests.Load(); n != 2 {
				t.Errorf("%d requests, want one listing and one download", n)
			}
			wantNoClone(t, data)
		})
	}
}

func TestEntryThatUnderstatesItsSizeIsRefused(t *testing.T) {
	f, data := newForge(t, sendPack(newRepo(t).Handler(), 1, entry(plumbing.BlobObject, 10, nil, make([]byte, 1<<20)))), t.TempDir()
	if err := getError(t, f.open(t, data, Options{}), f.URL+"/o/r", false); !strings.Contains(err.Error(), "check the pack") {
		t.Error(err)
	}
	wantNoClone(t, data)
}
