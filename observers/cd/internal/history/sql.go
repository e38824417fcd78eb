package history

import _ "embed" // for the statements

var (
	//go:embed sql/arrivals.sql
	arrivalsSQL string
	//go:embed sql/live_sources.sql
	liveSourcesSQL string
	//go:embed sql/stored_app.sql
	storedAppSQL string
	//go:embed sql/update_cluster.sql
	updateClusterSQL string
	//go:embed sql/upsert_sync.sql
	upsertSyncSQL string
)
