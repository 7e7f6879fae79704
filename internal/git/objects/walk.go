package objects

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
)

// Walk returns the commits that tips reach without passing a known one. Parents
// come before their children, and otherwise older commits before newer.
func (r *Reader) Walk(ctx context.Context, tips []Hash, known func(Hash) bool, budget *Budget) ([]*Commit, error) {
	var found []*Commit
	waiting := map[Hash]*Commit{}
	for stack := slices.Clone(tips); len(stack) > 0; {
		h := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if waiting[h] != nil || known(h) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c, err := r.Commit(h)
		if errors.Is(err, ErrMissing) {
			return nil, corrupt("%v", err)
		} else if err != nil {
			return nil, err
		}
		if err := budget.Spend(len(c.Author) + len(c.Message) + hashSize*len(c.Parents)); err != nil {
			return nil, err
		}
		waiting[h], found, stack = &c, append(found, &c), append(stack, c.Parents...)
	}
	for _, c := range found {
		if len(c.Parents) > 0 && waiting[c.Parents[0]] != nil {
			c.parentTree = &waiting[c.Parents[0]].Tree
		}
	}
	slices.SortFunc(found, func(a, b *Commit) int {
		if a.CommitTime != b.CommitTime {
			return cmp.Compare(a.CommitTime, b.CommitTime)
		}
		return bytes.Compare(a.Hash[:], b.Hash[:])
	})
	return parentsFirst(found, waiting), nil
}

// parentsFirst keeps the order of byDate, but for parents that are dated after
// a child. It empties waiting, which holds the same commits.
func parentsFirst(byDate []*Commit, waiting map[Hash]*Commit) []*Commit {
	ordered := make([]*Commit, 0, len(byDate))
	var stack []*Commit
	push := func(h Hash) bool {
		c := waiting[h]
		if c != nil {
			delete(waiting, h)
			stack = append(stack, c)
		}
		return c != nil
	}
	for _, c := range byDate {
		for push(c.Hash); len(stack) > 0; {
			if top := stack[len(stack)-1]; !slices.ContainsFunc(top.Parents, push) {
				ordered, stack = append(ordered, top), stack[:len(stack)-1]
			}
		}
	}
	return ordered
}
