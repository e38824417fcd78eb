package server

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/state/state/internal/report"
	"github.com/state/state/queries"
)

// A timeline is tracks of bars over one window, in per cent of its width.
type timeline struct {
	From, To string
	Ticks    []bar
	Tracks   []*track
}

type track struct {
	Name string
	Bars []bar
	Mark bool // its bars are moments
}

type bar struct {
	X, Width    float64
	Word, Title string
}

// newTimeline covers the URL's since, by default a week, but nothing before the first thing that it could show.
func newTimeline(r *http.Request, earliest, now string) (*timeline, error) {
	end, _ := time.Parse(time.RFC3339, now)
	start, err := queries.ParseTime(cmp.Or(r.URL.Query().Get("since"), "7d"), end)
	if err != nil {
		return nil, badRequest(err)
	}
	if first, err := time.Parse(time.RFC3339, earliest); err == nil && first.After(start) {
		start = first
	}
	if end.Sub(start) < time.Minute {
		start = end.Add(-time.Minute)
	}
	t := &timeline{From: start.UTC().Format(time.RFC3339), To: now}
	for i := range 5 {
		at := start.Add(end.Sub(start) * time.Duration(i) / 5)
		t.Ticks = append(t.Ticks, bar{X: float64(i) * 20, Word: at.UTC().Format("Jan 2 15:04")})
	}
	return t, nil
}

func (t *timeline) track(name string, mark bool) *track {
	t.Tracks = append(t.Tracks, &track{Name: name, Mark: mark})
	return t.Tracks[len(t.Tracks)-1]
}

func (t *timeline) add(to *track, from, until, word, detail string) {
	const thinnest = 0.4
	if until < t.From || from > t.To {
		return
	}
	place := func(at string) float64 {
		return min(100, max(0, 100*report.Between(t.From, at).Seconds()/report.Between(t.From, t.To).Seconds()))
	}
	x := min(place(from), 100-thinnest)
	title := fmt.Sprintf("%s, %s to %s %s", word, from, until, detail)
	if from == until {
		title = fmt.Sprintf("%s at %s %s", word, from, detail)
	}
	to.Bars = append(to.Bars, bar{x, max(place(until)-x, thinnest), word, title})
}
