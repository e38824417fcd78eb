package load

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
)

// storeHosts returns each machine's key, and retires all other hosts.
func storeHosts(tx *db.Tx, machines []*manifest.Machine) map[string]int64 {
	keys := map[string]int64{}
	for _, m := range machines {
		keys[m.Name] = storeHost(tx, m)
	}
	tx.Exec(`
		UPDATE host SET retired = 1
		WHERE NOT retired AND NOT undeclared AND key NOT IN (SELECT value FROM json_each(?))`,
		db.JSON(slices.Collect(maps.Values(keys))))
	return keys
}

func storeHost(tx *db.Tx, m *manifest.Machine) (key int64) {
	encoded, err := json.Marshal(m.Endpoint)
	tx.Fail(err)
	endpoint := string(encoded)
	address := m.Endpoint.Route()
	roles := db.JSON(m.Roles)

	type storedHost struct {
		Key              int64
		Retired, Differs bool
	}
	before, known := db.First[storedHost](tx.Query(`
		SELECT key, retired, endpoint <> ? OR roles <> ? OR retired OR undeclared AS differs
		FROM host WHERE name = ? AND address = ?`, endpoint, roles, m.Name, address))
	if before.Retired { // it is back from another address
		voidFacts(tx, m.Name)
	}
	if before.Differs {
		tx.Exec(`UPDATE host SET endpoint = ?, roles = ?, retired = 0, undeclared = 0 WHERE key = ?`,
			endpoint, roles, before.Key)
	}
	if known {
		return before.Key
	}
	old, readdressed := db.First[string](tx.Query(`SELECT address FROM host WHERE name = ? AND NOT retired`, m.Name))
	if readdressed {
		change := ledger.Change{Kind: "manifest", Subject: m.Name, Old: old, New: address, Detail: "new address"}
		change.Machine = m.Name
		ledger.LogAction(tx, change)
		voidFacts(tx, m.Name)
		tx.Exec(`DELETE FROM host WHERE name = ? AND undeclared`, m.Name)
	}
	if old == transport.Local {
		disownMistakenController(tx, m)
	}
	return db.One[int64](tx.Query(
		`INSERT INTO host (name, address, endpoint, roles, readdressed) VALUES (?, ?, ?, ?, ?) RETURNING key`,
		m.Name, address, endpoint, roles, readdressed))
}

// disownMistakenController is for a machine at a loopback address that was taken for this one, and no longer is.
// Its ghosts stay at the old address, and their clean-up must not run here.
func disownMistakenController(tx *db.Tx, m *manifest.Machine) {
	for _, host := range ledger.AllHosts(tx) {
		old := host.Endpoint
		isLoopback := old.Addr == "localhost" || old.Addr == "127.0.0.1"
		if host.Name != m.Name || old.Kind != transport.Local || !isLoopback || old.Addr != m.Endpoint.Addr {
			continue
		}
		for _, unit := range db.All[int64](tx.Query(`SELECT key FROM instance WHERE host = ?`, host.Key)) {
			ledger.Disown(tx, unit)
		}
	}
}

// storeClusters keeps what was seen of a cluster that left the manifest.
func storeClusters(tx *db.Tx, clusters []manifest.Cluster) {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		config, err := json.Marshal(cluster)
		tx.Fail(err)
		names[i] = cluster.Name
		tx.Exec(`
			INSERT INTO cluster (name, config) VALUES (?1, ?2)
			ON CONFLICT DO UPDATE SET config = ?2, retired = 0 WHERE config IS NOT ?2`, cluster.Name, string(config))
	}
	tx.Exec(`
		UPDATE cluster SET config = NULL, retired = 1
		WHERE config IS NOT NULL AND name NOT IN (SELECT value FROM json_each(?))`, db.JSON(names))
	tx.Exec(`DELETE FROM cluster WHERE config IS NULL AND last_attempt IS NULL AND server IS NULL`)
}
