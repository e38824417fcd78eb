package history

import (
	"database/sql"
	"fmt"
	"math"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/observers/cd/internal/decode"
)

// Server returns the URL at which a cluster last answered, or "".
func Server(tx *db.Tx, cluster string) string {
	return db.One[string](tx.Query(`SELECT server FROM cluster WHERE name = ?`, cluster))
}

// Writes counts the observations of a cluster that were stored.
func Writes(tx *db.Tx, cluster string) int64 {
	return db.One[int64](tx.Query(`SELECT writes FROM cluster WHERE name = ?`, cluster))
}

// ConfirmScope stores that every app of a scope was seen unchanged until now.
func ConfirmScope(tx *db.Tx, cluster string, scope decode.Scope) {
	const confirmScopeSQL = `
		UPDATE application
		SET observed_at = max(observed_at, :now)
		WHERE cluster = :cluster
		  AND api_group = :group
		  AND :namespace IN ('', namespace)
		  AND gone_at IS NULL`
	tx.Exec(confirmScopeSQL,
		sql.Named("cluster", cluster),
		sql.Named("group", scope.Group),
		sql.Named("namespace", scope.Namespace),
		sql.Named("now", tx.Now),
	)
}

// Retire marks a cluster as retired and all its apps as gone, and returns how many those were.
func Retire(tx *db.Tx, cluster string) (gone int, err error) {
	declared, known := db.First[bool](tx.Query(`SELECT config IS NOT NULL FROM cluster WHERE name = ?`, cluster))
	if !known {
		names := db.All[string](tx.Query(`SELECT name FROM cluster`))
		return 0, fmt.Errorf("the store has no cluster %q%s", cluster, suggest.Hint(cluster, names))
	}
	if declared {
		return 0, fmt.Errorf("cluster %s is in the manifest: take it out first", cluster)
	}
	s := &saver{tx: tx, cluster: cluster}
	for _, name := range s.unlisted(decode.AllScopes(nil), math.MaxInt64) {
		s.markGone(name)
	}
	tx.Exec(`UPDATE cluster SET retired = 1, failure = NULL, failed_at = NULL WHERE name = ?`, cluster)
	tx.Exec(`DELETE FROM unreadable_item WHERE cluster = ?`, cluster)
	ledger.ExpireCoverage(tx)
	ledger.LogAction(tx, ledger.Change{Kind: "record", Subject: cluster, Cluster: cluster, New: "retired"})
	ledger.JudgeApplications(tx, 0, "", nil)
	return s.result.Gone, nil
}
