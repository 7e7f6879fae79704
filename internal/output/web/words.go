package web

import (
	"fmt"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/result"
)

func repositoryName(address string) string {
	return strings.TrimPrefix(advisory.RepositoryKey(address), "github.com/")
}

func words(name string) string { return strings.ReplaceAll(name, "_", " ") }

func label(s result.Status) string { return words(string(s)) }

// decided words a verdict's decision.
func decided(decision string) string {
	return map[string]string{
		result.Confirm:      "confirmed",
		result.Reject:       "rejected",
		result.NoFix:        "no fix yet",
		result.WrongProject: "not this project's",
		result.ConfirmStart: "start confirmed",
		result.UndoStart:    "start undone",
		result.Undo:         "undone",
	}[decision]
}

// percent rounds down, so that nothing uncertain reads as 90%, and nothing as certain.
func percent(confidence float64) string {
	if confidence < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", min(int(confidence*100+1e-9), 99))
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}

// within words a span of under two days, or returns "".
func within(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", int(d.Hours()))
	}
	return ""
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	case within(d) != "":
		return within(d) + " ago"
	}
	return date(t)
}

// due words when something is next tried.
func due(t time.Time) string {
	switch d := time.Until(t); {
	case d < time.Second:
		return "in its turn"
	case within(d) != "":
		return "in " + within(d)
	}
	return "on " + date(t)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
