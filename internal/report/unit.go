// Package report reads from the store what commands and pages show: status, units, applications, graphs and changes.
// Each read works within its caller's transaction, and long SQL is in sql/.
package report

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/refusal"
)

// An Edit is a key that differs between a unit's recorded spec and its wanted one.
type Edit struct {
	Key      string  `json:"key"`
	Recorded *string `json:"recorded"`
	Wanted   *string `json:"wanted"`
}

func orNil[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}

// Edits compares two specs, of which either may be the zero Spec.
func Edits(recorded, wanted resource.Spec) []Edit {
	edits := []Edit{}
	for _, edit := range resource.Edits(recorded, wanted) {
		if edit.Key != "private" {
			edits = append(edits, Edit{Key: edit.Key, Recorded: orNil(edit.Old), Wanted: orNil(edit.New)})
		}
	}
	return edits
}

// A Unit is a unit's condition with the evidence for it.
type Unit struct {
	ID              ledger.UnitID     `json:"id"`
	Type            string            `json:"type"`
	Description     *string           `json:"description"`
	Condition       ledger.Condition  `json:"condition"`
	Origin          *ledger.Origin    `json:"origin"`
	AppliedAt       *string           `json:"applied_at"`
	Edits           []Edit            `json:"edits"`
	TriggersChanged bool              `json:"triggers_changed"` // it inherits a change
	OwesRun         bool              `json:"owes_run"`
	SecretChanged   bool              `json:"secret_changed"`
	Triggers        []ledger.UnitID   `json:"triggers"`
	Verdict         *resource.Verdict `json:"verdict"`
	Detail          *string           `json:"detail"`
	CheckedAt       *string           `json:"checked_at"`
	VerdictOutdated *string           `json:"verdict_outdated"` // what has changed since: spec, record or address
	LastFailure     *string           `json:"last_failure"`

	Assertion bool `json:"assertion"`
}

// The description and the latest verdict of the unit with the key ?1.
const unitCheckSQL = `
	SELECT i.description, v.verdict, v.detail, v.last_seen AS checked_at, v.void AS verdict_outdated
	FROM instance i
	LEFT JOIN verdict v ON v.instance = i.key
	WHERE i.key = ?1`

// The ids of the triggers of the unit with the key ?1.
const unitTriggersSQL = `
	SELECT needs FROM edges WHERE id = (SELECT id FROM instance WHERE key = ?1) AND kind = 'triggers' ORDER BY needs`

// Why the latest step of the unit with the id ?1 went wrong, or NULL if it didn't.
const unitLastFailureSQL = `
	SELECT iif(outcome = 'done', NULL, coalesce(detail, 'it was cut off, or is still running'))
	FROM step
	WHERE id = ?1
	ORDER BY key DESC`

// ReadUnit reads the unit with exactly that id.
func ReadUnit(tx *db.Tx, id ledger.UnitID) (*Unit, error) {
	found := ledger.UnitsByID(tx, []ledger.UnitID{id})
	if len(found) == 0 {
		return nil, refusal.NotFound.Errorf("there is no unit %s", id)
	}
	stored := found[0]
	record := stored.Record

	unit := db.One[Unit](tx.Query(unitCheckSQL, stored.Key))
	unit.ID = stored.ID
	unit.Type = stored.Spec.Type
	unit.Assertion = stored.Spec.Assertion()
	unit.Condition = db.One[ledger.Condition](tx.Query(
		`SELECT condition FROM internal_shown_state WHERE instance = ?`, stored.Key))
	unit.Origin = orNil(record.Origin)
	unit.AppliedAt = orNil(record.AppliedAt)
	unit.OwesRun = stored.Owes > 0
	unit.Triggers = db.All[ledger.UnitID](tx.Query(unitTriggersSQL, stored.Key))

	isComparable := record.Origin != "" && stored.Condition != ledger.Ghost
	triggers, isRotated := record.WithoutRotation()
	unit.SecretChanged = isRotated
	unit.TriggersChanged = isComparable && triggers != stored.Wanted.Triggers
	unit.Edits = []Edit{}
	if isComparable && record.Spec != stored.Wanted.Spec {
		unit.Edits = Edits(ledger.Spec(tx, record.Spec), stored.Spec)
	}
	if record.Failed {
		unit.LastFailure = db.One[*string](tx.Query(unitLastFailureSQL, id))
	}
	return &unit, nil
}
