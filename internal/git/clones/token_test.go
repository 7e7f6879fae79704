package clones

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// demanding lets in only requests that have exactly these credentials, "USER:SECRET" or ":".
func demanding(credentials string, backend http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, secret, _ := r.BasicAuth(); user+":"+secret != credentials {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

func TestATokenOpensAPrivateRepository(t *testing.T) {
	repo := newRepo(t)
	f := newForge(t, demanding("oauth2:s3cr3t", repo.Handler()))
	url := f.URL + "/o/r"
	withToken := func(secret string) *Store {
		return f.open(t, t.TempDir(), Options{Tokens: []Token{{Host: f.host(), Secret: secret}}})
	}
	wantSame(t, get(t, withToken("s3cr3t"), url), repo)

	err := getError(t, withToken("expired"), url, false)
	if errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "--clone-token") || strings.Contains(err.Error(), "expired") {
		t.Errorf("a refused token gives: %v", err)
	}
}

func TestEachHostOfARedirectGetsItsOwnTokenOrNone(t *testing.T) {
	repo := newRepo(t)
	last := newForge(t, demanding("me:last", repo.Handler()))
	middle := newForge(t, demanding(":", redirectTo(last.URL)))
	first := newForge(t, demanding("oauth2:first", redirectTo(middle.URL)))
	s := first.open(t, t.TempDir(), Options{
		AllowedHosts: []string{middle.host(), last.host()},
		Tokens:       []Token{{Host: first.host(), Secret: "first"}, {Host: last.host(), User: "me", Secret: "last"}},
	})
	wantSame(t, get(t, s, first.URL+"/o/r"), repo)
}

func TestAMirrorIsNotSentTheTokenOfTheHostThatItStandsFor(t *testing.T) {
	repo := newRepo(t)
	mirror := newForge(t, demanding(":", repo.Handler()))
	s := mirror.open(t, t.TempDir(), Options{
		Mirrors: []Mirror{{Prefix: "https://forge.invalid/", Replacement: mirror.URL}},
		Tokens:  []Token{{Host: "forge.invalid", Secret: "s3cr3t"}},
	})
	wantSame(t, get(t, s, "https://forge.invalid/o/r"), repo)
}

func TestParseToken(t *testing.T) {
	for spec, want := range map[string]string{
		"GitHub.com:443=s3cr3t==":   "x-access-token:s3cr3t==",
		"bitbucket.org=s3cr3t":      "x-token-auth:s3cr3t",
		"git.example.org=me:s3cr3t": "me:s3cr3t",
	} {
		token, err := ParseToken(spec)
		if got := token.user() + ":" + token.Secret; err != nil || got != want {
			t.Errorf("%s: got %s, %v", spec, got, err)
		}
		if printed := fmt.Sprintf("%+v", Options{Tokens: []Token{token}}); strings.Contains(printed, "s3cr3t") {
			t.Errorf("printed as %s", printed)
		}
	}
	for _, spec := range []string{"s3cr3t", "=s3cr3t", "*.example.org=s3cr3t", "https://github.com=s3cr3t", "github.com=s3cr3t:"} {
		if _, err := ParseToken(spec); err == nil || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s: %v", spec, err)
		}
	}
}
