package main

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/patchtrace/patchtrace/internal/git/clones"
)

const (
	hidden = "[hidden]"
	// minSecret keeps a placeholder such as "none" from blanking ordinary words.
	minSecret = 6
)

// userInfo matches the credentials of a URL, in text that need not parse as one.
var userInfo = regexp.MustCompile(`(://)[^\s/"]+@`)

// secrets returns what the settings hold that no message may show: the values
// of flags tagged "secret", and the passwords in URLs. Packages leave these out
// of their own errors, but cannot know what a server will echo.
func secrets(command *kong.Context) (found []string) {
	for _, flag := range command.Flags() {
		var values []string
		switch v := command.FlagValue(flag).(type) {
		case string:
			values = []string{v}
		case []string:
			values = v
		}
		for _, value := range values {
			if flag.Tag.Has("secret") {
				found = append(found, value)
			}
			if flag.Name == "clone-token" {
				token, _ := clones.ParseToken(value) // a wrong one is hidden whole
				found = append(found, token.Secret)
			}
			found = append(found, passwords(value)...)
		}
	}
	for _, arg := range command.Args {
		found = append(found, passwords(arg)...)
	}
	return slices.DeleteFunc(found, func(s string) bool { return len(s) < minSecret })
}

// passwords returns the password of each URL in text, or its user if that stands alone.
func passwords(text string) (found []string) {
	for _, match := range userInfo.FindAllString(text, -1) {
		secret := match[len("://") : len(match)-1]
		if _, password, ok := strings.Cut(secret, ":"); ok {
			secret = password
		}
		found = append(found, secret)
		if decoded, err := url.PathUnescape(secret); err == nil {
			found = append(found, decoded)
		}
	}
	return found
}

// redact returns text without the secrets, or any URL's credentials.
func redact(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return userInfo.ReplaceAllString(text, "$1")
}
