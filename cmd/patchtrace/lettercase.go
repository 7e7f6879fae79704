package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/patchtrace/patchtrace/daemon"
)

// The flags without an enum whose values are all our own words, and those that may be "off".
var (
	wordFlags = []string{"role", "feeds", "allow-host", "chat-status", "chat-severity", "status"}
	offFlags  = []string{"listen", "nats-listen", "packages-url"}
)

// ignoreCase makes the flags take our own words in any letter case. Paths, URLs and secrets keep theirs.
func ignoreCase(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok {
			if isWord := wordsOf(flag); isWord != nil {
				flag.Mapper = lowering(flag.Mapper, isWord)
			}
		}
		return next(nil)
	})
}

// wordsOf returns a test for a flag's values that are our own words, or nil if it has none.
func wordsOf(flag *kong.Flag) func(value string) bool {
	switch {
	case flag.Enum != "" || slices.Contains(wordFlags, flag.Name):
		return func(string) bool { return true }
	case slices.Contains(offFlags, flag.Name):
		return func(value string) bool { return strings.EqualFold(value, daemon.Off) }
	case strings.HasSuffix(flag.Name, "schedule"):
		return func(value string) bool { return strings.HasPrefix(value, "@") }
	}
	return nil
}

func lowering(plain kong.Mapper, isWord func(string) bool) kong.MapperFunc {
	lower := func(value reflect.Value) {
		if value.Kind() == reflect.String && isWord(value.String()) {
			value.SetString(strings.ToLower(value.String()))
		}
	}
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		if err := plain.Decode(ctx, target); err != nil {
			return err
		}
		lower(target)
		if target.Kind() == reflect.Slice {
			for i := range target.Len() {
				lower(target.Index(i))
			}
		}
		return nil
	}
}
