package gate

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
)

//go:embed sql
var files embed.FS

// Each statement that finds gaps has these columns.
const gapColumns = "subject, machine, cluster, since, until, reason, detail, missed"

func readSQL(name string) string {
	text, _ := files.ReadFile("sql/" + name)
	return string(text)
}

// A search is for the gaps of one kind.
type search struct {
	*inquiry
	kind   ledger.CoverageKind
	topic  topic
	places places
	values parameters
}

func (i *inquiry) findGaps(kind ledger.CoverageKind, t topic, p places, w window) {
	s := search{inquiry: i, kind: kind, topic: t, places: p, values: p.parameters()}
	s.values["kind"] = reader.TextOf(string(kind))
	s.values["since"] = reader.TextOf(w.since)
	s.values["until"] = reader.TextOf(w.until)
	if kind == ledger.OfAdvisories {
		s.addAdvisoryGaps()
		return
	}
	switch {
	case w.isNow || i.At == nil && !t.hasHistory && !t.hasDeploys:
		s.add(s.gapsNowSQL())
	case i.At != nil || t.hasHistory:
		s.add(strings.Replace(readSQL("gaps_in_window.sql"), "-- recent", s.recentSQL(), 1))
	default: // CD tells of the deploys that it made while we weren't looking
		s.add(`SELECT * FROM (` + s.gapsNowSQL() + `) WHERE coalesce(since, '') <= :until`)
	}
	if t.hasDeploys && !w.isNow && i.At == nil {
		s.add(readSQL("deploy_gaps.sql"))
	}
	switch {
	case !t.isNeeded:
	case kind == ledger.OfFacts:
		s.addNeverGathered()
	case len(s.column(`SELECT 1 FROM cluster WHERE NOT retired OR :until <> '' LIMIT 1`, s.values)) == 0:
		s.addNothingSeen("any cluster")
	}
}

// isMarked spares a small query the pass over every unit or app.
func (s search) isMarked() bool { return len(s.column(ledger.IsMarkedSQL, s.values)) > 0 }

func (s search) recentSQL() string {
	if !s.isMarked() {
		return s.kind.RecentSQL()
	}
	return `
		SELECT ` + gapColumns + `, seen FROM coverage_span WHERE kind = :kind AND until IS NULL
		UNION ALL
		SELECT *, 0 FROM (` + ledger.MarkedGapsSQL + `)
		WHERE subject NOT IN (SELECT subject FROM coverage_span WHERE kind = :kind AND until IS NULL AND seen = 0)`
}

func (s search) gapsNowSQL() string {
	switch {
	case s.IsPolicy && s.kind == ledger.OfChecks:
		return readSQL("unseen_but_policies.sql")
	case s.isMarked():
		return ledger.MarkedGapsSQL
	}
	return `SELECT *, at AS since, NULL AS until FROM main.internal_sight_` + string(s.kind) + ` WHERE NOT seen`
}

// add takes the rows of a statement that are within the question's places.
func (s search) add(sql string) {
	query := fmt.Sprintf("SELECT %s FROM (\n%s\n) WHERE %s ORDER BY subject, since",
		gapColumns, sql, s.places.condition())
	for _, row := range s.rows(query, s.values) {
		gap := Gap{
			Kind: s.kind, Subject: row[0], Machine: row[1], Cluster: row[2],
			Since: row[3], Until: row[4], Reason: row[5], Detail: row[6],
		}
		if s.kind != ledger.OfFacts || s.bearsOnFacts(gap, row[7]) {
			s.found.Gaps = append(s.found.Gaps, gap)
		}
	}
}

// bearsOnFacts is false for another kind of fact, and for a look that missed only columns which the query doesn't read.
func (s search) bearsOnFacts(gap Gap, missedJSON string) bool {
	if s.topic.factKinds == nil {
		return true
	}
	kind := strings.TrimPrefix(gap.Subject, gap.Machine+"/")
	matters := func(missed fact.Gap) bool {
		isRead := s.topic.hasHistory && !s.topic.needsOnlyRows || s.readsColumn(kind, missed.Column) ||
			s.readsColumn("vulnerabilities", missed.Column)
		return missed.Why != "" && (missed.Column == "" || isRead)
	}
	var missed []fact.Gap
	isPartial := json.Unmarshal([]byte(missedJSON), &missed) == nil
	return slices.Contains(s.topic.factKinds, kind) && (!isPartial || slices.ContainsFunc(missed, matters))
}

func (s search) addNeverGathered() {
	s.values["kinds"] = reader.TextOf(db.JSON(s.topic.factKinds))
	query := fmt.Sprintf("SELECT machine, kind, is_left_out FROM (\n%s\n) WHERE %s",
		readSQL("never_gathered.sql"), s.places.condition())
	leftOut := map[string]bool{}
	for _, row := range s.rows(query, s.values) {
		why := "not gathered yet"
		if row[2] == "1" && !s.places.isNarrowed {
			leftOut[row[0]] = true
			continue
		} else if row[2] == "1" {
			why = "facts.machine leaves it out"
		}
		s.found.Gaps = append(s.found.Gaps, Gap{
			Kind: s.kind, Subject: row[0] + "/" + row[1], Machine: row[0],
			Reason: notYetObserved, Detail: why,
		})
	}
	if len(leftOut) > 0 {
		s.found.Notes = append(s.found.Notes,
			fmt.Sprintf("the answer leaves out %d of the machines, as facts.machine does", len(leftOut)))
	}
	if len(s.found.Gaps) == 0 && len(s.column(`SELECT 1 FROM fact_poll LIMIT 1`, nil)) == 0 {
		s.addNothingSeen("any machine")
	}
}

func (s search) addNothingSeen(subject string) {
	gap := Gap{Kind: s.kind, Subject: subject, Reason: notYetObserved, Detail: "never observed"}
	if s.IsAtSite {
		s.found.Lacks = append(s.found.Lacks, gap)
	} else {
		s.found.Gaps = append(s.found.Gaps, gap)
	}
}
