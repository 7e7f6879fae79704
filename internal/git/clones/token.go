package clones

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Token is sent to one host with every request, since a host asks for none
// before it throttles.
type Token struct {
	// Host is an exact name, with its port unless that is 443.
	Host string
	// User defaults to the name that the host's kind of forge expects beside a token.
	User   string
	Secret string
}

// ParseToken reads "HOST=TOKEN" or "HOST=USER:TOKEN".
func ParseToken(s string) (Token, error) {
	host, credential, _ := strings.Cut(s, "=")
	t := Token{Host: host, Secret: credential}
	if user, secret, ok := strings.Cut(credential, ":"); ok {
		t.User = user
		t.Secret = secret
	}
	return t, t.validate()
}

// String leaves out the secret.
func (t Token) String() string { return "a token for " + t.Host }

var exactHost = regexp.MustCompile(`^([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?$`)

func (t Token) validate() error {
	if !exactHost.MatchString(t.Host) || t.Secret == "" {
		// Nothing is quoted, since any part may be the secret.
		return errors.New("a token is HOST=TOKEN or HOST=USER:TOKEN, where HOST is a plain name such as github.com")
	}
	return nil
}

func (t Token) user() string {
	switch {
	case t.User != "":
		return t.User
	case plainHost(t.Host) == "github.com":
		return "x-access-token"
	case plainHost(t.Host) == "bitbucket.org":
		return "x-token-auth"
	}
	return "oauth2" // GitLab demands this name of some tokens; Gitea and Azure DevOps take any
}

// tokenFor returns the last token that was given for u's host.
func (o Options) tokenFor(u *url.URL) (token Token, found bool) {
	for _, t := range o.Tokens {
		if plainHost(t.Host) == plainHost(u.Host) {
			token = t
			found = true
		}
	}
	return token, found
}

// plainHost is the one spelling of a host.
func plainHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ":443") }
