package osv

import "github.com/patchtrace/patchtrace/result"

// Fixes returns every commit that an export gives as a fix: those that the result puts forward, on each branch.
func Fixes(r result.Result) []result.Equivalent {
	var all []result.Equivalent
	for _, c := range fixes(r) {
		all = append(all, perBranch(c)...)
	}
	return all
}
