package listing

import (
	"errors"
	"testing"
	"time"
)

func TestAPeriodTakesItsLastDayWhole(t *testing.T) {
	since, until, err := ParsePeriod("2026-03-01", "2026-03-01")
	if err != nil || since.Day() != 1 || until.Sub(since) != 24*time.Hour {
		t.Errorf("got %v to %v: %v", since, until, err)
	}
	since, until, err = ParsePeriod("8h", "2026-03-01T09:00:00+01:00")
	if err != nil || time.Since(since).Round(time.Hour) != 8*time.Hour || until.UTC().Hour() != 8 {
		t.Errorf("got %v to %v: %v", since, until, err)
	}
	if _, _, err := ParsePeriod("", "yesterday"); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
