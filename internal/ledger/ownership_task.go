package ledger

import (
	"cmp"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// A taskRun is the one stored claim of a task, over one run. No survey can tell a task's work, so its check does.
type taskRun struct {
	unit   int64
	before storedClaim

	// otherWork says that an edit has made it other work than its record's. The stored claim is that of the record, and
	// so stays until this has succeeded.
	otherWork bool
}

// openRun makes a task's work ours from the moment that we first run it, since half a run may do half of it.
// One whose check passes, or that has a record already, was done before that.
func (u *Unit) openRun(tx *db.Tx, record Record) *taskRun {
	part := u.Spec.Parts()[0]
	r := &taskRun{unit: u.Key, before: storedClaim{Part: part.Key(), Ownership: absent}}
	if record.Exists() && record.Spec != u.Wanted.Spec {
		r.otherWork = resource.ClaimsAnew(Spec(tx, record.Spec), u.Spec)
	}
	known := readClaims(tx, u.Key).of(part)
	switch {
	case r.otherWork:
	case len(known) > 0:
		r.before = known[0]
	case record.Exists():
		r.before.Ownership = record.ownershipWithoutEvidence()
	}
	if r.before.Ownership == absent && u.SeenDone {
		r.before.Ownership = found
	}
	if !r.otherWork {
		r.write(tx, r.ran(""))
	}
	return r
}

// ran is the stored claim once the command has run with that home.
func (r *taskRun) ran(home string) storedClaim {
	h := r.before
	if h.Ownership == absent {
		h.Ownership = made
	}
	h.Place = cmp.Or(h.Place, home)
	return h
}

func (r *taskRun) close(tx *db.Tx, ending Ending) {
	switch {
	case ending.OK, !r.otherWork && !ending.NeverRan:
		r.write(tx, r.ran(ending.Notes.Home))
	case !r.otherWork:
		r.write(tx, r.before)
	}
}

func (r *taskRun) write(tx *db.Tx, h storedClaim) {
	Disown(tx, r.unit)
	h.write(tx, r.unit)
}
