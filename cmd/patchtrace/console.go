package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

// console is the only way to the standard streams. Strangers write the
// advisories and commits that pass through it, so it escapes control
// characters; on standard error it also hides secrets. It is safe for
// concurrent use once configured.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger

	secrets        []string
	quiet, logJSON bool
	// width is that of standard error, or 0 if it is no terminal.
	width int
	now   func() time.Time

	mu sync.Mutex
	// nextProgress is when progress may next be shown; zero until work starts.
	nextProgress time.Time
	// drawn is the length of the progress line that the terminal shows.
	drawn int
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	c := &console{stdin: stdin, stdout: stdout, stderr: stderr, width: terminalWidth(stderr), now: time.Now}
	c.configure(slog.LevelWarn, false, false)
	return c
}

func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 if unknown
	return cmp.Or(max(width, 0), 80)
}

func (c *console) configure(level slog.Level, logJSON, quiet bool) {
	c.quiet, c.logJSON = quiet, logJSON
	options := &slog.HandlerOptions{Level: level}
	if logJSON {
		c.log = slog.New(slog.NewJSONHandler(c.logs(), options))
	} else {
		c.log = slog.New(slog.NewTextHandler(c.logs(), options))
	}
}

func (c *console) hide(secrets ...string) {
	c.secrets = append(c.secrets, secrets...)
	// A secret that is part of another must not leave the other's rest showing.
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
}

// print writes lines to standard output.
func (c *console) print(lines string) error {
	if err := c.write(c.stdout, lines); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// printExact writes bytes that must not change, unless a terminal would obey them.
func (c *console) printExact(data []byte) error {
	text := string(data)
	if terminalWidth(c.stdout) > 0 {
		text = escape(text, "\n\t")
	}
	if err := c.emit(c.stdout, text); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// say reports a failure on standard error.
func (c *console) say(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if c.logJSON {
		c.log.Error(text)
		return
	}
	// The indent keeps a line end in a file's name from forging a message.
	_, _ = fmt.Fprintf(c.logs(), "patchtrace: %s\n", strings.ReplaceAll(text, "\n", "\n  "))
}

// logs returns standard error, for writers of whole lines.
func (c *console) logs() io.Writer { return logWriter{c} }

type logWriter struct{ c *console }

func (w logWriter) Write(p []byte) (int, error) {
	return len(p), w.c.write(w.c.stderr, redact(string(p), w.c.secrets))
}

func (c *console) write(to io.Writer, lines string) error { return c.emit(to, escape(lines, "\n")) }

func (c *console) emit(to io.Writer, lines string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseProgress()
	_, err := io.WriteString(to, lines)
	return err
}

// escape spells out the characters that a terminal would obey or that reorder
// text, except those in keep. The spelling is JSON's, so JSON keeps its meaning.
func escape(text, keep string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		control := r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if control && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
