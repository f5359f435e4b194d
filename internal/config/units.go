package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	daysPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(\d.*)?$`)
	numbers     = regexp.MustCompile(`\d+`)
	sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)(?:([kmgt])(i?)b?|b?)$`)
)

// squeeze folds the ways to write a quantity: "32 MiB", "32mib", "1_024".
func squeeze(s string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(s, "_", "")), ""))
}

func duration() kind[time.Duration] { return scalar(typed("string"), parseDuration) }

// ParseDuration reads a duration as the file spells it, for a flag.
func ParseDuration(s string) (time.Duration, error) {
	d, mistake := parseDuration(nil, s)
	if mistake != nil {
		return 0, mistake
	}
	return d, nil
}

func parseDuration(_ *reader, s string) (time.Duration, *Error) {
	invalid := mistake("must be a duration above zero", "write a number and a unit, as in 90s, 15m, 24h or 30d")
	if strings.HasSuffix(s, "M") {
		return 0, mistake("could be minutes or months", "write minutes as 15m, and months in days, as in 90d")
	}
	s = squeeze(s)
	if m := daysPattern.FindStringSubmatch(s); m != nil {
		days, _ := strconv.ParseFloat(m[1], 64)
		s = fmt.Sprintf("%fh%s", days*24, m[2])
	}
	d, err := time.ParseDuration(s)
	// The library has one error for a wrong spelling and for an overflow.
	if small, _ := time.ParseDuration(numbers.ReplaceAllString(s, "1")); err != nil && small > 0 {
		return 0, mistake("is too long", "it can be at most 106751d, which is 292 years")
	}
	if err != nil || d <= 0 {
		return 0, invalid
	}
	return d, nil
}

func parseRetention(r *reader, s string) (time.Duration, *Error) {
	if squeeze(s) == "forever" {
		return 0, nil
	}
	d, err := parseDuration(r, s)
	if err != nil {
		err.Hint += ", or forever"
	}
	return d, err
}

// ParseSize reads a size as the file spells it, for a flag.
func ParseSize(s string) (int64, error) {
	bytes, mistake := parseSize[int64](s, 1<<40)
	if mistake != nil {
		return 0, mistake
	}
	return bytes, nil
}

func size[T int | int64](most T) kind[T] {
	return scalar(typed("string", "integer"), func(_ *reader, s string) (T, *Error) { return parseSize(s, most) })
}

func parseSize[T int | int64](s string, most T) (T, *Error) {
	m := sizePattern.FindStringSubmatch(squeeze(s))
	if m == nil || m[2] == "" && strings.Contains(m[1], ".") {
		return 0, mistake("must be a size", "write bytes, or a number and a unit, as in 32MiB or 10MB")
	}
	bytes, _ := strconv.ParseFloat(m[1], 64) // on overflow it is infinite
	step := 1000.0
	if m[3] != "" {
		step = 1024
	}
	for range strings.IndexAny("kmgt", m[2]) + 1 {
		bytes *= step
	}
	if bytes < 1 || bytes > float64(most) {
		return 0, mistake("is out of range", fmt.Sprintf("it can be from 1 byte to %dGiB", most>>30))
	}
	return T(bytes + 0.5), nil
}

func count(most int) kind[int] {
	s := schema{"type": "integer", "minimum": 1, "maximum": most}
	return scalar(orVariable(s), func(_ *reader, s string) (int, *Error) {
		n, err := strconv.Atoi(squeeze(s))
		if err != nil || n < 1 || n > most {
			return 0, mistake(fmt.Sprintf("must be a whole number from 1 to %d", most), "write it in digits, without separators")
		}
		return n, nil
	})
}
