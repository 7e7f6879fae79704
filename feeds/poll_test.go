package feeds_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/testkit/feedtest"
)

// reader polls a mock feed as the daemon does.
type reader struct {
	*feedtest.Feeds
	t        *testing.T
	path     string
	feed     feeds.Feed
	cursor   string
	stored   map[string]string // descriptions by id
	order    []string
	problems []error
	refuse   func(feeds.Batch) error
}

func newReader(t *testing.T, path string, o feeds.Options) *reader {
	t.Helper()
	r := &reader{Feeds: &feedtest.Feeds{PageSize: 5}, t: t, path: path, stored: map[string]string{}}
	server := httptest.NewServer(r.Feeds)
	t.Cleanup(server.Close)
	o.URL = server.URL + path
	var err error
	open := map[string]func(feeds.Options) (feeds.Feed, error){feedtest.MITRE: feeds.NewMITRE, feedtest.NVD: feeds.NewNVD, feedtest.GitHub: feeds.NewGitHub}
	if r.feed, err = open[path](o); err != nil {
		t.Fatal(err)
	}
	return r
}

func eachFeed(t *testing.T, o feeds.Options, test func(*testing.T, *reader)) {
	t.Helper()
	for _, path := range []string{feedtest.MITRE, feedtest.NVD, feedtest.GitHub} {
		t.Run(path[1:], func(t *testing.T) {
			t.Parallel()
			test(t, newReader(t, path, o))
		})
	}
}

func (r *reader) poll() error {
	return r.feed.Poll(r.t.Context(), r.cursor, func(b feeds.Batch) error {
		if r.refuse != nil {
			if err := r.refuse(b); err != nil {
				return err
			}
		}
		for _, a := range b.Records {
			r.stored[a.ID], r.order = a.Description, append(r.order, a.ID)
		}
		r.cursor, r.problems = b.Cursor, append(r.problems, b.Problems...)
		return nil
	})
}

func (r *reader) mustHave(records ...feedtest.Record) {
	r.t.Helper()
	if err := r.poll(); err != nil {
		r.t.Fatal(err)
	}
	for _, record := range records {
		if r.stored[record.ID] != record.Description {
			r.t.Fatalf("%s is %q, want %q; have %v", record.ID, r.stored[record.ID], record.Description, slices.Sorted(maps.Keys(r.stored)))
		}
	}
}

