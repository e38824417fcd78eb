package history

import (
	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/decode"
)

// A Cursor is how far the last watch of a scope got.
type Cursor struct {
	ResourceVersion string
	Overtaken       bool // another run has stored something of the cluster since
}

// ReadCursor returns the cursor of a scope, if it was watched at that server.
func ReadCursor(tx *db.Tx, cluster, server string, scope decode.Scope) (Cursor, bool) {
	return db.First[Cursor](tx.Query(`
		SELECT resource_version, w.writes <> c.writes AS overtaken
		FROM watch_cursor w JOIN cluster c ON c.name = w.cluster
		WHERE w.cluster = ? AND w.server = ? AND api_group = ? AND namespace = ?`,
		cluster, server, scope.Group, scope.Namespace))
}

// StoreCursor belongs in the transaction that stores all up to that resource version.
func StoreCursor(tx *db.Tx, cluster, server string, scope decode.Scope, resourceVersion string) {
	tx.Exec(`
		INSERT OR REPLACE INTO watch_cursor (cluster, api_group, namespace, server, resource_version, writes)
		SELECT name, ?, ?, ?, ?, writes FROM cluster WHERE name = ?`,
		scope.Group, scope.Namespace, server, resourceVersion, cluster)
}
