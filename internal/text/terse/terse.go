// Package terse shortens what goes into messages and results.
package terse

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
)

// Clip cuts text after n bytes, at a whole character, and marks the cut.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

// List joins the first n items with commas, and counts the rest.
func List(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}

// Hash returns as much of a commit's hash as people are shown.
func Hash(hash string) string { return hash[:min(len(hash), 10)] }

// WithoutURL strips the wrapper in which net/http quotes a request's URL, which may hold a secret.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// WithoutPath drops the file's name from an error, for a caller that names it itself.
func WithoutPath(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapped.Err
	}
	return err
}
