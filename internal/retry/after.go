package retry

import (
	"net/http"
	"strconv"
	"time"
)

// longestAsked keeps an absurd Retry-After from overflowing a Duration.
const longestAsked = 365 * 24 * time.Hour

// After reads a Retry-After header, given in seconds or as an HTTP date. It
// reports false if the value is neither. A date in the past is no wait.
func After(value string) (time.Duration, bool) {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		seconds = min(seconds, longestAsked.Seconds())
		return time.Duration(seconds * float64(time.Second)), true
	}
	if date, err := http.ParseTime(value); err == nil {
		wait := min(time.Until(date), longestAsked)
		return max(wait, 0), true
	}
	return 0, false
}
