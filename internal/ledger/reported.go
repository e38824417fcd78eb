package ledger

import (
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/refusal"
)

// StoreOutcome stores what another tool did to the targets, in dependency order, and returns the units' ids.
func StoreOutcome(
	tx *db.Tx, outcome Reported, targets []string, from checkout.Checkout, reason string,
) ([]UnitID, error) {
	var ids []UnitID
	others := targets
	if outcome == ReportedDestroyed {
		ids, others = forgetStrays(tx, targets)
	}
	named, err := Resolve(tx, others)
	if err != nil {
		return nil, err
	}
	subject := string(outcome) + " " + strings.Join(targets, " ")
	run := insertRun(tx, RunOptions{Kind: "record", Subject: subject, Checkout: from, Reason: reason}, 0)
	run.Outcome = OutcomeOK
	run.end(tx)
	admitted, err := readReported(tx, Beneath(tx, named), outcome, targets)
	if err != nil {
		return nil, err
	}
	for _, u := range admitted {
		ids = append(ids, u.ID)
	}
	keys := reportedKeys(admitted)
	logReported(tx, keys, outcome, run.ID)
	markJournalsDue(tx, keys)
	if rest := settleArounds(tx, admitted); outcome == ReportedDeployed {
		storeDeployed(tx, rest)
	} else {
		storeUndone(tx, rest, outcome)
	}
	MarkCoverage(tx, OfChecks)
	return ids, nil
}

// A reportedUnit is as little as it takes to record one, since there may be a whole fleet of them.
type reportedUnit struct {
	Key                                            int64
	ID                                             UnitID
	IsGhost, IsAround, IsApplication, MayHoldClaim bool
}

// readReported returns, in dependency order, the units among some instances that the outcome can be recorded of.
func readReported(tx *db.Tx, keys []int64, outcome Reported, targets []string) (admitted []reportedUnit, _ error) {
	const query = `
		SELECT i.key, i.id, s.ghost AS is_ghost, i.type = 'around' AS is_around, i.host IS NULL AS is_application,
		       i.type = 'task' OR EXISTS (
		         SELECT 1 FROM claim WHERE instance = i.key
		           AND (s.recorded_spec <> s.wanted_spec OR standing IN ('absent', 'begun') OR spec IS NOT NULL)
		       ) AS may_hold_claim
		FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value CROSS JOIN state s ON s.instance = i.key
		ORDER BY i.depth, i.id`
	for u := range db.Rows[reportedUnit](tx.Query(query, db.JSON(keys))) {
		err := u.admits(outcome)
		switch {
		case err != nil && namesExactly(targets, u.ID):
			return nil, err
		case err != nil: // a glob or a composite only happened to cover it
		case u.IsAround && !namesExactly(targets, u.ID): // no other tool's run returns a machine to its pool
		default:
			admitted = append(admitted, u)
		}
	}
	return admitted, nil
}

func logReported(tx *db.Tx, keys []int64, outcome Reported, run int64) {
	tx.Exec(`
		INSERT INTO change (not_before, not_after, seen_at, kind, subject, old, new, actor, run, machine)
		SELECT ?2, ?2, ?2, 'record', i.id, s.condition, ?3, ?4, ?5, i.machine
		FROM json_each(?1) j CROSS JOIN instance i ON i.key = j.value CROSS JOIN state s ON s.instance = i.key`,
		db.JSON(keys), tx.Now, outcome, db.Null(tx.Actor), run)
}

func reportedKeys(units []reportedUnit) (keys []int64) {
	for _, u := range units {
		keys = append(keys, u.Key)
	}
	return keys
}

// settleArounds is for those whose after someone has run by hand. It returns the other units.
func settleArounds(tx *db.Tx, units []reportedUnit) (rest []reportedUnit) {
	for _, u := range units {
		if u.IsAround && !u.IsGhost {
			settleDebts(tx, u.Key)
			forgetFailure(tx, u.Key)
		} else {
			rest = append(rest, u)
		}
	}
	return rest
}

// storeDeployed takes each unit to have run after its triggers, so only units that aren't among them owe a run.
func storeDeployed(tx *db.Tx, units []reportedUnit) {
	keys := reportedKeys(units)
	var claimants []int64
	for _, u := range units {
		if u.MayHoldClaim {
			claimants = append(claimants, u.Key)
		}
	}
	for _, u := range UnitsByKey(tx, claimants) {
		u.claimReported(tx, ReportedDeployed)
		if u.Record.Exists() {
			u.settleClaims(tx)
		}
	}
	triggerAll(tx, keys)
	tx.Exec(`
		UPDATE state SET origin = ?2, applied_at = ?3, recorded_spec = wanted_spec, recorded_triggers = wanted_triggers,
		       failed = 0, drifted = 0, owes = 0, failure = NULL, failed_at = NULL, version = version + 1
		WHERE instance IN (SELECT value FROM json_each(?1))`, db.JSON(keys), Recorded, tx.Now)
	voidVerdicts(tx, keys, newRecord)
}

// storeUndone is for a failure or a destruction.
func storeUndone(tx *db.Tx, units []reportedUnit, outcome Reported) {
	for _, u := range inDependencyOrder(tx, UnitsByKey(tx, reportedKeys(units))) {
		if outcome == ReportedDestroyed {
			dropRecord(tx, u.Key)
			continue
		}
		u.claimReported(tx, outcome)
		writeRecord(tx, u.Key, u.failedRecord(u.Record, Recorded))
		StoreFailure(tx, u.Key, "it was recorded as failed")
	}
	if outcome == ReportedDestroyed {
		Sweep(tx)
	}
}

func (u reportedUnit) admits(outcome Reported) error {
	switch {
	case u.IsGhost && outcome != ReportedDestroyed:
		return refusal.Invalid.Errorf("%s is no longer in the manifest, so it can only be recorded as destroyed", u.ID)
	case u.IsAround && outcome == ReportedFailed:
		return refusal.Invalid.Errorf("%s is an around, which can't be recorded as failed", u.ID)
	case !u.IsGhost && u.IsApplication:
		return refusal.Invalid.Errorf("%s is an application, whose condition comes only from `state observe cd`", u.ID)
	}
	return nil
}

// claimReported takes another tool's run of a task for ours: its destroy was written to undo that. Of any other
// type, there is no telling what the tool found.
func (u *Unit) claimReported(tx *db.Tx, outcome Reported) {
	if u.Spec.UndoneByUser() {
		u.openRun(tx, u.Record).close(tx, Ending{OK: outcome == ReportedDeployed})
	}
}

func inDependencyOrder(tx *db.Tx, units []*Unit) []*Unit {
	byKey := map[int64]*Unit{}
	for _, u := range units {
		byKey[u.Key] = u
	}
	const query = `SELECT i.key FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value ORDER BY i.depth, i.id`
	var ordered []*Unit
	for key := range db.Rows[int64](tx.Query(query, db.JSON(Keys(units)))) {
		ordered = append(ordered, byKey[key])
	}
	return ordered
}
