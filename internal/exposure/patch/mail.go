package patch

import (
	"fmt"
	"mime"
	"net/mail"
	"regexp"
	"strings"
	"time"
)

// misread matches the lines of a message that `git am` would take for a header,
// the next mail, or the start of the diff.
var misread = regexp.MustCompile(`(?mi)^(---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH\])`)

// keepReturns is quoted-printable, as far as git needs it. Without it `git am`
// strips carriage returns, and the patch of a CRLF file fails.
var keepReturns = strings.NewReplacer("=", "=3D", "\r", "=0D")

// mail writes the commit as the nth of total patches.
func (c *commit) mail(n, total int) string {
	subject, message, _ := strings.Cut(strings.ReplaceAll(c.Message, "\r", ""), "\n")
	label := "[PATCH]"
	if total > 1 {
		label = fmt.Sprintf("[PATCH %d/%d]", n, total)
	}
	body := c.body(message)
	encoding := "8bit"
	if strings.Contains(body, "\r") {
		encoding = "quoted-printable"
		body = keepReturns.Replace(body)
	}
	var b strings.Builder
	// The date is the fixed one by which programs know git's mails.
	fmt.Fprintf(&b, "From %s Mon Sep 17 00:00:00 2001\n", c.Hash)
	fmt.Fprintf(&b, "From: %s\n", address(c.Author))
	fmt.Fprintf(&b, "Date: %s\n", time.Unix(c.AuthorTime, 0).UTC().Format(time.RFC1123Z))
	fmt.Fprintf(&b, "Subject: %s %s\n", label, mime.QEncoding.Encode("UTF-8", subject))
	b.WriteString("MIME-Version: 1.0\n")
	b.WriteString("Content-Type: text/plain; charset=UTF-8\n")
	fmt.Fprintf(&b, "Content-Transfer-Encoding: %s\n\n%s\n", encoding, body)
	return b.String()
}

func (c *commit) body(message string) string {
	var b strings.Builder
	if text := strings.Trim(message, "\n"); text != "" {
		b.WriteString(misread.ReplaceAllString(text, " $1") + "\n\n")
	}
	for _, path := range c.omitted {
		fmt.Fprintf(&b, "INCOMPLETE: this patch lacks the change to %q.\n\n", path)
	}
	fmt.Fprintf(&b, "(cherry picked from commit %s)\n---\n", c.Hash)
	for _, f := range c.files {
		b.WriteString(f.diff())
	}
	return b.String()
}

// address turns git's "name <email>" into a header's value. `git am` refuses
// an author with no "@", though git commits as one.
func address(author string) string {
	name, email, _ := strings.Cut(author, "<")
	email = strings.Join(strings.Fields(strings.TrimSuffix(email, ">")), "")
	switch {
	case email == "":
		email = "unknown@invalid"
	case !strings.Contains(email, "@"):
		email += "@invalid"
	}
	// The package would quote the "[bot]" of an address, and git would keep the quotes.
	const placeholder = "<a@b>"
	header := (&mail.Address{Name: strings.TrimSpace(name), Address: "a@b"}).String()
	return strings.TrimSuffix(header, placeholder) + "<" + email + ">"
}
