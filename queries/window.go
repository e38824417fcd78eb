package queries

import (
	"strings"
	"time"
)

// WholeDay returns the last second of the day, if since is the start of one and until names that day without a clock.
func WholeDay(since time.Time, until string, now time.Time) (end time.Time, isWholeDay bool) {
	day, err := ParseTime(until, now)
	isDate := err == nil && day.Format(time.TimeOnly) == "00:00:00" && !strings.Contains(until, ":")
	return day.AddDate(0, 0, 1).Add(-time.Second), isDate && day.Equal(since.Truncate(time.Second))
}
