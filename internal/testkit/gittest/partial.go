package gittest

// PartialClone returns a bare clone that a filter, such as "blob:none", has left objects out of.
func (r *Repo) PartialClone(filter string) *Repo {
	r.t.Helper()
	r.Git("config", "uploadpack.allowFilter", "true")
	clone := *r
	clone.Dir = r.t.TempDir()
	r.Git("clone", "--quiet", "--bare", "--filter="+filter, "file://"+r.Dir, clone.Dir)
	return &clone
}
