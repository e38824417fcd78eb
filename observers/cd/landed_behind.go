package cd

import (
	"cmp"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/history"
)

// WhyBehind is the obstacle that Landed names for the revision that an app should run. It is empty if none is known,
// or the app isn't behind.
func WhyBehind(tx *db.Tx, key int64) string {
	type behindApp struct {
		decode.AppName
		Cluster, Head string
	}
	const query = `
		SELECT api_group AS "group", namespace, name, cluster, head_revision AS head
		FROM application WHERE key = ? AND behind AND gone_at IS NULL`
	app, isBehind := db.First[behindApp](tx.Query(query, key))
	if !isBehind {
		return ""
	}
	live, _ := history.ReadLive(tx, app.Cluster, app.AppName)
	syncHasIt := live.LastSync.Phase != "" && live.LastSync.Revision == cmp.Or(app.Head, live.Compared)
	return strings.TrimPrefix(withObstacle(landedAnswer{}, live, syncHasIt).detail, "; ")
}
