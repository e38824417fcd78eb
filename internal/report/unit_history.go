package report

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

const (
	maxDrawnSpans   = 2000 // more than a timeline has pixels for
	maxDrawnApplies = 100
)

// A UnitHistory is a unit with its neighbours, and with what happened to it, newest first.
type UnitHistory struct {
	*Unit
	Spec            []Edit // each key's wanted value
	Failure         string // why its last apply failed, while that stands
	FailureOutput   string
	Needs, NeededBy Page[Neighbour]
	Spans           Page[VerdictSpan]
	Applies         Page[Applied]

	Window       Window
	DrawnSpans   []VerdictSpan
	DrawnApplies []Applied
	IsCut        bool      // the window has more than those
	Gaps         []Stretch // in which it was out of sight
}

// UnitRanges say which stretch of each of its lists to read.
type UnitRanges struct{ Needs, NeededBy, Spans, Applies Range }

// A Neighbour is the unit at the other end of an edge.
type Neighbour struct {
	ID   ledger.UnitID
	Kind EdgeKind
}

// A VerdictSpan is checks in a row that ended alike.
type VerdictSpan struct {
	Verdict             resource.Verdict
	Detail              string
	FirstSeen, LastSeen string
	Observations        int
	Diff                string
}

// An Applied is a step that an apply took on a unit.
type Applied struct {
	Action                ledger.Action
	Outcome               string // the step's, or "running" while it has none
	StartedAt             string
	Actor, Reason, Commit string
	Detail, Output        string
}

// A page of the units that the one with the id ?1 needs.
const unitNeedsSQL = `SELECT needs AS id, kind FROM edges WHERE id = ?1 ORDER BY needs LIMIT ?2 OFFSET ?3`

// A page of the units that need the one with the id ?1.
const unitNeededBySQL = `SELECT id, kind FROM edges WHERE needs = ?1 ORDER BY +id LIMIT ?2 OFFSET ?3`

// A page of the spans of verdicts of the unit with the id ?1, newest first.
const unitVerdictSpansSQL = `
	SELECT verdict, detail, first_seen, last_seen, observations, diff
	FROM check_history
	WHERE id = ?1
	ORDER BY first_seen DESC, ended_at IS NOT NULL, ended_at DESC  -- several may begin within one second
	LIMIT ?2 OFFSET ?3`

// A page of the steps of the unit with the id ?1, newest first.
const unitAppliesSQL = `
	SELECT s.action, coalesce(s.outcome, 'running') AS outcome, s.started_at, s.detail, s.output,
	       r.actor, r.reason, r.git_commit AS "commit"
	FROM step s
	JOIN run r ON r.key = s.run
	WHERE s.id = ?1
	ORDER BY s.key DESC
	LIMIT ?2 OFFSET ?3`

// ReadUnitHistory reads the unit with exactly that id. Since is a time as a user writes it, or empty.
func ReadUnitHistory(tx *db.Tx, id ledger.UnitID, since string, ranges UnitRanges) (*UnitHistory, error) {
	unit, err := ReadUnit(tx, id)
	if err != nil {
		return nil, err
	}
	stored := ledger.UnitsByID(tx, []ledger.UnitID{id})[0]
	h := &UnitHistory{
		Unit:         unit,
		Spec:         Edits(resource.Spec{}, stored.Spec),
		Failure:      db.One[string](tx.Query(`SELECT failure FROM state WHERE instance = ?`, stored.Key)),
		Needs:        readCountedPage[Neighbour](tx, ranges.Needs, unitNeedsSQL, id),
		NeededBy:     readCountedPage[Neighbour](tx, ranges.NeededBy, unitNeededBySQL, id),
		Spans:        readCountedPage[VerdictSpan](tx, ranges.Spans, unitVerdictSpansSQL, id),
		Applies:      readCountedPage[Applied](tx, ranges.Applies, unitAppliesSQL, id),
		DrawnApplies: readPage[Applied](tx, Range{Size: maxDrawnApplies}, unitAppliesSQL, id).Rows,
	}
	if h.Failure != "" && len(h.DrawnApplies) > 0 && h.DrawnApplies[0].Outcome == "failed" {
		h.FailureOutput = h.DrawnApplies[0].Output
	}
	earliest := db.One[string](tx.Query(`SELECT min(first_seen) FROM check_history WHERE id = ?`, id))
	h.Window, err = windowOf(since, earliest, tx.Now)
	if err != nil {
		return nil, err
	}
	// Where there are too many, it is the passes that are left out.
	h.DrawnSpans = db.All[VerdictSpan](tx.Query(`
		SELECT verdict, detail, first_seen, last_seen FROM check_history
		WHERE id = ? AND last_seen >= ? ORDER BY verdict = 'pass', first_seen DESC LIMIT ?`,
		id, h.Window.From, maxDrawnSpans))
	lacksApplies := h.Applies.Total > maxDrawnApplies && h.DrawnApplies[maxDrawnApplies-1].StartedAt >= h.Window.From
	h.IsCut = lacksApplies || len(h.DrawnSpans) == maxDrawnSpans
	h.Gaps = gapsOfUnit(tx, id).within(h.Window)
	return h, nil
}

// gapsOfUnit has its own, and those of its machine or its cluster.
func gapsOfUnit(tx *db.Tx, id ledger.UnitID) stretches {
	type place struct{ Machine, Cluster string }
	at, _ := db.First[place](tx.Query(`
		SELECT machine, (SELECT cluster FROM internal_application_units WHERE key = i.key) AS cluster
		FROM instance i WHERE id = ?`, id))
	all := readCoverage(tx, ledger.OfChecks, `subject IN (?, ?)`, id, at.Machine)
	if at.Cluster != "" {
		all = append(all, readCoverage(tx, ledger.OfCluster, `subject = ?`, at.Cluster)...)
	}
	// A machine also has a gap when only some of its units are new or unknown. Their own verdicts show which.
	return all.gaps().where(func(s Stretch) bool {
		return s.Subject == id.String() || s.Reason != reasonUnknown && s.Reason != reasonNotYetObserved
	})
}
