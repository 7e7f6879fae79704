package chat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/patchtrace/patchtrace/internal/exposure/inventory"
	"github.com/patchtrace/patchtrace/result"
)

func sink(t *testing.T, spec string) *Sink {
	t.Helper()
	s, err := New(spec, Options{Secret: "k3y"})
	if err != nil {
		t.Fatal(err)
	}
	s.service.gap = 0
	return s
}

func answer(status result.Status, commits ...string) result.Result {
	r := result.Result{ID: "CVE-2026-1000", Status: status, Severity: "medium", Repository: "https://github.com/o/r"}
	for _, commit := range commits {
		r.Candidates = append(r.Candidates, result.Candidate{Commit: commit, URL: r.Repository + "/commit/" + commit})
	}
	return r
}

func TestWhatIsNews(t *testing.T) {
	backfill := answer(result.Found, "a")
	backfill.Backfill = true
	found, uncertain, retracted := answer(result.Found, "a"), answer(result.Uncertain, "a"), answer(result.Retracted)
	for _, c := range []struct {
		filter    string
		revisions []result.Result
		want      string
	}{
		{"", []result.Result{uncertain, found, found, answer(result.Confirmed, "a"), retracted, retracted}, "- answer - - retracted -"},
		{"", []result.Result{found, answer(result.Found, "b"), answer(result.Uncertain, "c")}, "answer answer withdrawn"},
		{"", []result.Result{found, uncertain, found, answer(result.Failed), found}, "answer - - - -"},
		{"", []result.Result{uncertain, retracted}, "- -"},
		{"", []result.Result{backfill, found, retracted}, "- - -"},
		{"#status=uncertain", []result.Result{uncertain}, "answer"},
		{"#severity=high", []result.Result{found}, "-"},
		{"#repository=github.com/o", []result.Result{found}, "answer"},
		{"#repository=github.com/other", []result.Result{found}, "-"},
	} {
		s := sink(t, "slack=http://127.0.0.1/hook"+c.filter)
		if got := events(t, s, inventory.Stake{}, c.revisions); got != c.want {
			t.Errorf("%q: got %s, want %s", c.filter, got, c.want)
		}
	}
}

// events names the news in each revision, or "-".
func events(t *testing.T, s *Sink, stake inventory.Stake, revisions []result.Result) string {
	t.Helper()
	var memory Memory
	var got []string
	for i, r := range revisions {
		var news *News
		r.Revision = i + 1
		if news, memory = s.Consider(memory, r, stake); news == nil {
			news = &News{Event: "-"}
		}
		got = append(got, news.Event)
		if again, _ := s.Consider(memory, r, stake); again != nil {
			t.Error("a revision that is delivered twice is news twice")
		}
	}
	return strings.Join(got, " ")
}

func TestStrangersTextIsHarmlessAndShort(t *testing.T) {
	hostile := "`@everyone <!channel> <@U1> [x](https://evil.example) www.evil.example\n# " + strings.Repeat("😀", 5000)
	r := answer(result.Found, "abcdef0")
	r.Summary, r.Candidates[0].Subject, r.Candidates[0].Releases, r.Warnings = hostile, hostile, []string{hostile}, []result.Note{{Text: hostile}}
	for _, kind := range []string{"slack", "discord", "mattermost"} {
		s := sink(t, kind+"=http://127.0.0.1/hook")
		text := fmt.Sprint(s.service.payload(s, News{Event: eventAnswer, Result: r}))
		for _, harmful := range []string{"@everyone", "<!", "<@", "](", "https://evil", "www.evil", "\n#"} {
			if strings.Contains(text, harmful) {
				t.Errorf("%s is sent %q", kind, harmful)
			}
		}
		if size := len(utf16.Encode([]rune(text))); size > 2000 || !strings.Contains(text, r.Candidates[0].URL) {
			t.Errorf("%s is sent %d characters: %s", kind, size, text)
		}
	}
}

func TestRepliesOfAService(t *testing.T) {
	for _, c := range []struct {
		statuses         []int
		retryAfter, body string
		failed, forGood  bool
		wait             time.Duration
	}{
		{statuses: []int{429, 204}, body: `{"retry_after": 0.01}`},
		{statuses: []int{429}, retryAfter: "120", failed: true, wait: time.Minute},
		{statuses: []int{503}, failed: true},
		{statuses: []int{404}, body: "/s3cret", failed: true, forGood: true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.retryAfter)
			w.WriteHeader(c.statuses[0])
			_, _ = io.WriteString(w, c.body)
			c.statuses = c.statuses[1:]
		}))
		s := sink(t, "discord="+server.URL+"/s3cret")
		err := s.Send(t.Context(), News{Result: answer(result.Found, "a")})
		if server.Close(); (err != nil) != c.failed || Permanent(err) != c.forGood || RetryAfter(err) < c.wait || len(c.statuses) > 0 {
			t.Errorf("%+v: %v", c, err)
		}
		if down := s.Send(t.Context(), News{}); down == nil || strings.Contains(fmt.Sprint(err, down, s), "s3cret") {
			t.Errorf("errors: %v, %v", err, down)
		}
	}
}

func TestAWebhookIsSigned(t *testing.T) {
	var got News
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("k3y"))
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || json.Unmarshal(body, &got) != nil {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	if err := sink(t, "webhook="+server.URL).Send(t.Context(), News{Event: eventAnswer, Result: answer(result.Found, "a")}); err != nil || got.Result.Status != result.Found {
		t.Errorf("got %+v, %v", got, err)
	}
}
