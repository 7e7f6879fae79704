package retry

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

var errBusy = errors.New("busy")

func dateIn(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }

func TestAfterReadsSecondsAndDates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"0":                    0,
			"120":                  2 * time.Minute,
			"1.5":                  1500 * time.Millisecond,
			"99999999999999999999": longestAsked,
			dateIn(time.Hour):      time.Hour,
			dateIn(-time.Hour):     0,
		} {
			if got, ok := After(value); !ok || got != want {
				t.Errorf("After(%q) = %v, %v; want %v", value, got, ok, want)
			}
		}
		for _, value := range []string{"", "soon", "-5", "NaN"} {
			if got, ok := After(value); ok {
				t.Errorf("After(%q) = %v; want no wait", value, got)
			}
		}
	})
}

func TestDoWaitsAsLongAsTheServerAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			header string
			want   time.Duration
		}{
			{dateIn(40 * time.Second), 40 * time.Second},
			{"30", 30 * time.Second},
			{"86400", maxWait},
		} {
			began := time.Now()
			calls := 0
			err := Do(t.Context(), func() error {
				calls++
				if calls == 1 {
					return Later(errBusy, c.header)
				}
				return nil
			})
			if waited := time.Since(began); err != nil || waited != c.want {
				t.Errorf("Retry-After %q: waited %v, error %v; want %v", c.header, waited, err, c.want)
			}
		}
	})
}

func TestDoReturnsOtherErrorsAtOnce(t *testing.T) {
	calls := 0
	err := Do(t.Context(), func() error {
		calls++
		return errBusy
	})
	if !errors.Is(err, errBusy) || calls != 1 {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func TestNestedCallsDoNotMultiplyTheAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		err := Do(t.Context(), func() error {
			return Do(t.Context(), func() error {
				calls++
				return Later(errBusy, "")
			})
		})
		if !errors.Is(err, errBusy) || calls != attempts {
			t.Errorf("%d calls, error %v; want %d", calls, err, attempts)
		}
	})
}

func TestDoEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		err := Do(ctx, func() error { return Later(errBusy, "50") })
		if !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, errBusy) || time.Since(began) != time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}
