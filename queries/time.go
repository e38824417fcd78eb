package queries

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads now, today, yesterday, a time ago such as 24h or 7d, a date, or a date and time
// with a space or a T. Without a zone it is in now's.
func ParseTime(text string, now time.Time) (time.Time, error) {
	normalized := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch normalized {
	case "NOW":
		return now, nil
	case "TODAY":
		return today, nil
	case "YESTERDAY":
		return today.AddDate(0, 0, -1), nil
	}
	if ago, ok := parseAgo(text); ok && normalized != "0" {
		return now.Add(-ago), nil
	}
	if at, ok := parseDate(normalized, now.Location()); ok {
		return at, nil
	}
	const examples = "24h, 7d, 2026-01-05, 2026-01-05 10:00 or 2026-01-05T10:00:00Z"
	return time.Time{}, fmt.Errorf("%q is not a time: give %s", text, examples)
}

// parseDate reads a date in upper case, which a time of day and a zone may follow.
func parseDate(text string, location *time.Location) (time.Time, bool) {
	const dateLength = len(time.DateOnly)
	if len(text) > dateLength && text[dateLength] == ' ' {
		text = text[:dateLength] + "T" + text[dateLength+1:]
	}
	text = strings.NewReplacer(" ", "", "UTC", "Z", "GMT", "Z").Replace(text)
	for _, clock := range []string{"", "T15:04:05", "T15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if at, err := time.ParseInLocation(time.DateOnly+clock+zone, text, location); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

// longUnits are those that Go's durations lack, in the order that they are written.
var longUnits = []struct {
	letter string
	days   float64
}{{"y", 365}, {"w", 7}, {"d", 1}}

func parseAgo(text string) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(strings.ToLower(text), " ago") {
		text = text[:len(text)-len(" ago")]
	}
	return ParseDuration(strings.TrimPrefix(text, "-"))
}

// ParseDuration adds years, weeks and days to Go's durations.
func ParseDuration(text string) (time.Duration, bool) {
	isAmbiguous := strings.Contains(text, "M") // 6M may mean months
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if text == "" || isAmbiguous {
		return 0, false
	}
	var total time.Duration
	for _, unit := range longUnits {
		digits, rest, found := strings.Cut(text, unit.letter)
		if !found {
			continue
		}
		count, err := strconv.ParseFloat(digits, 64)
		days := count * unit.days
		inRange := days >= 0 && days <= 36500 // which NaN is not
		if err != nil || !inRange {
			return 0, false
		}
		total += time.Duration(days * float64(24*time.Hour))
		text = rest
	}
	if text == "" {
		return total, true
	}
	rest, err := time.ParseDuration(text)
	return total + rest, err == nil && rest >= 0
}
