package ledger

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// AfterPass is the record that a passing check leaves. The check is the claim, so it adopts an edit
// to the unit's own spec; it never settles what came through triggers.
func (u *Unit) AfterPass(recorded resource.Spec) Record {
	record := u.Record
	if !record.Exists() {
		return Record{Hashes: u.Wanted, Origin: Observed}
	}
	record.Failed = false
	record.Drifted = false
	if record.Spec == u.Wanted.Spec || u.Spec.RerunsOnChange() {
		return record
	}
	if slices.ContainsFunc(resource.EditedKeys(recorded, u.Spec), u.Ignored.Has) { // the check didn't look at that
		return record
	}
	record.Spec = u.Wanted.Spec
	// What it claims anew was there before us.
	if resource.ClaimsAnew(recorded, u.Spec) {
		record.Origin = Observed
		record.AppliedAt = ""
	}
	return record
}

// adopt stores what a pass does to the record. An edit that drops something waits for its step.
func adopt(tx *db.Tx, run int64, u *Unit) {
	if u.Condition == Current {
		return
	}
	recorded := u.RecordedSpec(tx)
	record := u.AfterPass(recorded)
	if record == u.Record {
		return
	}
	drop := Drops(tx, []*Unit{u})[u.Key]
	if drop.NeedsStep() {
		return
	}
	drop.Transfer(tx)
	writeRecord(tx, u.Key, record)
	u.claimAdopted(tx, recorded, record)
	adoptsSpec := record.Spec != u.Record.Spec
	if !adoptsSpec && !u.Record.Failed {
		return // the end of a drift, which the verdict's own change shows
	}
	change := Change{
		NotBefore: tx.Now,
		Kind:      "adoption",
		Subject:   u.ID.String(),
		Old:       string(u.Condition),
		New:       string(conditionOf(tx, u.Key)),
		Run:       run,
	}
	if u.Record.Exists() && u.Record.Spec != u.Wanted.Spec {
		markJournalsDue(tx, []int64{u.Key})
		change.Detail = "edited: " + strings.Join(resource.EditedKeys(recorded, u.Spec), ", ")
	}
	Log(tx, change)
}

// claimAdopted keeps clean-up from taking for ours what a check found in place.
func (u *Unit) claimAdopted(tx *db.Tx, recorded resource.Spec, adopted Record) {
	switch {
	case !u.Record.Exists() || adopted.Spec != u.Wanted.Spec:
	case u.Spec.UndoneByUser() && resource.ClaimsAnew(recorded, u.Spec):
		Disown(tx, u.Key)
	default:
		u.settleClaims(tx)
	}
}
