package judge

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchtrace/patchtrace/internal/index/storage"
	"github.com/patchtrace/patchtrace/internal/model/openai"
)

const (
	maxCached = 20_000
	// maxCachedReply is far more than a server sends that obeys maxReplyTokens.
	maxCachedReply = 16 << 10
)

// cache keeps replies as files, named by their question. It only saves cost, so
// its failures count as misses.
type cache struct {
	dir      string
	capacity int
}

func cacheKey(model string, messages []openai.Message) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", model, messages)))
}

func (c *cache) get(key string) (reply string, ok bool) {
	data, err := os.ReadFile(filepath.Join(c.dir, key))
	return string(data), err == nil
}

func (c *cache) put(key, reply string) {
	if len(reply) > maxCachedReply || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	c.makeRoom()
	_ = storage.Replace(filepath.Join(c.dir, key), []byte(reply))
}

// makeRoom removes the older half of a full cache.
func (c *cache) makeRoom() {
	entries, _ := os.ReadDir(c.dir)
	if len(entries) < c.capacity {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files[:len(files)/2] {
		_ = os.Remove(filepath.Join(c.dir, file.Name()))
	}
}
