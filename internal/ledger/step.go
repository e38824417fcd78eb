package ledger

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// A Step is one action on one unit that has begun.
type Step struct {
	unit    *Unit
	action  Action
	key     int64
	run     int64
	began   time.Time
	beganAt string

	opened  storedClaims
	taskRun *taskRun // in their place, for a task
}

// An Ending is how a step ended.
type Ending struct {
	OK             bool
	Detail, Output string

	// Notes are what the host reported of the unit's parts.
	Notes resource.Notes

	// Removed is what an edit had dropped, and the step has taken away.
	Removed []resource.Thing

	// NeverRan says that a task's command is known not to have started.
	NeverRan bool

	// Check is from the check after it, if there was one.
	Check resource.Judgement
}

// BeginStep stores that a step began. One that runs something counts as failed until it is known to
// have ended, so that no crash hides it. The caller makes its Debtors Owe, in the same transaction.
func BeginStep(tx *db.Tx, run int64, u *Unit, action Action) *Step {
	step := &Step{unit: u, action: action, run: run, began: time.Now(), beganAt: tx.Now}
	switch action {
	case Create, Update:
		reinstate(tx, u)
		StoreSpec(tx, u.Wanted.Spec, u.Spec)
		now, _ := u.readState(tx)
		if u.Spec.UndoneByUser() {
			step.taskRun = u.openRun(tx, now.Record)
		} else {
			step.opened = u.openClaims(tx, now.Record)
		}
		u.countAsFailed(tx, now)
	case Destroy:
		now, _ := u.readState(tx)
		u.countAsFailed(tx, now)
		triggerAll(tx, []int64{u.Key})
	case Forget:
		markJournalsDue(tx, []int64{u.Key})
	case Before:
		OweUnsynced(tx, []int64{u.Key})
	case Wait, Check, After:
	}
	step.key = db.One[int64](tx.Query(
		`INSERT INTO step (run, id, machine, action, started_at) VALUES (?, ?, ?, ?, ?) RETURNING key`,
		run, u.ID, db.Null(u.Machine), action, tx.Now))
	return step
}

// unended is a unit's failure from when its step begins.
const unended = "its step began, and hasn't been seen to end"

// CutOff is what a plan says of such a unit.
const CutOff = "its step was cut off, or is still running"

// Unended returns those of some units whose last step hasn't been seen to end.
func Unended(tx *db.Tx, ids []UnitID) []UnitID {
	return db.All[UnitID](tx.Query(`
		SELECT i.id FROM json_each(?) named
		CROSS JOIN instance i ON i.id = named.value AND i.is_unit
		CROSS JOIN state s ON s.instance = i.key
		WHERE s.failure = ?`, db.JSON(ids), unended))
}

func (u *Unit) countAsFailed(tx *db.Tx, now unitState) {
	writeRecord(tx, u.Key, u.failedRecord(now.Record, Applied))
	StoreFailure(tx, u.Key, unended)
	u.Owes = now.Owes
}

// MarkRunning keeps the step from being shown as failed until it has ended, or must have.
func (s *Step) MarkRunning(tx *db.Tx, timeout time.Duration) {
	tx.Exec(`UPDATE state SET running_until = unixepoch(?) + ? WHERE instance = ? AND failed`,
		tx.Now, int64(timeout.Seconds()), s.unit.Key)
}

// reinstate brings back, as a ghost, a unit that a load dropped while its step was waiting its turn.
func reinstate(tx *db.Tx, u *Unit) {
	key, exists := db.First[int64](tx.Query(`
		SELECT key FROM instance WHERE key = ?1
		UNION ALL SELECT key FROM instance WHERE id = ?2 AND is_unit`, u.Key, u.ID))
	if exists {
		u.Key = key
		return
	}
	endpoint, err := json.Marshal(u.Host.Endpoint)
	tx.Fail(err)
	host := db.One[int64](tx.Query(`
		INSERT INTO host (name, address, endpoint, roles, retired) VALUES (?, ?, ?, '[]', 1)
		ON CONFLICT DO UPDATE SET name = name RETURNING key`,
		u.Host.Name, u.Host.Endpoint.Route(), string(endpoint)))
	tx.Exec(`
		INSERT INTO instance (key, id, type, machine, host, destroy,
		                      is_unit, depth, tags, checkable, assertion, prevent_destroy, leftover)
		VALUES (?, ?, ?, ?, ?, ?, 1, 0, '[]', 0, 0, 0, 0)`,
		u.Key, u.ID, u.Spec.Type, u.Machine, host, db.Null(u.DestroyCommand))
	tx.Exec(`INSERT INTO state (instance, ghost, wanted_spec) VALUES (?, 1, ?)`, u.Key, u.Wanted.Spec)
}

