package load

import (
	"encoding/json"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/transport"
	"github.com/state/state/internal/txn"
)

// storeHosts returns each machine's key, and the endpoint behind every key, retired ones too.
func storeHosts(tx *txn.Tx, machines []*manifest.Machine) (map[string]int64, map[int64]transport.Endpoint) {
	keys, live := map[string]int64{}, make([]int64, len(machines))
	for i, m := range machines {
		endpoint, err := json.Marshal(m.Endpoint)
		tx.Fail(err)
		address, roles := m.Endpoint.Route(), txn.JSON(m.Roles)
		var same bool
		if !tx.Query(`SELECT key, endpoint = ? AND roles = ? AND NOT retired FROM host WHERE name = ? AND address = ?`,
			string(endpoint), roles, m.Name, address).First(&live[i], &same) {
			var old string
			if tx.Query(`SELECT address FROM host WHERE name = ? AND NOT retired`, m.Name).First(&old) {
				ledger.LogAction(tx, ledger.Change{Kind: "manifest", Subject: m.Name, Old: old, New: address, Detail: "new address"})
			}
			tx.Query(`INSERT INTO host (name, address, endpoint, roles, readdressed) VALUES (?, ?, ?, ?, ?) RETURNING key`,
				m.Name, address, string(endpoint), roles, old != "").First(&live[i])
		} else if !same {
			tx.Exec(`UPDATE host SET endpoint = ?, roles = ?, retired = 0 WHERE key = ?`, string(endpoint), roles, live[i])
		}
		keys[m.Name] = live[i]
	}
	tx.Exec(`UPDATE host SET retired = 1 WHERE NOT retired AND key NOT IN (SELECT value FROM json_each(?))`, txn.JSON(live))

	endpoints := map[int64]transport.Endpoint{}
	var key int64
	var text []byte
	for range tx.Query(`SELECT key, endpoint FROM host`).Each(&key, &text) {
		var endpoint transport.Endpoint
		tx.Fail(json.Unmarshal(text, &endpoint))
		endpoints[key] = endpoint
	}
	return keys, endpoints
}

// storeClusters keeps what was seen of a cluster that left the manifest.
func storeClusters(tx *txn.Tx, clusters []manifest.Cluster) {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		config, err := json.Marshal(cluster)
		tx.Fail(err)
		names[i] = cluster.Name
		tx.Exec(`INSERT INTO cluster (name, config) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET config = ?2, retired = 0 WHERE config IS NOT ?2`,
			cluster.Name, string(config))
	}
	tx.Exec(`UPDATE cluster SET config = NULL, retired = 1 WHERE config IS NOT NULL AND name NOT IN (SELECT value FROM json_each(?))`, txn.JSON(names))
	tx.Exec(`DELETE FROM cluster WHERE config IS NULL AND last_attempt IS NULL AND server IS NULL`)
}
