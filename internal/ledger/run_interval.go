package ledger

import (
	"slices"
	"time"

	"github.com/state/state/db"
)

// The usual interval is the median over this many of the last runs, and isn't known from fewer than the minimum.
const (
	maxRunsForInterval = 12
	minRunsForInterval = 4
)

// maxAgeFor is how long what is observed at that interval counts as fresh.
func maxAgeFor(interval time.Duration) time.Duration { return max(3*interval, 10*time.Minute) }

// maxAge is for a run that begins now. It is zero where nothing says when the next will come.
func (o RunOptions) maxAge(tx *db.Tx) time.Duration {
	switch {
	case o.InPassing:
		return 0
	case o.Continuous:
		return maxAgeFor(0)
	}
	usual, isKnown := o.usualInterval(tx)
	if !isKnown && o.Every == 0 {
		return 0
	}
	return maxAgeFor(max(usual, o.Every))
}

func (o RunOptions) usualInterval(tx *db.Tx) (usual time.Duration, isKnown bool) {
	earlier := db.All[string](tx.Query(
		`SELECT started_at FROM run WHERE kind = ? AND subject = ? AND NOT in_passing ORDER BY key DESC LIMIT ?`,
		o.Kind, o.Subject, maxRunsForInterval-1))
	if len(earlier)+1 < minRunsForInterval {
		return 0, false
	}
	var gaps []time.Duration
	later := tx.Now
	for _, started := range earlier {
		gaps = append(gaps, Between(started, later))
		later = started
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2], true
}
