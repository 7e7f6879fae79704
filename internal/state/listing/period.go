package listing

import (
	"fmt"
	"time"
)

// ParsePeriod reads [Query.Since] and [Query.Until]. Each may be empty, a day in
// UTC, a time as in RFC 3339, or how long ago, such as "8h". A day counts whole.
func ParsePeriod(sinceText, untilText string) (since, until time.Time, err error) {
	since, _, err = parseMoment("since", sinceText)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	until, isDay, err := parseMoment("until", untilText)
	if isDay {
		until = until.AddDate(0, 0, 1)
	}
	return since, until, err
}

func parseMoment(name, text string) (moment time.Time, isDay bool, err error) {
	if text == "" {
		return time.Time{}, false, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, true, nil
	}
	if exact, err := time.Parse(time.RFC3339, text); err == nil {
		return exact, false, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), false, nil
	}
	return time.Time{}, false, fmt.Errorf("%w: %s is %.40q; use a form like 2026-03-01, 2026-03-01T09:00:00Z or 8h", ErrInvalid, name, text)
}
