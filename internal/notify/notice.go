package notify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
)

// A symptom is flapping once it has begun flapThreshold times without staying unchanged for flapWindow. It then counts
// as there until it has stayed away for flapWindow.
const (
	flapThreshold = 3
	flapWindow    = 30 * time.Minute
)

// A symptom is one way in which a subject is wrong: a kind of problem, in one state.
type symptom struct {
	Kind  problemkind.Kind
	State string
}

// A notice is what one receiver knows of one symptom of one subject. The table of that name explains its fields.
type notice struct {
	symptom
	Problem             string
	IsThere, IsNotified bool
	IsOpen, IsFolded    bool
	ChangedAt           string
	Beginnings          int
	Revision            string
}

// advance updates the notice after a poll, and says whether its symptom has begun or ended by that.
func (n *notice) advance(isThere bool, now string, wait time.Duration) Event {
	if ledger.Between(n.ChangedAt, now) >= flapWindow {
		n.Beginnings = 0
	}
	if isThere != n.IsThere {
		n.IsThere = isThere
		n.ChangedAt = now
	}
	switch {
	case isThere && !n.IsNotified && max(0, ledger.Between(n.ChangedAt, now)) >= wait:
		n.IsNotified = true
		n.Beginnings++
		return Began
	case !isThere && n.IsNotified && !n.isFlapping():
		n.IsNotified = false
		return Ended
	}
	return ""
}

// follow takes an outage of another revision for a new one, however soon it comes.
func (n *notice) follow(revision string) {
	if revision == n.Revision || n.IsThere {
		return
	}
	n.Revision = revision
	n.Beginnings = 0
	n.IsNotified = false
}

// silence makes the symptom news again once its hold has ended.
func (n *notice) silence(isStillThere bool) {
	n.IsThere = n.IsThere && isStillThere
	n.IsNotified = false
	n.Beginnings = 0
}

func (n *notice) isFlapping() bool { return n.Beginnings >= flapThreshold }

func (n *notice) isOver() bool { return !n.IsThere && !n.IsNotified && !n.IsOpen && n.Beginnings == 0 }

func (n *notice) problem() (p report.Problem) {
	_ = json.Unmarshal([]byte(n.Problem), &p) // we wrote it
	return p
}

// notices are those of one subject.
type notices map[symptom]*notice

func (all notices) any(meets func(*notice) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(all)), meets)
}

func isNotified(n *notice) bool { return n.IsNotified }

func isOpen(n *notice) bool { return n.IsOpen }

func (all notices) inOrder() []*notice {
	return slices.SortedFunc(maps.Values(all), func(a, b *notice) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.State, b.State))
	})
}

// A cursor is all the notices of one receiver. It writes back only those that have changed.
type cursor struct {
	receiver  string
	bySubject map[subjectID]notices
	stored    map[*notice]notice
}

func readCursor(tx *db.Tx, receiver string) cursor {
	const query = `
		SELECT subject_type AS "of.type", subject AS "of.name", kind, state, problem, is_there, is_notified, is_open,
		       is_folded, turned_at AS changed_at, beginnings, revision
		FROM notice WHERE receiver = ?`
	type row struct {
		Of subjectID
		notice
	}
	c := cursor{receiver: receiver, bySubject: map[subjectID]notices{}, stored: map[*notice]notice{}}
	for r := range db.Rows[row](tx.Query(query, receiver)) {
		c.of(r.Of)[r.symptom] = &r.notice
		c.stored[&r.notice] = r.notice
	}
	return c
}

func (c cursor) of(id subjectID) notices {
	if c.bySubject[id] == nil {
		c.bySubject[id] = notices{}
	}
	return c.bySubject[id]
}

func (c cursor) write(tx *db.Tx) {
	for id, all := range c.bySubject {
		for _, n := range all {
			if c.stored[n] != *n {
				c.writeOne(tx, id, n)
			}
		}
	}
}

func (c cursor) writeOne(tx *db.Tx, id subjectID, n *notice) {
	if n.isOver() {
		tx.Exec(`DELETE FROM notice WHERE (receiver, subject_type, subject, kind, state) = (?, ?, ?, ?, ?)`,
			c.receiver, id.Type, id.Name, n.Kind, n.State)
		return
	}
	tx.Exec(`
		INSERT OR REPLACE INTO notice (receiver, subject_type, subject, kind, state, problem, is_there, is_notified,
		                               is_open, is_folded, turned_at, beginnings, revision)
		VALUES `+db.Places(13),
		c.receiver, id.Type, id.Name, n.Kind, n.State, n.Problem, n.IsThere, n.IsNotified,
		n.IsOpen, n.IsFolded, n.ChangedAt, n.Beginnings, db.Null(n.Revision))
}
