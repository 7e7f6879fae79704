package entities

import (
	"slices"
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/internal/testkit/servertest"
)

const description = "In Unpack before 1.0.1, extractEntry in archive/extract.go follows links when the keepLinks option is set."

func TestOnlyWordsOfTheDescriptionAreKept(t *testing.T) {
	got := keep(`<think>Unpack?</think>["EXTRACTENTRY", "extract.go", "1.0.1", "sanitizePath", "keepLinks", "keepLinks"]`, description)
	if !slices.Equal(got, []string{"extractEntry", "extract.go", "keepLinks"}) {
		t.Errorf("got %q", got)
	}
}

func TestAskLlamaCpp(t *testing.T) {
	got, err := Ask(t.Context(), Options{URL: servertest.Chat(t)}, description)
	if err != nil || len(got) == 0 || slices.ContainsFunc(got, func(word string) bool { return !strings.Contains(description, word) }) {
		t.Errorf("got %q, %v", got, err)
	}
}
