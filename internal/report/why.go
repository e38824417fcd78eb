package report

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/planner"
)

// A Why is a unit with the chain of rules that puts it in a plan, which is empty if none does.
type Why struct {
	*Unit
	Operation string         `json:"operation"`
	Selected  bool           `json:"selected"`
	Chain     []planner.Link `json:"chain"`
	Hold      *ledger.Hold   `json:"hold"`
	Suspects  []Suspect      `json:"suspects"` // empty unless it has a problem
}

// Explain says why the one unit that a target names is in a plan, or isn't.
func Explain(tx *db.Tx, target string, options planner.Options) (*Why, error) {
	id, err := onlyUnit(tx, target)
	if err != nil {
		return nil, err
	}
	unit, err := ReadUnit(tx, id)
	if err != nil {
		return nil, err
	}
	chain, err := planner.Why(tx, id.String(), options)
	if err != nil {
		return nil, err
	}
	hold := ledger.ReadHeld(tx).Unit(id)
	why := &Why{Unit: unit, Operation: options.Operation, Selected: len(chain) > 0, Chain: chain, Hold: hold}
	why.Suspects = []Suspect{}
	if tx.Query(`SELECT 1 FROM problem_span WHERE subject = ? AND ended_at IS NULL`, id).Exists() {
		why.Suspects = ReadSuspects(tx, id.String(), nil)
	}
	return why, nil
}

// onlyUnit returns the id of the unit that a target names, and refuses a target that names none or several.
func onlyUnit(tx *db.Tx, target string) (ledger.UnitID, error) {
	keys, err := ledger.Resolve(tx, []string{target})
	if err != nil {
		return "", err
	}
	const unitIDs = `SELECT id FROM instance WHERE is_unit AND key IN (SELECT value FROM json_each(?)) ORDER BY id`
	ids := db.All[ledger.UnitID](tx.Query(unitIDs, db.JSON(keys)))
	switch len(ids) {
	case 0:
		return "", refusal.Invalid.Errorf(
			"%s is a composite, which has no condition: name a unit beneath it, which `state graph %[1]s` lists",
			target)
	case 1:
		return ids[0], nil
	}
	return "", refusal.Invalid.Errorf("%s names %d units: give one, such as %s or %s", target, len(ids), ids[0], ids[1])
}
