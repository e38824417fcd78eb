package history

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A spanField is a field of an app whose past values are kept, each with the time for which it held.
type spanField string

const (
	syncField   spanField = "sync"
	healthField spanField = "health"
	liveField   spanField = "live_revision"
)

var spanFields = []spanField{syncField, healthField, liveField}

func (u *update) saveSpans(live string) {
	u.saveSpan(syncField, u.before.Sync, u.app.Sync)
	u.saveSpan(healthField, u.before.Health, u.app.Health)
	u.saveSpan(liveField, u.before.Live, live)
}

// saveSpan begins a span for a new value, or for any value of an app that is back.
func (u *update) saveSpan(field spanField, old, value string) {
	if old == value && !u.before.isGone() {
		return
	}
	if u.before.exists() {
		u.closeSpan(u.before, field)
	}
	if value != "" {
		firstSeen := max(u.tx.Now, u.before.ObservedAt)
		u.insert(`INSERT INTO application_span (application, field, value, first_seen, began_at)`, "",
			u.key, string(field), value, firstSeen, db.Null(u.beganAt(field)))
	}
	changed := u.before.exists() && old != value
	if changed && field != liveField { // that is logged as a deploy, or as live without one
		u.log(ledger.Change{NotBefore: u.before.ObservedAt, Kind: string(field), Old: old, New: value})
	}
}

// beganAt is CD's own time for a new value, where it gives one that can be right.
func (u *update) beganAt(field spanField) string {
	if field != healthField || u.isAhead(u.app.HealthSince) {
		return ""
	}
	return u.app.HealthSince
}

func (s *saver) closeSpan(stored *storedApp, field spanField) {
	// Ends the open span of an app's (?3) field (?4). It was last seen at ?1, and found to be over at ?2.
	const closeSpanSQL = `
		UPDATE application_span INDEXED BY application_span_by_field
		SET last_seen = ?1,
		    ended_at  = max(?1, ?2)
		WHERE application = ?3 AND field = ?4 AND ended_at IS NULL`
	s.tx.Exec(closeSpanSQL, stored.ObservedAt, s.tx.Now, stored.Key, string(field))
}
