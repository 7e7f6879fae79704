package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWhoMayAskAndWrite(t *testing.T) {
	local, open, locked := Options{Listen: "127.0.0.1:80"}, Options{Listen: ":80"}, Options{Listen: ":80", Token: "t0ken", Hosts: []string{"review.example"}}
	proxied := Options{Listen: "127.0.0.1:80", Hosts: []string{"review.example"}}
	// A write that is let in fails for its empty body.
	const admitted = http.StatusBadRequest
	for _, c := range []struct {
		Options
		host, header string
		want         int
	}{
		{local, "localhost", "", admitted},
		{local, "[::1]:80", "Origin: http://[::1]:80", admitted},
		{local, "rebound.example", "", http.StatusForbidden},
		{local, "localhost", "Origin: https://evil.example", http.StatusForbidden},
		{local, "localhost", "Sec-Fetch-Site: cross-site", http.StatusForbidden},
		{open, "localhost", "", http.StatusForbidden},
		{proxied, "review.example", "", http.StatusForbidden},
		{locked, "review.example", "", http.StatusUnauthorized},
		{locked, "review.example", "Authorization: Bearer wrong", http.StatusUnauthorized},
		{locked, "review.example", "Cookie: " + sessionCookie + "=99999999999.00", http.StatusUnauthorized},
		{locked, "review.example", "Authorization: Bearer t0ken", admitted},
		{locked, "rebound.example", "Authorization: Bearer t0ken", http.StatusForbidden},
	} {
		handler, err := New(nil, c.Options)
		if err != nil {
			t.Fatal(err)
		}
		request, reply := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/v1/advisories", nil), httptest.NewRecorder()
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			request.Header.Set(name, value)
		}
		if handler.ServeHTTP(reply, request); reply.Code != c.want {
			t.Errorf("%+v: %d %s", c, reply.Code, reply.Body)
		}
	}
}

func TestSigningInLeadsOnlyHere(t *testing.T) {
	for address, want := range map[string]string{"/advisories/X?a=b": "/advisories/X?a=b", "//evil.example": "/", `/\evil.example`: "/", "https://evil.example": "/"} {
		if got := localPath(address); got != want {
			t.Errorf("%s leads to %s", address, got)
		}
	}
}
