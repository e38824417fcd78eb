package history

import (
	"database/sql"
	_ "embed"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/git"
)

// maxShipped is how many of the commits that one deploy brought are kept with it.
const maxShipped = 100

// LacksCommits returns those among some revisions that the store has no commit for.
func LacksCommits(tx *db.Tx, revisions []string) []string {
	const query = `SELECT value FROM json_each(?) WHERE value NOT IN (SELECT revision FROM git_commit)`
	return db.All[string](tx.Query(query, db.JSON(revisions)))
}

// saveCommits stores the new commits, and for each deploy that can now be traced, those that it was the first to hold.
func (s *saver) saveCommits(in Input) {
	for _, c := range in.Commits {
		s.tx.Exec(`INSERT OR IGNORE INTO git_commit VALUES (?, ?, ?, ?, ?, ?, ?)`,
			c.Revision, c.RepoURL, c.CommittedAt, c.AuthoredAt, db.Null(c.Author), db.Null(c.Subject), pathsOf(c))
		for _, parent := range c.Parents {
			s.tx.Exec(`INSERT OR IGNORE INTO commit_parent (revision, parent) VALUES (?, ?)`, c.Revision, parent)
		}
	}
	mayHaveNews := len(in.Commits) > 0 || s.result.NewDeploys > 0 || len(in.Seen.Complete) > 0
	if !in.AsksGit || !mayHaveNews {
		return
	}
	graph := &commitGraph{tx: s.tx, parents: map[string][]string{}}
	// The apps of a cluster with a deploy that hasn't been traced, and has a commit that the store now knows.
	const untracedAppsSQL = `
		SELECT DISTINCT d.application
		FROM application a
		CROSS JOIN deploy d ON d.application = a.key
		WHERE a.cluster = ? AND NOT d.traced AND EXISTS (
		  SELECT 1
		  FROM json_each('[' || replace(json_quote(d.revision), ',', '","') || ']') part
		  LEFT JOIN hydration h ON h.application = a.key AND h.hydrated = part.value
		  CROSS JOIN git_commit c ON c.revision = coalesce(h.dry, part.value))`
	for _, app := range db.All[int64](s.tx.Query(untracedAppsSQL, s.cluster)) {
		s.trace(app, graph)
	}
}

// pathsOf is NULL where those aren't known.
func pathsOf(c git.Commit) any {
	if c.Paths == nil {
		return nil
	}
	return db.JSON(c.Paths)
}

//go:embed sql/ship.sql
var shipSQL string

// An arrival is a deploy, or a revision that was seen live.
type arrival struct {
	At, Revision string
	IsDeploy     bool
	ID           int64
	Traced       bool
	FollowsKnown bool // no deploy just before it is missing
}

func (s *saver) trace(app int64, graph *commitGraph) {
	held := map[string]bool{} // the commits that the app has had
	knowsPast := false
	for _, a := range db.All[arrival](s.tx.Query(arrivalsSQL, app)) {
		tips := graph.known(a.Revision)
		brought := graph.walk(tips, held)
		if !a.IsDeploy {
			continue
		}
		switch {
		case a.ID == 0 && !knowsPast: // what the repository had before the app was made didn't wait for it
			brought = slices.DeleteFunc(brought, func(commit string) bool { return !slices.Contains(tips, commit) })
		case !knowsPast || !a.FollowsKnown:
			brought = nil
		}
		knowsPast = len(tips) > 0 || knowsPast && a.Revision == ""
		if !a.Traced && len(tips) > 0 {
			s.saveShipment(app, a, brought)
		}
	}
}

func (s *saver) saveShipment(app int64, deploy arrival, commits []string) {
	s.tx.Exec(shipSQL, sql.Named("application", app), sql.Named("deployed_at", deploy.At),
		sql.Named("commits", db.JSON(commits)), sql.Named("limit", maxShipped))
	s.tx.Exec(`UPDATE deploy SET traced = 1 WHERE application = ? AND deployed_at = ? AND history_id = ?`,
		app, deploy.At, deploy.ID)
}

// A commitGraph reads each commit's parents once. They are nil for one that the store lacks.
type commitGraph struct {
	tx      *db.Tx
	parents map[string][]string
}

func (g *commitGraph) parentsOf(commit string) []string {
	parents, wasRead := g.parents[commit]
	if !wasRead {
		if g.tx.Query(`SELECT 1 FROM git_commit WHERE revision = ?`, commit).Exists() {
			parents = db.All[string](g.tx.Query(`SELECT parent FROM commit_parent WHERE revision = ?`, commit))
		}
		g.parents[commit] = parents
	}
	return parents
}

func (g *commitGraph) known(revisions string) []string {
	return slices.DeleteFunc(commitsIn(revisions), func(commit string) bool { return g.parentsOf(commit) == nil })
}

// walk returns the tips and their ancestors that aren't yet held, nearest first, and adds them to that.
func (g *commitGraph) walk(tips []string, held map[string]bool) (found []string) {
	for pending := slices.Clone(tips); len(pending) > 0; pending = pending[1:] {
		commit := pending[0]
		if !held[commit] && g.parentsOf(commit) != nil {
			held[commit] = true
			found = append(found, commit)
			pending = append(pending, g.parentsOf(commit)...)
		}
	}
	return found
}
