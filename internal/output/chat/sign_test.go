package chat

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/patchtrace/patchtrace/result"
)

// signedWith returns the request that a webhook receives.
func signedWith(t *testing.T, secret string) (header http.Header, body []byte) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		header = r.Header
		body, _ = io.ReadAll(r.Body) // a short body fails the signature
	}))
	defer server.Close()
	s, err := New("webhook="+server.URL, Options{Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Send(t.Context(), News{Event: eventAnswer, Result: answer(result.Found, "a")}); err != nil {
		t.Fatal(err)
	}
	return header, body
}

func TestStandardWebhooksLibraryVerifiesOurSignatures(t *testing.T) {
	const encoded = "c2hhcmVkIHNlY3JldCBvZiBhIHRlc3Q="
	for _, c := range []struct {
		secret       string
		decoded, raw bool
		malformed    bool
		signatures   int
	}{
		{secret: "whsec_" + encoded, decoded: true, signatures: 1},
		{secret: encoded, decoded: true, raw: true, signatures: 2},
		{secret: "open sesame!", raw: true, signatures: 1},
		{secret: "whsec_open sesame!", raw: true, malformed: true, signatures: 1},
	} {
		header, body := signedWith(t, c.secret)
		verifies := func(receiver *standardwebhooks.Webhook, err error) bool {
			return err == nil && receiver.Verify(body, header) == nil
		}
		if got := verifies(standardwebhooks.NewWebhook(c.secret)); got != c.decoded {
			t.Errorf("%q, decoded: verified = %v", c.secret, got)
		}
		if got := verifies(standardwebhooks.NewWebhookRaw([]byte(c.secret))); got != c.raw {
			t.Errorf("%q, raw: verified = %v", c.secret, got)
		}
		if got := len(strings.Fields(header.Get("Webhook-Signature"))); got != c.signatures {
			t.Errorf("%q: %d signatures", c.secret, got)
		}
		if MalformedSecret(c.secret) != c.malformed {
			t.Errorf("%q: malformed is not %v", c.secret, c.malformed)
		}
	}
}
