package server

import (
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // a reader's zone must be known also in a bare container

	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries"
)

// formatTime writes a time as the store does.
func formatTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func isStoredTime(text string) bool {
	at, err := time.Parse(time.RFC3339, text)
	return err == nil && formatTime(at) == text
}

// readersNow is in the reader's zone, which our script sends as tz, or else in UTC.
func readersNow(form url.Values) (time.Time, error) {
	zone, err := time.LoadLocation(strings.TrimPrefix(form.Get("tz"), "Local"))
	if err != nil {
		return time.Time{}, refusal.Invalid.Errorf("there is no time zone %q", form.Get("tz"))
	}
	return time.Now().In(zone), nil
}

// pinStretch is pinTimes for the two ends of a stretch. An empty end stays empty.
func pinStretch(form url.Values, sinceKey, untilKey string) (moved bool, err error) {
	isWholeDay := pinWholeDay(form, sinceKey, untilKey)
	moved, err = pinTimes(form, sinceKey, untilKey)
	if err == nil && form.Has(untilKey) && form.Get(sinceKey) > form.Get(untilKey) {
		err = refusal.Invalid.Errorf("the stretch ends before it begins")
	}
	return moved || isWholeDay, err
}

// pinWholeDay moves the end of a stretch to the end of the day, if both boxes name that day. It comes before pinTimes,
// which reports what can't be read.
func pinWholeDay(form url.Values, sinceKey, untilKey string) (moved bool) {
	now, zoneErr := readersNow(form)
	since, err := queries.ParseTime(form.Get(sinceKey), now)
	end, isWholeDay := queries.WholeDay(since, form.Get(untilKey), now)
	if zoneErr != nil || err != nil || !isWholeDay {
		return false
	}
	form.Set(untilKey, formatTime(end))
	return true
}

// pinTimes puts in the place of each time in a form the moment that it means now, so that a link goes on showing the
// same stretch. One without a zone is in the reader's.
func pinTimes(form url.Values, keys ...string) (moved bool, err error) {
	now, err := readersNow(form)
	if err != nil {
		return false, err
	}
	for _, key := range keys {
		typed := strings.TrimSpace(form.Get(key))
		if typed == "" {
			form.Del(key)
			continue
		}
		at, err := queries.ParseTime(typed, now)
		if err != nil {
			return false, refusal.Invalid.Wrap(err)
		}
		moved = moved || formatTime(at) != typed
		form.Set(key, formatTime(at))
	}
	return moved, nil
}
