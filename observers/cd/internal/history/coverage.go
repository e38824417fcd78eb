package history

import (
	"math"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// coverage is what the store has on how much of a cluster is seen. A list of no namespaces is all of them.
type coverage struct {
	Failed   bool
	Declared bool
	Wanted   []string // the manifest's namespaces
}

const inNamespaces = `cluster = ?1 AND (?2 = '[]' OR namespace IN (SELECT value FROM json_each(?2)))`

// saveCoverage stores what a poll saw or missed. A poll of some namespaces says nothing of the others.
func (s *saver) saveCoverage(in Input) {
	s.saveRoutine(in.Routine)
	s.saveUnreadable(in)
	if in.Seen.Failure != nil {
		s.saveFailure(in)
		return
	}
	if s.isOldDump { // it says nothing of the present
		return
	}
	const coverageSQL = `
		SELECT failure IS NOT NULL     AS failed,
		       config IS NOT NULL      AS declared,
		       config ->> 'namespaces' AS wanted
		FROM cluster
		WHERE name = ?`
	before := db.One[coverage](s.tx.Query(coverageSQL, s.cluster))
	isWhole := len(in.Seen.Complete) > 0 || in.Confirms
	if isWhole && before.Failed {
		s.tx.Exec(`UPDATE application SET unseen = 0 WHERE unseen AND `+inNamespaces, s.cluster, db.JSON(in.Namespaces))
	}
	if !isWhole && before.Failed && in.Seen.FromFile { // single objects, each of which speaks for itself
		s.tx.Exec(`UPDATE application SET unseen = 0 WHERE unseen AND cluster = ? AND written = ?`, s.cluster, s.write)
	}
	// Where the manifest doesn't say what belongs to a cluster, that is whatever is ever seen of it.
	seesAll := !before.Declared || isWhole && covers(in.Namespaces, before.Wanted)
	if seesAll {
		s.tx.Exec(`UPDATE cluster SET seen_at = ? WHERE name = ?`, s.tx.Now, s.cluster)
	}
	if seesAll && before.Failed {
		s.tx.Exec(`
			UPDATE cluster SET failure = NULL, failed_at = NULL
			WHERE name = ?1 AND NOT EXISTS (SELECT 1 FROM internal_watched_applications WHERE cluster = ?1 AND unseen)`,
			s.cluster)
	}
}

// covers reports whether a poll of some namespaces includes all of the others.
func covers(polled, others []string) bool {
	isLeftOut := func(namespace string) bool { return !slices.Contains(polled, namespace) }
	return len(polled) == 0 || len(others) > 0 && !slices.ContainsFunc(others, isLeftOut)
}

func (s *saver) saveRoutine(routine *Routine) {
	if routine == nil {
		return
	}
	var staleAfter *int64
	if routine.StaleAfter != nil {
		staleAfter = new(int64(math.Ceil(routine.StaleAfter.Seconds())))
	}
	s.tx.Exec(`UPDATE cluster SET max_age = coalesce(?, max_age), stale_after = ? WHERE name = ?`,
		db.Null(int64(routine.MaxAge.Seconds())), staleAfter, s.cluster)
}

func (s *saver) saveFailure(in Input) {
	s.tx.Exec(`UPDATE cluster SET failure = ?, failed_at = coalesce(failed_at, ?) WHERE name = ?`,
		in.Detail, s.tx.Now, s.cluster)
	s.tx.Exec(`UPDATE application SET unseen = 1 WHERE NOT unseen AND gone_at IS NULL AND `+inNamespaces,
		s.cluster, db.JSON(in.Namespaces))
}

// saveUnreadable keeps each malformed item until it has been read, or is no longer there. So it does with an app whose
// head git didn't give, which would otherwise stop being behind.
func (s *saver) saveUnreadable(in Input) {
	seen, namespaces := in.Seen, in.Namespaces
	headless := in.appsWithoutHead()
	const stored = `SELECT api_group AS "group", namespace, name FROM unreadable_item WHERE cluster = ?`
	for _, name := range db.All[decode.AppName](s.tx.Query(stored, s.cluster)) {
		wasRead, isStillThere := s.result.Listed[name]
		mayBeInScope := name.Namespace == "" || covers(namespaces, []string{name.Namespace})
		wasListed := seen.Failure == nil && len(seen.Complete) > 0 && mayBeInScope
		hasGone := wasListed && !isStillThere || slices.Contains(seen.Deleted, name)
		if hasGone || wasRead && !headless[name] {
			s.tx.Exec(`DELETE FROM unreadable_item WHERE cluster = ? AND name = ? AND namespace = ? AND api_group = ?`,
				s.cluster, name.Name, name.Namespace, name.Group)
		}
	}
	s.noteUnreadables(in, headless)
}

func (s *saver) noteUnreadables(in Input, headless map[decode.AppName]bool) {
	seen := in.Seen
	for name := range headless {
		if s.result.Listed[name] && !slices.Contains(seen.Deleted, name) {
			s.noteUnreadable(name, "git didn't say what its target revision is, so it may be behind")
		}
	}
	for _, item := range seen.Malformed {
		if !slices.Contains(seen.Deleted, item.AppName) {
			s.noteUnreadable(item.AppName, "it is malformed: "+item.Why)
		}
	}
}

func (in Input) appsWithoutHead() map[decode.AppName]bool {
	headless := map[decode.AppName]bool{}
	for _, app := range in.Seen.Apps {
		if in.AsksGit && app.Head == "" && slices.ContainsFunc(app.Sources, decode.Source.IsGit) {
			headless[app.AppName] = true
		}
	}
	return headless
}

func (s *saver) noteUnreadable(name decode.AppName, why string) {
	ledger.ExpireCoverage(s.tx, ledger.OfCluster) // a watch's event has no run of its own
	s.tx.Exec(`
		INSERT INTO unreadable_item (cluster, api_group, namespace, name, detail, since) VALUES (?, ?, ?, ?, ?5, ?6)
		ON CONFLICT DO UPDATE SET detail = ?5`,
		s.cluster, name.Group, name.Namespace, name.Name, why, s.tx.Now)
}

// LeftUnseen reports whether some of a cluster is unseen, although the last poll of it went well.
func LeftUnseen(tx *db.Tx, cluster string) bool {
	const query = `SELECT 1 FROM internal_unseen_clusters WHERE cluster = ? AND kind IN ('cluster', 'unknown', 'quiet')`
	return tx.Query(query, cluster).Exists()
}

// StaleSince returns when a cluster's controller was last at work, if that is too long ago. Without a limit, it goes
// by the cluster's own.
func StaleSince(tx *db.Tx, cluster string, limit *time.Duration) (since string, isStale bool) {
	type controller struct {
		WorkedAt   string
		StaleAfter float64
	}
	c := db.One[controller](tx.Query(
		`SELECT worked_at, stale_after FROM internal_controllers WHERE cluster = ?`, cluster))
	if limit == nil {
		limit = new(time.Duration(c.StaleAfter * float64(time.Second)))
	}
	return c.WorkedAt, *limit > 0 && c.WorkedAt != "" && ledger.Between(c.WorkedAt, tx.Now) > *limit
}
