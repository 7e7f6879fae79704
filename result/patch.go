package result

// Patch is an advisory's fix in the form that `git am` takes.
type Patch struct {
	// Mailbox holds one mail for each of Commits. It need not be UTF-8, and is
	// empty if the code to patch has the whole fix.
	Mailbox []byte `json:"mailbox"`
	// Commits are the upstream commits, in the order in which they apply.
	Commits []string `json:"commits"`
	// Conflicts are the changes that do not apply to the code that was named.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Omitted are the paths that the mailbox lacks, as they are too large or
	// absent from the clone. Each mail names its own too.
	Omitted []string `json:"omitted,omitempty"`
	// Notes say what else a reader should know, such as that the fix is a guess.
	Notes []string `json:"notes,omitempty"`
}

// Conflict is a change that does not apply.
type Conflict struct {
	Commit string `json:"commit"`
	Path   string `json:"path"`
	// Hunk counts from 1 within the file. It is 0 if the whole file conflicts.
	Hunk int `json:"hunk,omitempty"`
	// Reason is a phrase such as "hunk 2 (@@ -10,7 +10,8 @@) does not apply".
	Reason string `json:"reason"`
}

// Clean reports whether the mailbox is whole, and nothing in it is known to conflict.
func (p Patch) Clean() bool { return len(p.Conflicts) == 0 && len(p.Omitted) == 0 }
