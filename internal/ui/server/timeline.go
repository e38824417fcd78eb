package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/ui/render"
)

const (
	ticksPerTimeline = 3
	thinnestBar      = 1.5
	notObserved      = "not observed"
)

// A timeline is tracks of bars over one window. Places and widths are in per cent of its width.
type timeline struct {
	Ticks  []string // evenly apart, from its start to its end
	Tracks []*track

	window report.Window
}

type track struct {
	Name string
	bars []bar
	Mark bool // its bars are moments

	gaps   []report.Stretch // oldest first
	window report.Window
}

type bar struct {
	X, Width    float64
	Word, Title string
}

// IsGap is true of time that wasn't watched.
func (b bar) IsGap() bool { return b.Word == notObserved }

func newTimeline(window report.Window) *timeline {
	t := &timeline{window: window}
	start, _ := time.Parse(time.RFC3339, window.From)
	step := ledger.Between(window.From, window.To) / (ticksPerTimeline - 1)
	for i := range ticksPerTimeline {
		t.Ticks = append(t.Ticks, formatTime(start.Add(step*time.Duration(i))))
	}
	return t
}

func (t *timeline) addTrack(name string) *track {
	added := &track{Name: name, window: t.window}
	t.Tracks = append(t.Tracks, added)
	return added
}

func (t *timeline) addTrackOfMoments(name string) *track {
	added := t.addTrack(name)
	added.Mark = true
	return added
}

// addTrackWithGaps draws the gaps, and will keep what is added by addWatched out of them.
func (t *timeline) addTrackWithGaps(name string, gaps []report.Stretch) *track {
	added := t.addTrack(name)
	added.gaps = slices.SortedFunc(slices.Values(gaps), func(a, b report.Stretch) int {
		return cmp.Compare(a.Since, b.Since)
	})
	for _, gap := range added.gaps {
		why := strings.TrimSpace(gap.Subject + " " + cmp.Or(gap.Detail, gap.Reason))
		added.add(cmp.Or(gap.Since, t.window.From), cmp.Or(gap.Until, t.window.To), notObserved, why)
	}
	return added
}

// addWatched draws the parts of a span that lie outside the gaps. If none does, it was still seen at its ends.
func (t *track) addWatched(from, until, word, detail string) {
	drawn, start := len(t.bars), from
	for _, gap := range t.gaps {
		if gap.End() <= start || gap.Since >= until {
			continue
		}
		if gap.Since >= start {
			t.add(start, gap.Since, word, detail)
		}
		start = gap.End()
	}
	if start <= until {
		t.add(start, until, word, detail)
	} else if len(t.bars) == drawn {
		t.add(from, from, word, detail)
		t.add(until, until, word, detail)
	}
}

// add draws a bar, unless it lies outside the window.
func (t *track) add(from, until, word, detail string) {
	if until < t.window.From || from > t.window.To {
		return
	}
	title := fmt.Sprintf("%s, %s to %s %s", word, from, until, detail)
	if from == until {
		title = fmt.Sprintf("%s at %s %s", word, from, detail)
	}
	x := min(t.placeOf(from), 100-thinnestBar)
	width := max(t.placeOf(until)-x, thinnestBar)
	t.bars = append(t.bars, bar{X: x, Width: width, Word: word, Title: title})
}

// Bars are in the order to draw them: the worst last, so that nothing covers a failure however short.
func (t *track) Bars() []bar {
	rank := func(b bar) int {
		return slices.Index([]string{"good", "plain", "unknown", "warn", "bad"}, render.ToneOf(b.Word).Class)
	}
	return slices.SortedStableFunc(slices.Values(t.bars), func(a, b bar) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.X, b.X))
	})
}

func (t *track) placeOf(at string) float64 {
	elapsed := ledger.Between(t.window.From, at).Seconds()
	whole := ledger.Between(t.window.From, t.window.To).Seconds()
	return min(100, max(0, 100*elapsed/whole))
}
