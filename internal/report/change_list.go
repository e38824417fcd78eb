package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/queries"
	"github.com/state/state/queries/gate"
)

// A ChangeFilter is as a user typed it, but for its times, which are in the store's format. An empty field lets all
// through.
type ChangeFilter struct {
	SubjectHolds, Kind, Machine string
	Since, Until                string
}

// A ChangeList is some changes, and what is known to be missing from them.
type ChangeList struct {
	Changes   Page[Change]
	Gaps      Page[Gap]
	Unwatched Page[Stretch] // newest first
}

// A Gap is deploys that had left CD's history before it was observed.
type Gap struct {
	Subject             string
	NotBefore, NotAfter string
	Missed              int
}

// A page of the changes that can have happened from ?4 until ?5, newest first. An empty filter lets all through.
// ?1: text that the subject holds, in lower case. ?2, ?3: kinds and machines, as JSON.
// ?6, ?7: the limit and the offset.
const changeListSQL = `
	SELECT key, not_before, not_after, seen_at, kind, subject, old, new, actor, run, detail, machine, cluster
	FROM change
	WHERE not_after >= ?4 AND coalesce(not_before, not_after) <= ?5
	  AND instr(lower(subject), ?1)
	  AND (?2 = '[]' OR kind IN (SELECT value FROM json_each(?2)))
	  AND (?3 = '[]' OR machine IN (SELECT value FROM json_each(?3)))
	ORDER BY not_after DESC, key DESC
	LIMIT ?6 OFFSET ?7`

// A page of the gaps in CD's history that overlap ?2 to ?3, newest first. ?1 is as for a change.
const gapListSQL = `
	SELECT a.cluster || '/' || a.namespace || '/' || a.name AS subject, g.not_before, g.not_after, g.missed
	FROM deploy_gap g
	CROSS JOIN application a ON a.key = g.application
	WHERE g.missed > 0 AND g.not_after >= ?2 AND g.not_before <= ?3 AND instr(lower(subject), ?1)
	ORDER BY g.not_after DESC
	LIMIT ?4 OFFSET ?5`

// ChangeRanges say which stretch of each of its lists to read.
type ChangeRanges struct{ Changes, Gaps, Unwatched Range }

// ListChanges reads changes, newest first, and the gaps of the stretch that those cover.
func ListChanges(tx *db.Tx, filter ChangeFilter, ranges ChangeRanges) (list ChangeList, err error) {
	kinds, kindErr := namesMatching(queries.OfKind, filter.Kind, gate.ChangeKinds())
	machines, machineErr := machinesOfChanges(tx, filter.Machine)
	if err := cmp.Or(kindErr, machineErr); err != nil {
		return list, err
	}
	holds := fold(filter.SubjectHolds)
	w := Window{From: filter.Since, To: cmp.Or(filter.Until, endOfTime)}
	list.Changes = readPage[Change](tx, ranges.Changes, changeListSQL,
		holds, kinds.json(), machines.json(), w.From, w.To)
	if w.From == "" && list.Changes.More {
		w.From = list.Changes.Rows[len(list.Changes.Rows)-1].NotAfter
	}
	if kinds.admits("deploy") && machines == nil {
		list.Gaps = readCountedPage[Gap](tx, ranges.Gaps, gapListSQL, holds, w.From, w.To)
	}
	gaps := gapsInChanges(tx, kinds, filter.Since != "" || filter.Until != "").within(w)
	list.Unwatched = pageWhere(gaps, ranges.Unwatched, func(s Stretch) bool {
		return machines.admits(s.Machine) && mayHide(s, holds)
	})
	return list, nil
}

func machinesOfChanges(tx *db.Tx, typed string) (nameSet, error) {
	const query = `
		SELECT name FROM host UNION SELECT name FROM fact_machine
		UNION SELECT DISTINCT machine FROM change WHERE machine IS NOT NULL`
	var known []string
	if typed != "" {
		known = db.All[string](tx.Query(query))
	}
	return namesMatching(queries.OfMachine, typed, known)
}

// gapsInChanges has those in which changes of some kinds went unseen, newest first. The time before the first poll
// counts only for someone who has named a time.
func gapsInChanges(tx *db.Tx, kinds nameSet, isTimeNamed bool) (gaps stretches) {
	for _, ofCoverage := range ledger.CoverageKinds {
		needsIt := func(kind string) bool {
			return kinds.admits(kind) && slices.Contains(gate.CoverageOfChange(kind), ofCoverage)
		}
		if !slices.ContainsFunc(gate.ChangeKinds(), needsIt) {
			continue
		}
		all := readCoverage(tx, ofCoverage, "TRUE")
		gaps = append(gaps, all.gaps()...)
		if isTimeNamed {
			isWatchedItself := func(s Stretch) bool { return s.isOfWhole() || ofCoverage == ledger.OfFacts }
			gaps = append(gaps, all.where(isWatchedItself).beforeFirstPolls()...)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Stretch) int { return cmp.Compare(b.End(), a.End()) })
	return gaps
}

// mayHide is false if a search for subjects that hold a folded text can't be about what the gap is of.
func mayHide(gap Stretch, holds string) bool {
	if _, machine, isOfUnit := strings.Cut(holds, "@"); isOfUnit && gap.Machine != "" &&
		!strings.HasPrefix(fold(gap.Machine), machine) {
		return false
	}
	isOfFacts := gap.Machine != "" && strings.HasPrefix(gap.Subject, gap.Machine+"/")
	return gap.isOfWhole() || isOfFacts || strings.Contains(fold(gap.Subject), holds)
}
