package report

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A MachineHistory is a machine's facts and recent changes.
type MachineHistory struct {
	Facts        []Fact
	Coverage     []Coverage
	Window       Window
	Changes      []Change // the latest in the window, newest first
	IsCut        bool     // there were more
	Reachability []Change // newest first, also before the window

	IsReachabilityCut bool // so what came before its oldest isn't known

	Untried             []Stretch // in which nothing tried to reach it
	CheckGaps, FactGaps []Stretch
}

// A Fact is a row of the view facts. Its value is read as text, since some are numbers.
type Fact struct{ Name, Value string }

// Coverage says how one kind of a machine's facts was last gathered.
type Coverage struct{ Kind, Outcome, Detail, LastSeen string }

// ReadMachineHistory takes since as ReadUnitHistory does.
func ReadMachineHistory(tx *db.Tx, name, since string) (*MachineHistory, error) {
	const (
		maxDrawn  = 500
		ofMachine = `
			FROM change INDEXED BY change_by_machine WHERE machine = ? AND kind NOT IN ('manifest', 'adoption')`
		changes = `SELECT not_before, not_after, kind, subject, old, new, detail, actor, machine ` + ofMachine
		newest  = ` ORDER BY not_after DESC, key DESC LIMIT ? OFFSET ?`
	)
	window, err := windowOf(since, db.One[string](tx.Query(`SELECT min(not_after) `+ofMachine, name)), tx.Now)
	if err != nil {
		return nil, err
	}
	drawn := readPage[Change](tx, Range{Size: maxDrawn}, changes+` AND not_after >= ?`+newest, name, window.From)
	reachability := readPage[Change](tx, Range{Size: maxDrawn}, changes+` AND kind = 'reachability'`+newest, name)
	checks := readCoverage(tx, ledger.OfChecks, `subject = ?`, name)
	facts := readCoverage(tx, ledger.OfFacts, `machine = ?`, name)
	return &MachineHistory{
		Facts: db.All[Fact](tx.Query(
			`SELECT name, CAST(value AS TEXT) AS value FROM facts WHERE machine = ? ORDER BY name`, name)),
		Coverage: db.All[Coverage](tx.Query(
			`SELECT kind, outcome, detail, last_seen FROM fact_coverage WHERE machine = ? ORDER BY kind`, name)),
		Window:            window,
		Changes:           drawn.Rows,
		IsCut:             drawn.More,
		Reachability:      reachability.Rows,
		IsReachabilityCut: reachability.More,
		Untried:           slices.Concat(checks, facts).where(Stretch.wasTried).complement().within(window),
		CheckGaps:         checks.gaps().within(window),
		FactGaps:          facts.gaps().within(window),
	}, nil
}