// offline moves the cursor's times back, as if that long had passed.
func (r *reader) offline(d time.Duration) {
	r.cursor = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`).ReplaceAllStringFunc(r.cursor, func(s string) string {
		at, _ := time.Parse(time.RFC3339, s)
		return at.Add(-d).Format(time.RFC3339Nano)
	})
}

func made(first, n int, age time.Duration) (records []feedtest.Record) {
	for i := first; i < first+n; i++ {
		at := time.Now().Add(-age)
		records = append(records, feedtest.Record{ID: fmt.Sprintf("CVE-2031-%04d", i), Description: "Flaw " + strconv.Itoa(i), Published: at, Modified: at})
	}
	return records
}

func TestFirstPollLooksBackAndLaterOnesFollow(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(t *testing.T, r *reader) {
		r.Put(r.path, made(1, 1, 30*time.Hour)...)
		recent := made(995, 23, 3*time.Hour)
		r.Put(r.path, recent...)
		r.mustHave(recent...)
		if len(r.stored) != len(recent) || len(r.problems) > 0 {
			t.Errorf("stored %d records, with problems %v", len(r.stored), r.problems)
		}
		edited := feedtest.Record{ID: recent[3].ID, Description: "Edited"}
		r.Put(r.path, edited)
		r.mustHave(edited)
	})
}

func TestAWeekOfflineIsCaughtUp(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(_ *testing.T, r *reader) {
		r.mustHave()
		r.offline(7 * 24 * time.Hour)
		missed := made(1, 12, 6*24*time.Hour)
		r.Put(r.path, missed...)
		r.mustHave(missed...)
	})
}

func TestNVDSplitsALongGap(t *testing.T) {
	r := newReader(t, feedtest.NVD, feeds.Options{Lookback: 400 * 24 * time.Hour})
	records := slices.Concat(made(1, 7, 390*24*time.Hour), made(10, 2, 100*24*time.Hour), made(20, 1, time.Hour))
	r.Put(r.path, records...)
	r.mustHave(records...)
}

func TestMITREReportsAGapOnce(t *testing.T) {
	r := newReader(t, feedtest.MITRE, feeds.Options{})
	r.Put(r.path, made(1, 1, 3*time.Hour)...)
	r.mustHave()
	r.Put(r.path, made(2, 1, 2*time.Hour)...)
	kept := made(3, 1, time.Hour)
	r.Put(r.path, kept...)
	r.Forget(1)
	r.mustHave(kept...)
	r.mustHave()
	if len(r.problems) != 1 || !errors.As(r.problems[0], new(*feeds.GapError)) {
		t.Errorf("problems: %v", r.problems)
	}
}

func TestNoFaultLosesARecord(t *testing.T) {
	eachFeed(t, feeds.Options{Timeout: 300 * time.Millisecond}, func(t *testing.T, r *reader) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(7, 7))
		draw := func(n int) int {
			mu.Lock()
			defer mu.Unlock()
			return random.IntN(n)
		}
		var lastWasEmpty atomic.Bool
		r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
			switch fault := draw(16); {
			case fault < 4:
				w.WriteHeader([]int{403, 429, 503, 524}[fault])
			case fault == 4:
				_, _ = w.Write([]byte(`{"totalResults": 9, "vulnerabilities": [{"cve": {"id`))
			case fault == 5: // 200 with no body
			case fault == 6 && draw(3) == 0:
				<-req.Context().Done()
			case fault == 7 && !lastWasEmpty.Swap(true) && !strings.Contains(req.URL.Path, "CVE-"):
				_, _ = w.Write([]byte(map[bool]string{true: `{"totalResults": 0, "vulnerabilities": []}`, false: `[]`}[r.path == feedtest.NVD]))
			default:
				lastWasEmpty.Store(false)
				return false
			}
			return true
		})
		r.refuse = func(feeds.Batch) error { return []error{nil, nil, nil, errors.New("disk full")}[draw(4)] }
		var all []feedtest.Record
		failed := 0
		for round := range 8 {
			records := made(100*round, 13, 0)
			r.Put(r.path, records...)
			if all = append(all, records...); r.poll() != nil {
				failed++
			}
		}
		r.Intercept(nil)
		r.refuse = nil
		if r.mustHave(all...); failed == 0 {
			t.Error("no poll failed")
		}
	})
}

func TestAFalseEmptyPageDoesNotMoveTheCursor(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(_ *testing.T, r *reader) {
		records := made(1, 2, 20*time.Hour)
		r.Put(r.path, records...)
		r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			_, err := w.Write([]byte(map[bool]string{true: `{"totalResults": 0}`, false: `[]`}[r.path == feedtest.NVD]))
			return err == nil
		})
		r.mustHave()
		r.Intercept(nil)
		r.mustHave(records...)
	})
}

func TestPagesThatShiftSkipNothing(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(_ *testing.T, r *reader) {
		records := made(1, 32, 5*time.Hour)
		r.Put(r.path, records...)
		var requests atomic.Int32
		r.Intercept(func(http.ResponseWriter, *http.Request) bool {
			if n := requests.Add(1); n > 1 && n < 7 {
				r.Put(r.path, feedtest.Record{ID: records[n*5%32].ID, Description: records[n*5%32].Description})
			}
			return false
		})
		r.mustHave()
		r.Intercept(nil)
		r.mustHave(records...)
	})
}

func TestAFloodDoesNotStarveANewCVE(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(t *testing.T, r *reader) {
		r.PageSize = 50
		old := made(1, 1000, 900*time.Hour)
		r.Put(r.path, old...)
		r.mustHave()
		fresh := made(5000, 1, 2*time.Minute)
		r.Put(r.path, fresh...)
		for i := range old {
			old[i].Modified = time.Now().Add(-time.Minute)
		}
		r.Put(r.path, old...)
		r.mustHave(append(old, fresh...)...)
		if place := slices.Index(r.order, fresh[0].ID); place > 100 {
			t.Errorf("the new CVE came %dth", place)
		}
		r.order = nil
		if r.mustHave(); len(r.order) > 200 {
			t.Errorf("the next poll read %d records of the flood again", len(r.order))
		}
	})
}

