package facts

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
)

// A comparison brings the stored rows of one kind on one machine to a new listing.
type comparison struct {
	*visit
	tx      *db.Tx
	listing *fact.Listing
	last    poll
	asked   []string
	now     int64

	unmatched map[string][]span // by key
}

// A span is a stored fact that has not ended.
type span struct {
	fact.Row
	Item      int64
	FirstSeen int64
	LastSeen  int64 // zero if the last poll saw it
}

func (c *comparison) store() {
	c.readSpans()
	if c.listing.Absent != "" && len(c.unmatched) > 0 {
		c.listing.Failure = c.listing.Absent
		return
	}
	var others []fact.Row
	for _, row := range c.listing.Rows {
		if !c.confirm(row) {
			others = append(others, row)
		}
	}
	for _, row := range others {
		if olds := c.unmatched[row.Key]; len(olds) > 0 {
			c.unmatched[row.Key] = olds[1:]
			c.replace(olds[0], c.listing.Complete(row, olds[0].Row))
		} else {
			c.add(row)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.unmatched)) {
		for _, old := range c.unmatched[key] {
			c.miss(old)
		}
	}
}

func (c *comparison) readSpans() {
	c.unmatched = map[string][]span{}
	if c.last.SeenAt == "" {
		return
	}
	const query = `
		SELECT f.item, f.first_seen, f.last_seen, f.moving, i.key, i.name, i.columns, i.fleeting
		FROM fact f CROSS JOIN fact_item i ON i.item = f.item
		WHERE f.machine = ? AND i.kind = ?`
	for s := range db.Rows[span](c.tx.Query(query, c.key, c.listing.Kind.Name)) {
		c.unmatched[s.Key] = append(c.unmatched[s.Key], s)
	}
}

// confirm reports whether a span says the same as the row, and so goes on.
func (c *comparison) confirm(row fact.Row) bool {
	olds := c.unmatched[row.Key]
	i := slices.IndexFunc(olds, func(old span) bool {
		return old.Fleeting == row.Fleeting && c.listing.Kind.Same(old.Row, c.listing.Complete(row, old.Row))
	})
	if i < 0 {
		return false
	}
	if old := olds[i]; old.LastSeen != 0 || old.Moving != row.Moving {
		c.tx.Exec(`UPDATE fact SET last_seen = NULL, moving = ? WHERE item = ? AND machine = ?`,
			db.Null(string(row.Moving)), old.Item, c.key)
	}
	c.unmatched[row.Key] = slices.Delete(olds, i, i+1)
	return true
}

// add logs no change for a row that no earlier poll could have seen.
func (c *comparison) add(row fact.Row) {
	c.open(row)
	couldHaveSeen := c.last.SeenAt != "" && !hides(c.last.NeverSeen, row) && c.listing.Kind.Covers(c.last.Asked, row)
	if !couldHaveSeen || row.Fleeting {
		return
	}
	notBefore := c.last.SeenAt
	if hides(c.last.Gaps, row) {
		notBefore = c.last.WholeAt
	}
	c.logChange(row, ledger.Change{NotBefore: notBefore, New: c.listing.Kind.ValueOf(row), Detail: "added"})
}

func (c *comparison) replace(old span, row fact.Row) {
	c.close(old)
	c.open(row)
	from, to, columns := c.listing.Kind.Difference(old.Row, row)
	columns = slices.DeleteFunc(columns, func(column string) bool { return c.wasUnseen(old.Row, column) })
	if len(columns) == 0 || old.Fleeting && row.Fleeting {
		return
	}
	change := ledger.Change{NotBefore: timeText(c.lastSeen(old)), Old: from, New: to}
	if c.listing.Kind.Value == "" {
		change.Detail = "changed: " + strings.Join(columns, ", ")
	}
	c.logChange(row, change)
}

// wasUnseen reports whether the last poll couldn't read the column, so that its new value is no change.
func (c *comparison) wasUnseen(old fact.Row, column string) bool {
	isOfColumn := func(gap fact.Gap) bool { return gap.Column == column }
	wasLeftOut := slices.ContainsFunc(c.last.Gaps, isOfColumn) || c.listing.Kind.Lacked(c.last.Asked, column)
	return wasLeftOut && !old.Columns.Has(column)
}

// miss ends the span of a row that wasn't listed, unless the poll couldn't have seen it.
func (c *comparison) miss(old span) {
	isAsked := c.listing.Kind.Covers(c.asked, old.Row)
	if isAsked && hides(c.listing.Gaps, old.Row) {
		c.tx.Exec(`UPDATE fact SET last_seen = ? WHERE item = ? AND machine = ?`, c.lastSeen(old), old.Item, c.key)
		return
	}
	c.close(old)
	if isAsked && !old.Fleeting {
		value := c.listing.Kind.ValueOf(old.Row)
		c.logChange(old.Row, ledger.Change{NotBefore: timeText(c.lastSeen(old)), Old: value, Detail: "removed"})
	}
}

func (c *comparison) lastSeen(old span) int64 {
	if old.LastSeen != 0 {
		return old.LastSeen
	}
	return max(old.FirstSeen, ledger.Seconds(c.last.SeenAt))
}

func (c *comparison) open(row fact.Row) {
	kind := c.listing.Kind
	columns := string(row.Columns)
	item, isKnown := db.First[int64](c.tx.Query(
		`SELECT item FROM fact_item WHERE kind = ? AND name = ? AND columns = ? AND key = ? AND fleeting = ?`,
		kind.Name, row.Name, columns, row.Key, row.Fleeting))
	if !isKnown {
		item = db.One[int64](c.tx.Query(
			`INSERT INTO fact_item (kind, name, columns, key, fleeting, value) VALUES (?, ?, ?, ?, ?, ?)
			RETURNING item`,
			kind.Name, row.Name, columns, row.Key, row.Fleeting, kind.ValueOf(row)))
	}
	c.tx.Exec(`INSERT OR IGNORE INTO fact (item, machine, first_seen, moving) VALUES (?, ?, ?, ?)`,
		item, c.key, c.now, db.Null(string(row.Moving)))
}

func (c *comparison) close(old span) {
	c.tx.Exec(`DELETE FROM fact WHERE item = ? AND machine = ?`, old.Item, c.key)
	if old.Fleeting {
		c.tx.Exec(`DELETE FROM fact_item WHERE item = ?1 AND NOT EXISTS (SELECT 1 FROM fact WHERE item = ?1)`, old.Item)
		return
	}
	c.tx.Exec(`INSERT INTO fact_span (item, machine, first_seen, last_seen, ended_at) VALUES (?, ?, ?, ?, ?)`,
		old.Item, c.key, old.FirstSeen, c.lastSeen(old), c.now)
}

func (c *comparison) logChange(row fact.Row, change ledger.Change) {
	change.Kind = "fact"
	change.Subject = c.listing.Kind.Name + "/" + row.Key + "@" + c.machine
	c.log(c.tx, change)
	c.changes++
}

func timeText(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }
