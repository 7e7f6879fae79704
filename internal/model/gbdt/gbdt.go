// Package gbdt scores rows with a LightGBM model in its text format. It reads
// numerical splits and one output, which is all that ranking fits, and returns
// raw scores.
package gbdt

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Model is a sum of trees.
type Model struct {
	// Features names the columns that Score expects, in order.
	Features []string
	trees    []tree
}

type tree struct {
	nodes  []node
	leaves []float64
}

// node is a split. A negative child c is the leaf ^c.
type node struct {
	threshold   float64
	feature     int32
	left, right int32
	missingLeft bool
}

// The bits of LightGBM's decision_type.
const (
	categorical = 1
	defaultLeft = 2
	missingMask = 12
	missingZero = 4
	missingNaN  = 8
)

// Parse reads a model that LightGBM saved.
func Parse(text string) (*Model, error) {
	text, _, whole := strings.Cut(text, "\nend of trees")
	if !whole {
		return nil, errors.New("not a whole LightGBM model")
	}
	blocks := strings.Split(text, "\nTree=")
	header := fields(blocks[0])
	if v := header["version"]; v != "v3" && v != "v4" {
		return nil, fmt.Errorf("LightGBM model version %q is not supported", v)
	}
	if header["num_tree_per_iteration"] != "1" {
		return nil, errors.New("the model has more than one output")
	}
	m := &Model{Features: strings.Fields(header["feature_names"])}
	for i, block := range blocks[1:] {
		t, err := parseTree(fields(block), len(m.Features))
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		m.trees = append(m.trees, t)
	}
	return m, nil
}

func fields(block string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(block) {
		if key, value, ok := strings.Cut(line, "="); ok {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}

func parseTree(values map[string]string, features int) (tree, error) {
	if values["is_linear"] == "1" {
		return tree{}, errors.New("linear trees are not supported")
	}
	leaves, err := numbers(values["leaf_value"])
	if err != nil || len(leaves) == 0 {
		return tree{}, errors.New("bad leaf_value")
	}
	t := tree{leaves: leaves, nodes: make([]node, len(leaves)-1)}
	var columns [5][]float64
	for i, key := range []string{"split_feature", "threshold", "decision_type", "left_child", "right_child"} {
		if columns[i], err = numbers(values[key]); err != nil || len(columns[i]) != len(t.nodes) {
			return tree{}, fmt.Errorf("bad %s", key)
		}
	}
	for i := range t.nodes {
		n := node{feature: int32(columns[0][i]), threshold: columns[1][i], left: int32(columns[3][i]), right: int32(columns[4][i])}
		decision := int(columns[2][i])
		switch {
		case decision&categorical != 0 || decision&missingMask == missingZero:
			return tree{}, errors.New("categorical and zero-as-missing splits are not supported")
		case n.feature < 0 || int(n.feature) >= features || !t.follows(i, n.left) || !t.follows(i, n.right):
			return tree{}, fmt.Errorf("split %d points outside the model", i)
		case decision&missingMask == missingNaN:
			n.missingLeft = decision&defaultLeft != 0
		default: // a feature that was never missing in training counts as zero
			n.missingLeft = n.threshold >= 0
		}
		t.nodes[i] = n
	}
	return t, nil
}

// follows reports whether child is a leaf or a later node, which rules out cycles.
func (t tree) follows(parent int, child int32) bool {
	if child < 0 {
		return int(^child) < len(t.leaves)
	}
	return int(child) > parent && int(child) < len(t.nodes)
}

func numbers(list string) ([]float64, error) {
	var values []float64
	for field := range strings.FieldsSeq(list) {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// Score returns the raw score of a row, in which NaN is a missing value.
func (m *Model) Score(row []float32) float64 {
	sum := 0.0
	for _, t := range m.trees {
		at := int32(0)
		if len(t.nodes) == 0 {
			at = ^0
		}
		for at >= 0 {
			n := &t.nodes[at]
			if v := float64(row[n.feature]); v <= n.threshold || n.missingLeft && math.IsNaN(v) {
				at = n.left
			} else {
				at = n.right
			}
		}
		sum += t.leaves[^at]
	}
	return sum
}