func TestAPoisonRecordBlocksNoOther(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(t *testing.T, r *reader) {
		good := made(1, 3, time.Hour)
		r.Put(r.path, append(made(9, 1, time.Hour), good...)...)
		r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
			if req.Header.Get("Inner") != "" {
				return false
			}
			inner := httptest.NewRecorder()
			req.Header.Set("Inner", "yes")
			r.ServeHTTP(inner, req)
			_, err := w.Write([]byte(strings.ReplaceAll(inner.Body.String(), `"Flaw 9"`, `{"no": "text"}`)))
			return err == nil
		})
		if r.mustHave(good...); len(r.problems) != 1 || !errors.As(r.problems[0], new(*feeds.RecordError)) {
			t.Errorf("problems: %v", r.problems)
		}
	})
}

func TestMITREOwesARecordThatIsNotThereYet(t *testing.T) {
	r := newReader(t, feedtest.MITRE, feeds.Options{})
	records := made(1, 3, time.Hour)
	r.Put(r.path, records...)
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		if strings.Contains(req.URL.Path, records[0].ID) {
			w.WriteHeader(http.StatusNotFound)
			return true
		}
		return false
	})
	r.mustHave(records[1:]...)
	r.Intercept(nil)
	r.mustHave(records...)
}

func TestALongRateLimitSilencesTheFeed(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(t *testing.T, r *reader) {
		var requests atomic.Int32
		r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Unix()+600, 10))
			w.WriteHeader(http.StatusForbidden)
			return true
		})
		for range 2 {
			if err := r.poll(); !errors.As(err, new(*feeds.LimitError)) || requests.Load() != 1 {
				t.Fatalf("after %d requests: %v", requests.Load(), err)
			}
		}
	})
}

func TestNVDTakesALowerPageSize(t *testing.T) {
	r := newReader(t, feedtest.NVD, feeds.Options{})
	records := made(1, 3, time.Hour)
	r.Put(r.path, records...)
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		if req.URL.Query().Get("resultsPerPage") == "500" {
			return false
		}
		w.Header().Set("message", "resultsPerPage parameter cannot exceed 500.")
		w.WriteHeader(http.StatusNotFound)
		return true
	})
	r.mustHave(records...)
}

func TestAKeyReachesNeitherAnErrorNorAnotherHost(t *testing.T) {
	const key = "s3cret-key"
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer other.Close()
	for path, header := range map[string]string{feedtest.NVD: "apiKey", feedtest.GitHub: "Authorization"} {
		r := newReader(t, path, feeds.Options{Key: key})
		r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
			http.Error(w, "bad key "+req.Header.Get(header), http.StatusUnauthorized)
			return true
		})
		if err := r.poll(); err == nil || strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), "[key]") {
			t.Errorf("%s: %v", path, err)
		}
		r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
			http.Redirect(w, req, other.URL, http.StatusFound)
			return true
		})
		if err := r.poll(); err == nil || !strings.Contains(err.Error(), "redirect") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestCursorsOfOtherReleases(t *testing.T) {
	eachFeed(t, feeds.Options{}, func(t *testing.T, r *reader) {
		if r.cursor = `{"version": 2, "at": []}`; !errors.Is(r.poll(), feeds.ErrNewerCursor) {
			t.Error("a newer cursor was taken")
		}
		r.cursor = `{"version": 1, "at`
		if r.mustHave(); len(r.problems) != 1 {
			t.Errorf("a torn cursor gave %v", r.problems)
		}
	})
}

func TestLookup(t *testing.T) {
	var sources []feeds.Feed
	record := made(41079, 1, 9000*time.Hour)[0]
	for _, path := range []string{feedtest.MITRE, feedtest.NVD, feedtest.GitHub} {
		r := newReader(t, path, feeds.Options{})
		r.Put(path, record)
		sources = append(sources, r.feed)
	}
	for _, id := range []string{record.ID, strings.ToLower(record.ID), record.GHSA(), "https://nvd.nist.gov/vuln/detail/" + record.ID} {
		if records, err := feeds.Lookup(t.Context(), id, sources...); err != nil || len(records) != 3 {
			t.Errorf("%s: %d records, %v", id, len(records), err)
		}
	}
	if _, err := feeds.Lookup(t.Context(), "CVE-2031-0001", sources...); !errors.Is(err, feeds.ErrNotFound) {
		t.Errorf("an unknown id: %v", err)
	}
}
