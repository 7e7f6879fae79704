package clones

import "errors"

// Admits reports whether the rules let an advisory name a location: whether it
// is watched, and on an allowed host or mirrored. It touches no network.
func (s *Store) Admits(location string) bool {
	_, err := s.resolve(location, false)
	return !errors.Is(err, ErrRefused) && !errors.Is(err, ErrNotWatched)
}
