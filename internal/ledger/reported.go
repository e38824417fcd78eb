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
	for _, u := range inDependencyOrder(tx, UnitsByKey(tx, Beneath(tx, named))) {
		isNamed := namesExactly(targets, u.ID)
		if u.Spec.Around() != nil && !isNamed { // no other tool's run returns a machine to its pool
			continue
		}
		if err := u.admits(outcome); err != nil {
			if isNamed {
				return nil, err
			}
			continue // a glob or a composite only happened to cover it
		}
		LogAction(tx, Change{Kind: "record", Subject: u.ID.String(),
			Old: string(u.Condition), New: string(outcome), Run: run.ID})
		markJournalDue(tx, u.Host, u.ID)
		u.storeOutcome(tx, outcome)
		ids = append(ids, u.ID)
	}
	if outcome == ReportedDestroyed {
		Sweep(tx)
	}
	MarkCoverage(tx, OfChecks)
	return ids, nil
}

func (u *Unit) admits(outcome Reported) error {
	switch {
	case u.Condition == Ghost && outcome != ReportedDestroyed:
		return refusal.Invalid.Errorf("%s is no longer in the manifest, so it can only be recorded as destroyed", u.ID)
	case u.Spec.Around() != nil && outcome == ReportedFailed:
		return refusal.Invalid.Errorf("%s is an around, which can't be recorded as failed", u.ID)
	case u.Condition != Ghost && u.Host == nil:
		return refusal.Invalid.Errorf("%s is an application, whose condition comes only from `state observe cd`", u.ID)
	}
	return nil
}

func (u *Unit) storeOutcome(tx *db.Tx, outcome Reported) {
	if u.Spec.Around() != nil && u.Condition != Ghost { // someone has run its after by hand
		settleDebts(tx, u.Key)
		forgetFailure(tx, u.Key)
		return
	}
	switch outcome {
	case ReportedDeployed:
		u.claimReported(tx, outcome)
		if u.Record.Exists() {
			u.settleClaims(tx)
		}
		writeRecord(tx, u.Key, Record{Hashes: u.Wanted, Origin: Recorded, AppliedAt: tx.Now})
		settleDebts(tx, u.Key)
		forgetFailure(tx, u.Key)
		trigger(tx, u.Key)
		VoidVerdict(tx, u.Key, newRecord)
	case ReportedFailed:
		u.claimReported(tx, outcome)
		writeRecord(tx, u.Key, u.failedRecord(u.Record, Recorded))
		StoreFailure(tx, u.Key, "it was recorded as failed")
	case ReportedDestroyed:
		dropRecord(tx, u.Key)
	}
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
