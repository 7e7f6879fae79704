package clones

import (
	"errors"
	"net/url"
)

// Admits reports whether the rules let an advisory name a location: whether it
// is watched, and on an allowed host or mirrored. It touches no network.
func (s *Store) Admits(location string) bool {
	_, err := s.resolve(location, false)
	return !errors.Is(err, ErrRefused) && !errors.Is(err, ErrNotWatched)
}

// Mirrored reports whether a mirror stands in for a location.
func (s *Store) Mirrored(location string) bool {
	u, err := url.Parse(location)
	if err != nil {
		return false
	}
	_, _, found := findMirror(s.options.Mirrors, u)
	return found
}
