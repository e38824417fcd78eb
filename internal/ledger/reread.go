package ledger

import "github.com/state/state/db"

// Reread returns the unit as it was planned, with its record as it is now. reloaded says that a
// load has since changed or removed what was planned, so that a verdict on it can't count.
func Reread(tx *db.Tx, planned *Unit) (u *Unit, reloaded bool) {
	now := UnitsByKey(tx, []int64{planned.Key})
	if len(now) == 0 {
		return planned, true
	}
	u = now[0]
	state := unitState{Wanted: u.Wanted, Condition: u.Condition}
	if u.Host != nil {
		state.HostKey = u.Host.Key
	}
	reloaded = planned.differsFrom(state)
	u.Spec = planned.Spec
	u.Wanted = planned.Wanted
	u.Host = planned.Host
	u.Timeout = planned.Timeout
	u.Settle = planned.Settle
	u.Ignored = planned.Ignored
	u.DestroyCommand = planned.DestroyCommand
	return u, reloaded
}

// A unitState is what a step needs to know of how its unit stands now.
type unitState struct {
	Record    Record
	Owes      int64
	Condition Condition
	Wanted    Hashes
	HostKey   int64
	Address   string // empty without a host
}

// readState is a cheaper Reread.
func (u *Unit) readState(tx *db.Tx) (now unitState, reloaded bool) {
	now, exists := db.First[unitState](tx.Query(`
		SELECT s.origin AS "record.origin", s.applied_at AS "record.applied_at", s.failed AS "record.failed",
		       s.drifted AS "record.drifted", s.recorded_spec AS "record.spec",
		       s.recorded_triggers AS "record.triggers", s.wanted_spec AS "wanted.spec",
		       s.wanted_triggers AS "wanted.triggers", s.owes, s.condition, i.host AS host_key, h.address
		FROM instance i CROSS JOIN state s ON s.instance = i.key LEFT JOIN host h ON h.key = i.host
		WHERE i.key = ?`, u.Key))
	if !exists {
		return unitState{Record: u.Record, Owes: u.Owes, Condition: u.Condition}, true
	}
	return now, u.differsFrom(now)
}

// differsFrom reports whether a load has changed or removed the unit as it was planned.
func (u *Unit) differsFrom(now unitState) bool {
	moved := now.HostKey != 0 && now.HostKey != u.Host.Key
	return now.Wanted != u.Wanted || moved || now.Condition == Ghost
}
