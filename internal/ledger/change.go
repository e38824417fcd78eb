package ledger

import (
	"cmp"

	"github.com/state/state/db"
)

// A Change is one row of the changes view.
type Change struct {
	NotBefore string // empty when nothing was seen before
	NotAfter  string // now, unless its time is known better
	Kind      string
	Subject   string
	Old, New  string
	Detail    string
	Actor     string // empty for what was only observed
	Run       int64

	// Where it was. A unit's machine is read off its id.
	Machine, Cluster string
}

// Log stores a change.
func Log(tx *db.Tx, c Change) {
	notAfter := cmp.Or(c.NotAfter, tx.Now)
	if IsAhead(notAfter, tx.Now) { // whatever a cluster's clock says, it has happened by now
		notAfter = tx.Now
	}
	if c.Machine == "" && c.Cluster == "" {
		c.Machine = UnitID(c.Subject).Machine()
	}
	tx.Insert(`
		INSERT INTO change (not_before, not_after, seen_at, kind, subject, old, new, detail, actor, run,
		                    machine, cluster)`,
		db.Null(min(c.NotBefore, notAfter)), notAfter, tx.Now, c.Kind, c.Subject,
		db.Null(c.Old), db.Null(c.New), db.Null(c.Detail), db.Null(c.Actor), db.Null(c.Run),
		db.Null(c.Machine), db.Null(c.Cluster))
}

// LogAction stores a change that the actor is making now.
func LogAction(tx *db.Tx, c Change) {
	c.NotBefore = cmp.Or(c.NotBefore, tx.Now)
	c.Actor = tx.Actor
	Log(tx, c)
}
