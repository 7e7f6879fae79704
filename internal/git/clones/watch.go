package clones

// Watches reports whether one of the patterns, as in [Options.Watch], matches a repository's URL.
func Watches(patterns []string, url string) bool {
	return len(patterns) > 0 && Options{Watch: patterns}.watches(nameOf(url))
}
