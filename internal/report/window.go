package report

import (
	"cmp"
	"time"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries"
)

const (
	defaultSince = "7d"
	minWindow    = time.Minute
)

// A Window is the time that a history covers, in the store's format.
type Window struct{ From, To string }

// windowOf runs from since, by default a week ago, until now.
// It covers nothing before earliest, the first thing that it could show.
func windowOf(since, earliest, now string) (Window, error) {
	end, _ := time.Parse(time.RFC3339, now)
	start, err := queries.ParseTime(cmp.Or(since, defaultSince), end)
	if err != nil {
		return Window{}, refusal.Invalid.Wrap(err)
	}
	if first, err := time.Parse(time.RFC3339, earliest); err == nil && first.After(start) {
		start = first
	}
	if end.Sub(start) < minWindow {
		start = end.Add(-minWindow)
	}
	return Window{From: start.UTC().Format(time.RFC3339), To: now}, nil
}
