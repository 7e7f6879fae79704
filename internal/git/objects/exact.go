package objects

import (
	"fmt"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Node is what a tree holds under a name. The zero Node stands for nothing.
type Node struct {
	Hash Hash
	Mode filemode.FileMode
}

// Nodes lists one tree exactly: names keep their bytes, and submodules are included.
func (r *Reader) Nodes(tree Hash) (map[string]Node, error) {
	nodes := map[string]Node{}
	if string(tree[:]) == emptyTree {
		return nodes, nil
	}
	data, err := r.object(tree, plumbing.TreeObject, maxObject)
	if err != nil {
		return nil, err
	}
	for len(data) > 0 {
		entry, ok := firstEntry(data)
		if !ok {
			return nil, fmt.Errorf("tree %s is malformed", tree)
		}
		digits := data[:entry.size-hashSize-len(entry.name)-len(" \x00")]
		mode, err := strconv.ParseUint(string(digits), 8, 32)
		if err != nil {
			return nil, fmt.Errorf("tree %s: %w", tree, err)
		}
		nodes[string(entry.name)] = Node{Hash: *entry.hash, Mode: filemode.FileMode(mode)}
		data = data[entry.size:]
	}
	return nodes, nil
}
