package report

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// The reasons of the view coverage that are told apart here.
const (
	reasonNotYetObserved = "not yet observed"
	reasonQuiet          = "quiet"
	reasonPruned         = "pruned"
	reasonUnknown        = "unknown"
)

// A Stretch is a row of the view coverage. Since is empty if it has no start, and Until while it lasts.
type Stretch struct {
	Subject, Machine, Cluster string
	Since, Until              string
	Seen                      bool
	Reason, Detail            string
}

// End is Until, but sorts after every time while the stretch lasts.
func (s Stretch) End() string { return cmp.Or(s.Until, endOfTime) }

const endOfTime = "9999"

func (s Stretch) overlaps(w Window) bool { return s.Since < w.To && s.End() > w.From }

// isOfWhole is true for a machine or a cluster, and false for one of its units, apps or kinds of fact.
func (s Stretch) isOfWhole() bool { return s.Subject == s.Machine || s.Subject == s.Cluster }

// wasTried is true if something looked, whatever it saw.
func (s Stretch) wasTried() bool {
	return !slices.Contains([]string{reasonNotYetObserved, reasonQuiet, reasonPruned}, s.Reason)
}

type stretches []Stretch

// readCoverage reads the rows of one kind that meet a condition, oldest first.
func readCoverage(tx *db.Tx, kind ledger.CoverageKind, condition string, args ...any) stretches {
	const columns = `subject, machine, cluster, since, until, seen, reason, detail`
	stored := `SELECT ` + columns + `, expected FROM coverage_span WHERE kind = '` + string(kind) + `'`
	all := stored
	if !tx.Query(ledger.IsMarkedSQL, sql.Named("kind", kind)).Exists() { // a pass over every unit or app
		all += ` AND until IS NOT NULL UNION ALL SELECT ` + columns + `, expected FROM (` + kind.RecentSQL() + `)`
	}
	return db.All[Stretch](tx.Query(`
		SELECT `+columns+` FROM (`+all+`)
		WHERE (seen OR expected OR until IS NOT NULL) AND (`+condition+`)
		ORDER BY since, subject`, args...))
}

func (all stretches) where(keep func(Stretch) bool) stretches {
	return slices.DeleteFunc(slices.Clone(all), func(s Stretch) bool { return !keep(s) })
}

func (all stretches) overlap(w Window) bool {
	return slices.ContainsFunc(all, func(s Stretch) bool { return s.overlaps(w) })
}

func (all stretches) seen() stretches { return all.where(func(s Stretch) bool { return s.Seen }) }

// gaps leaves out those that took no time.
func (all stretches) gaps() stretches {
	return all.where(func(s Stretch) bool { return !s.Seen && s.Since != s.End() })
}

func (all stretches) within(w Window) stretches {
	return all.where(func(s Stretch) bool { return s.Since <= w.To && s.End() > w.From })
}

// beforeFirstPolls has for each subject the time before its first stretch. They must be oldest first.
func (all stretches) beforeFirstPolls() (before stretches) {
	met := map[string]bool{}
	for _, s := range all {
		if !met[s.Subject] && s.Since != "" {
			before = append(before, Stretch{
				Subject: s.Subject, Machine: s.Machine, Cluster: s.Cluster,
				Until: s.Since, Reason: reasonNotYetObserved,
			})
		}
		met[s.Subject] = true
	}
	return before
}

// complement is the time that none of them covers.
func (all stretches) complement() (rest stretches) {
	const detail = "nothing observed it, or its history was pruned"
	covered := ""
	for _, s := range slices.SortedFunc(slices.Values(all), bySince) {
		if s.Since > covered {
			rest = append(rest, Stretch{Since: covered, Until: s.Since, Reason: reasonQuiet, Detail: detail})
		}
		covered = max(covered, s.End())
	}
	if covered != endOfTime {
		rest = append(rest, Stretch{Since: covered, Reason: reasonQuiet, Detail: detail})
	}
	return rest
}

func bySince(a, b Stretch) int { return cmp.Compare(a.Since, b.Since) }
