package ledger

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/journal"
)

// normalized fills in what format 10 left out of an entry. There a failure looks like an adoption, which a unit
// without a check can't have.
func (u journalled) normalized(e journal.Entry) journal.Entry {
	if e.Spec == "" || e.Origin != "" {
		return e
	}
	e.Failed = !e.Ran && !u.Checkable
	e.Origin = string(Applied)
	if !e.Ran && !e.Failed {
		e.Origin = string(Observed)
	}
	return e
}

// takeIn makes the unit what a newer entry says.
func (u journalled) takeIn(tx *db.Tx, e journal.Entry, last mark) {
	e = u.normalized(e)
	hasUnsyncedDebt := u.Owes && u.Debt != last.Debt && u.Debt != e.Debt
	switch {
	case u.Assertion, last.Serial == 0 && u.isNewerThan(e):
	case e.Spec != "":
		u.takeRecord(tx, e)
	case u.Record.Exists():
		dropRecord(tx, u.Key)
	}
	if !hasUnsyncedDebt {
		tx.Exec(`
			UPDATE state SET owes = ?1, debt = ?2, owed_at = iif(owes OR NOT ?1, owed_at, ?3), version = version + 1
			WHERE instance = ?4 AND ((owes > 0) <> ?1 OR debt IS NOT ?2)`, e.Owes, db.Null(e.Debt), tx.Now, u.Key)
	}
}

// isNewerThan compares a record from before the store knew this journal. Such stores write their entries in any order,
// so it goes by when each was applied.
func (u journalled) isNewerThan(e journal.Entry) bool {
	switch {
	case u.Record.AppliedAt == "":
		return false
	case Origin(e.Origin) == Observed, e.Spec == "" && e.Owes:
		return true
	case e.Ran && e.AppliedAt != "":
		return u.Record.AppliedAt > e.AppliedAt
	}
	return Seconds(u.Record.AppliedAt) > time.UnixMicro(e.Serial).Unix()
}

func (u journalled) takeRecord(tx *db.Tx, e journal.Entry) {
	record := Record{
		Hashes:    Hashes{Spec: u.storedHash(tx, e.Spec), Triggers: e.Triggers},
		Origin:    Applied,
		AppliedAt: e.AppliedAt,
		Failed:    e.Failed,
	}
	switch Origin(e.Origin) {
	case Observed:
		record.Origin = Observed
		record.AppliedAt = ""
	case Recorded:
		record.Origin = Recorded
	case Applied:
	}
	if record != u.Record {
		writeRecord(tx, u.Key, record)
		VoidVerdict(tx, u.Key, newRecord)
	}
	NoteBoot(tx, u.Key, e.Boot)
	if e.Failed {
		StoreFailure(tx, u.Key, "its last step, in another apply, failed or was cut off")
	} else {
		forgetFailure(tx, u.Key)
	}

	specs := map[string]string{}
	for _, claim := range readClaims(tx, u.Key) {
		specs[claim.Part] = claim.Spec
	}
	Disown(tx, u.Key)
	for _, claim := range e.Claims {
		ownership := Ownership(claim.Ownership)
		if !slices.Contains([]Ownership{made, found, absent, begun}, ownership) {
			ownership = unsure
		}
		stored := storedClaim{Part: claim.Part, Place: claim.Place, Ownership: ownership, Stamp: claim.Stamp}
		stored.Spec = specs[claim.Part]
		stored.write(tx, u.Key)
	}
}

// A journal has only a spec's hash, since nothing that a host can write may become a command. Where the store has
// never seen that spec, the nearest that it has stands in, under a hash of its own: "THEIRS/OURS".
func (u journalled) storedHash(tx *db.Tx, hash string) string {
	if hasSpec(tx, hash) {
		return hash
	}
	nearest := cmp.Or(u.Record.Spec, u.Wanted.Spec)
	standIn := hash + "/" + path.Base(nearest)
	tx.Exec(`
		INSERT OR IGNORE INTO spec (hash, type, body, claims, removable, content)
		SELECT ?, type, body, claims, removable, content FROM spec WHERE hash = ?`, standIn, nearest)
	return standIn
}

func hasSpec(tx *db.Tx, hash string) bool {
	return tx.Query(`SELECT 1 FROM spec WHERE hash = ?`, hash).Exists()
}

// realHash is the hash that a stand-in stands for. Any other is itself.
func realHash(hash string) string {
	theirs, _, _ := strings.Cut(hash, "/")
	return theirs
}

// resolveStandIn gives a record its real spec, once a load has brought that.
func (u journalled) resolveStandIn(tx *db.Tx) (isResolved bool) {
	hash := realHash(u.Record.Spec)
	if hash == u.Record.Spec || !hasSpec(tx, hash) {
		return false
	}
	tx.Exec(`UPDATE state SET recorded_spec = ?, version = version + 1 WHERE instance = ?`, hash, u.Key)
	return true
}
