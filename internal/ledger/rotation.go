package ledger

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/secret"
)

// rotatedMark stands before the recorded triggers of a task whose secret has changed since it ran. So it is changed
// until it has run again, as after an edit of a trigger. The views know the mark too.
const rotatedMark = "rotated/"

// Rotated is what a plan says of such a task.
const Rotated = "a secret that it uses has changed since it ran"

// WithoutRotation returns the triggers that the record has, and whether its secret has changed.
func (r Record) WithoutRotation() (triggers string, isRotated bool) {
	return strings.CutPrefix(r.Triggers, rotatedMark)
}

// TasksWithSecrets reads the machine's deployed tasks that must run again when a secret of theirs changes.
func (h *Host) TasksWithSecrets(tx *db.Tx) []*Unit {
	const query = `
		SELECT i.key FROM instance i CROSS JOIN state s ON s.instance = i.key CROSS JOIN spec ON hash = s.wanted_spec
		WHERE i.host = ? AND i.type = 'task' AND NOT s.ghost AND s.recorded_spec = s.wanted_spec
		  AND instr(body, '{{secrets.')`
	keys := db.All[int64](tx.Query(query, h.Key))
	if len(keys) == 0 {
		return nil
	}
	return slices.DeleteFunc(UnitsByKey(tx, keys), func(u *Unit) bool { return len(u.Spec.RerunSecrets()) == 0 })
}

// A Rotation is how a task's secrets stand against those that it ran with.
type Rotation struct {
	unit             *Unit
	isRotated        bool
	lacksFingerprint bool // it was adopted, recorded, or run by a release that kept none
}

// Rotation reads the task's secrets, so it must not be called within a transaction.
func (u *Unit) Rotation(entries journal.Entries, secrets secret.Values) (Rotation, error) {
	e := entries[u.ID.Path()]
	if e.Secrets == "" || e.AppliedAt != u.Record.AppliedAt {
		_, err := secrets.Fingerprint(u.Spec.RerunSecrets())
		return Rotation{unit: u, lacksFingerprint: !u.Record.Failed}, err
	}
	isSame, err := secrets.Match(u.Spec.RerunSecrets(), e.Secrets)
	return Rotation{unit: u, isRotated: !isSame}, err
}

// Store makes the task changed, or takes that back if its secret is the old one again.
func (r Rotation) Store(tx *db.Tx, run int64) {
	u := r.unit
	if !u.Spec.Checkable() { // its only verdict can be that a secret couldn't be read
		EndVerdict(tx, u.Key)
	}
	if r.lacksFingerprint {
		u.Host.markDue(tx)
	}
	triggers, wasRotated := u.Record.WithoutRotation()
	if wasRotated == r.isRotated {
		return
	}
	detail := "its secrets are again those that it ran with"
	if r.isRotated {
		triggers = rotatedMark + triggers
		detail = Rotated
	}
	const markSQL = `UPDATE state SET recorded_triggers = ?, version = version + 1 WHERE instance = ? AND version = ?`
	if tx.Exec(markSQL, db.Null(triggers), u.Key, u.version) > 0 {
		now := string(conditionOf(tx, u.Key))
		Log(tx, Change{
			Kind: "manifest", Subject: u.ID.String(), Old: string(u.Condition), New: now, Detail: detail, Run: run,
		})
	}
}

// AddFingerprints takes today's secrets for those that each task without a fingerprint ran with.
func AddFingerprints(tasks []*Unit, entries journal.Entries, secrets secret.Values) {
	for _, u := range tasks {
		if e := entries[u.ID.Path()]; e.Spec != "" && e.Secrets == "" && !e.Failed {
			e.Secrets, _ = secrets.Fingerprint(u.Spec.RerunSecrets()) // a later apply may be able to read them
			entries[e.Path] = e
		}
	}
}
