package feeds_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
)

func TestADateInTheFutureStopsNoFeed(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(_ *testing.T, r *reader) {
		r.Put(r.path, made(1, 1, -50*365*24*time.Hour)...)
		r.mustHave()
		later := made(2, 3, 0)
		r.Put(r.path, later...)
		r.mustHave(later...)
	})
}

func TestMITREReadsAMisdatedEntryOnceAndSaysSo(t *testing.T) {
	r := newReader(t, feedtest.MITRE, feeds.Options{})
	distant, near := made(1, 1, -1000*time.Hour), made(2, 1, -time.Minute)
	r.Put(r.path, distant...)
	r.mustHave(distant...)
	r.Put(r.path, near...)
	r.mustHave(near...)
	r.mustHave()
	if len(r.order) != 2 || len(r.problems) != 2 || !strings.Contains(r.problems[0].Error(), "future") {
		t.Errorf("read %v, with the problems %v", r.order, r.problems)
	}
}

func TestMITRERecoversFromACursorInTheFuture(t *testing.T) {
	r := newReader(t, feedtest.MITRE, feeds.Options{})
	r.mustHave()
	r.offline(-50 * 365 * 24 * time.Hour)
	missed := made(1, 2, 10*24*time.Hour)
	r.Put(r.path, missed...)
	r.mustHave(missed...)
}

func TestMITREKeepsWhatItGotBeforeARateLimit(t *testing.T) {
	for quota, windows := range map[int32]int{60: 3, 4: 60} {
		r := newReader(t, feedtest.MITRE, feeds.Options{})
		records := made(1, 150, time.Hour)
		r.Put(r.path, records...)
		var requests atomic.Int32
		r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			if requests.Add(1) <= quota {
				return false
			}
			w.Header().Set("Retry-After", "1800")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		server := httptest.NewServer(r.Feeds)
		for window := 0; window < windows && len(r.stored) < len(records); window++ {
			// A new feed has forgotten the limit, as if its time were over.
			r.feed, _ = feeds.NewMITRE(feeds.Options{URL: server.URL + r.path})
			requests.Store(0)
			if err := r.poll(); err != nil && !errors.As(err, new(*feeds.LimitError)) {
				t.Fatal(err)
			}
		}
		server.Close()
		if len(r.stored) != len(records) {
			t.Errorf("%d windows of %d requests brought %d records", windows, quota, len(r.stored))
		}
	}
}
