package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// byteSize is a flag such as "2GiB" or "500 MB".
type byteSize int64

const sizePrefixes = "KMGT"

var sizeForm = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([` + sizePrefixes + `])(I)?)?B?$`)

func (s *byteSize) UnmarshalText(text []byte) error {
	if m := sizeForm.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(string(text)))); m != nil {
		size, _ := strconv.ParseFloat(m[1], 64) // infinite if out of range
		if m[2] != "" {
			base := 1000.0
			if m[3] != "" {
				base = 1024
			}
			size *= math.Pow(base, float64(strings.Index(sizePrefixes, m[2])+1))
		}
		if size >= 1 && size < math.MaxInt64 {
			*s = byteSize(size)
			return nil
		}
	}
	return fmt.Errorf("want a size above zero, such as 500MB or 2GiB, not %q", text)
}

func (s byteSize) String() string {
	unit := "B"
	for _, prefix := range sizePrefixes {
		if s == 0 || s%1024 != 0 {
			break
		}
		s, unit = s/1024, string(prefix)+"iB"
	}
	return fmt.Sprint(int64(s), unit)
}

// duration is a flag such as "90s", "1h30m" or "7d".
type duration time.Duration

const day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d{1,5})d`)

func (d *duration) UnmarshalText(text []byte) error {
	spelled := leadingDays.ReplaceAllStringFunc(strings.ToLower(strings.TrimSpace(string(text))), func(days string) string {
		n, _ := strconv.Atoi(strings.TrimSuffix(days, "d")) // at most five digits
		return fmt.Sprint(24*n, "h")
	})
	parsed, err := time.ParseDuration(spelled)
	if err != nil || parsed < 0 {
		return fmt.Errorf("want a time such as 90s, 30m, 24h or 7d, not %q", text)
	}
	*d = duration(parsed)
	return nil
}

func (d duration) String() string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d > 0 && time.Duration(d)%unit.length == 0 {
			return fmt.Sprint(int64(time.Duration(d)/unit.length), unit.name)
		}
	}
	return time.Duration(d).String()
}