// Finish stores how the step ended.
func (s *Step) Finish(tx *db.Tx, ending Ending) {
	u := s.unit
	now, reloaded := u.readState(tx)
	switch {
	// What a step saw says nothing of a unit that a load has since dropped, or given another address.
	case u.Host == nil || now.Address != u.Host.Endpoint.Route():
	case s.taskRun != nil:
		s.taskRun.close(tx, ending)
	default:
		u.closeClaims(tx, s.opened, ending.Notes)
	}
	markRemoved(tx, u.Key, ending.Removed)
	tx.Exec(`UPDATE state SET running_until = NULL WHERE instance = ? AND running_until IS NOT NULL`, u.Key)
	if ending.OK {
		s.recordSuccess(tx, now)
	} else {
		s.recordFailure(tx, now, ending.Detail)
	}
	if ending.Check.Verdict != "" && !reloaded {
		writeVerdict(tx, s.run, u, ending.Check, 1)
		u.keepOffenders(tx, ending.Check)
	}
	if now.Condition == Ghost && (s.action == Create || s.action == Update) {
		noteLateGhost(tx, u)
	}
	s.log(tx, ending)
}

func (s *Step) recordSuccess(tx *db.Tx, now unitState) {
	u := s.unit
	switch s.action {
	case Wait: // only an observation moves an application's record
	case Before:
		forgetFailure(tx, u.Key)
	case After:
		settleDebts(tx, u.Key)
		forgetFailure(tx, u.Key)
	case Destroy, Forget:
		if u.Host != nil || now.Condition == Ghost {
			dropRecord(tx, u.Key)
		}
	case Check: // nothing was applied
		origin := cmp.Or(now.Record.Origin, Observed)
		s.recordWanted(tx, Record{Origin: origin, AppliedAt: now.Record.AppliedAt})
	case Create, Update:
		s.recordWanted(tx, Record{Origin: Applied, AppliedAt: tx.Now})
	}
}

func (s *Step) recordWanted(tx *db.Tx, record Record) {
	u := s.unit
	record.Hashes = u.Wanted
	StoreSpec(tx, u.Wanted.Spec, u.Spec)
	forgetFailure(tx, u.Key)
	writeRecord(tx, u.Key, record)
	u.settleClaims(tx)
	if u.Spec.Reboots() {
		NoteBoot(tx, u.Key, "")
	}
	if !u.Spec.Assertion() { // its step has ended with a check
		endRecheck(tx, u)
	}
	// A trigger that ran while this step did is still owed.
	tx.Exec(`UPDATE state SET owes = max(0, owes - ?) WHERE instance = ?`, u.Owes, u.Key)
}

func (s *Step) recordFailure(tx *db.Tx, now unitState, why string) {
	u := s.unit
	origin := Applied
	switch s.action {
	case Wait:
		return
	case Before, After:
		StoreFailure(tx, u.Key, u.Machine+" is still drained, since its "+string(s.action)+" failed: "+why)
		return
	case Check:
		origin = Observed
		StoreSpec(tx, u.Wanted.Spec, u.Spec)
	case Create, Update:
		StoreSpec(tx, u.Wanted.Spec, u.Spec)
	case Destroy, Forget:
	}
	writeRecord(tx, u.Key, u.failedRecord(now.Record, origin))
	StoreFailure(tx, u.Key, why)
}

func (s *Step) log(tx *db.Tx, ending Ending) {
	outcome := "failed"
	if ending.OK {
		outcome = "done"
	}
	tx.Exec(`
		UPDATE step SET outcome = ?, finished_at = max(started_at, ?), duration_ms = ?, detail = ?, output = ?
		WHERE key = ?`,
		outcome, tx.Now, time.Since(s.began).Milliseconds(), db.Null(ending.Detail), db.Null(ending.Output), s.key)
	LogAction(tx, Change{
		NotBefore: s.beganAt,
		Kind:      "apply",
		Subject:   s.unit.ID.String(),
		Old:       string(s.unit.Condition),
		New:       string(s.action) + " " + outcome,
		Detail:    ending.Detail,
		Run:       s.run,
	})
}

// noteLateGhost is for a unit that became a ghost while it was being applied. The load that made it one couldn't
// tell whether it was renamed, so we take it that it was, and have the next command load again.
func noteLateGhost(tx *db.Tx, u *Unit) {
	tx.Exec(`UPDATE instance SET kept = ? WHERE key = ?`, db.JSON(resource.FormatClaims(u.Spec.Claims())), u.Key)
	tx.Exec(`DELETE FROM input`)
}
