package ledger

import (
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// StoreVerdicts stores each unit's verdict and what it does to the record. One counts only if its
// unit still stands as it did when it was read, before the check began.
func StoreVerdicts(tx *db.Tx, run int64, units []*Unit, judgements []resource.Judgement) {
	versions := readVersions(tx, units)
	var repeated []int64
	for i, u := range units {
		if u.hasMoved(versions) {
			continue
		}
		judgement := judgements[i]
		if u.repeats(judgement) {
			repeated = append(repeated, u.Key)
		} else {
			writeVerdict(tx, run, u, judgement, 1)
		}
		u.keepOffenders(tx, judgement)
		switch judgement.Verdict {
		case resource.Pass:
			endRecheck(tx, u)
			adopt(tx, run, u)
		case resource.Fail:
			markDrift(tx, u)
		case resource.Unknown: // it is no evidence
		}
	}
	extendSpans(tx, repeated)
	if slices.ContainsFunc(units, (*Unit).isOutdated) {
		EndFailures(tx)
	}
}

// ExpectChecks stores how soon the units' checks should be run again, by the usual interval of the run that has just
// run them.
// A run over a part never shortens that, since a few by hand look like a schedule too.
func ExpectChecks(tx *db.Tx, units []*Unit, maxAge time.Duration, isWhole bool) {
	if maxAge == 0 {
		return
	}
	tx.Exec(`
		UPDATE verdict SET max_age = ?1
		WHERE instance IN (SELECT value FROM json_each(?2))
		  AND max_age IS NOT ?1 AND (?3 OR (max_age > ?1) IS NOT 1)`,
		int64(maxAge.Seconds()), db.JSON(Keys(units)), isWhole)
}

// AnyMoved reports whether a verdict on one of the units would no longer count, since it has changed after it was read.
func AnyMoved(tx *db.Tx, units []*Unit) bool {
	versions := readVersions(tx, units)
	return slices.ContainsFunc(units, func(u *Unit) bool { return u.hasMoved(versions) })
}

func (u *Unit) hasMoved(versions map[int64]int64) bool {
	version, exists := versions[u.Key]
	return !exists || version != u.version
}

func readVersions(tx *db.Tx, units []*Unit) map[int64]int64 {
	type row struct{ Instance, Version int64 }
	const query = `SELECT instance, version FROM json_each(?) CROSS JOIN state ON instance = value`
	versions := make(map[int64]int64, len(units))
	for r := range db.Rows[row](tx.Query(query, db.JSON(Keys(units)))) {
		versions[r.Instance] = r.Version
	}
	return versions
}

// markDrift also marks one behind a trigger's change, so that it shows if that is taken back.
func markDrift(tx *db.Tx, u *Unit) {
	record := u.Record
	if record.Spec == u.Wanted.Spec && !record.Drifted && !record.Failed {
		record.Drifted = true
		writeRecord(tx, u.Key, record)
	}
}

func (u *Unit) keepOffenders(tx *db.Tx, j resource.Judgement) {
	if (u.Spec.Query() != nil || u.Spec.Upgrades()) && j.Verdict != resource.Unknown {
		storeOffenders(tx, u.Key, j.Offenders)
	}
}

func (u *Unit) isOutdated() bool { return u.Condition != Current }

func (u *Unit) repeats(j resource.Judgement) bool {
	return u.last == lastVerdict{Verdict: j.Verdict, Detail: j.Detail} && j.Diff == ""
}

func extendSpans(tx *db.Tx, keys []int64) {
	if len(keys) > 0 {
		tx.Exec(`
			UPDATE verdict SET last_seen = max(last_seen, ?), observations = observations + 1
			WHERE instance IN (SELECT value FROM json_each(?))`, tx.Now, db.JSON(keys))
	}
}

// Voided is why a verdict no longer speaks of its unit.
type Voided string

// What can have changed since a verdict.
const (
	NewSpec    Voided = "spec"
	NewAddress Voided = "address"
	newRecord  Voided = "record"
)

// VoidVerdict hides a unit's verdict until the next one. That we could not look stays true of a new spec or record.
func VoidVerdict(tx *db.Tx, key int64, why Voided) { tx.Exec(voidSQL+`instance = ?2`, why, key) }

func voidVerdicts(tx *db.Tx, keys []int64, why Voided) {
	tx.Exec(voidSQL+`instance IN (SELECT value FROM json_each(?2))`, why, db.JSON(keys))
}

const voidSQL = `
	UPDATE verdict SET void = ?1
	WHERE (?1 = 'address' OR void IS NULL AND (verdict <> 'unknown' OR ?1 = 'spec' AND detail LIKE 'unsupported:%'))
	  AND `

// MarkUnsupported gives a unit that can't be checked its verdict without waiting for an observer.
func MarkUnsupported(tx *db.Tx, key int64, id UnitID, reason string) {
	judgement := resource.Unsupported(reason)
	judgement.Detail = resource.OneLine(judgement.Detail)
	writeVerdict(tx, 0, &Unit{Key: key, ID: id}, judgement, 0)
}
