package load

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
)

// storeReceivers keeps the cursor of each that stays. One is known by where it sends, so a new one starts afresh.
func storeReceivers(tx *db.Tx, receivers []manifest.Receiver) {
	var keys, added []string
	before := db.All[string](tx.Query(`SELECT key FROM receiver`))
	alike := map[string]int{}
	for i, receiver := range receivers {
		digest := receiver.Digest()
		alike[digest]++
		key := fmt.Sprintf("%s-%d", digest, alike[digest])
		settings, err := json.Marshal(receiver.ForStore())
		tx.Fail(err)
		tx.Exec(`
			INSERT INTO receiver (key, name, settings) VALUES (?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET name = ?2, settings = ?3`, key, receiver.Name(i+1), string(settings))
		keys = append(keys, key)
		if !slices.Contains(before, key) {
			added = append(added, key)
		}
	}
	// One that comes as a failing one goes is taken for its repair, and gets the messages that are waiting.
	const failedAndGone = `
		SELECT key FROM receiver WHERE failures > 0 AND key NOT IN (SELECT value FROM json_each(?)) ORDER BY name`
	gone := db.All[string](tx.Query(failedAndGone, db.JSON(keys)))
	for i := range min(len(gone), len(added)) {
		tx.Exec(`UPDATE notice SET receiver = ? WHERE receiver = ?`, added[i], gone[i])
		tx.Exec(`UPDATE outbox SET receiver = ? WHERE receiver = ?`, added[i], gone[i])
	}
	tx.Exec(`DELETE FROM receiver WHERE key NOT IN (SELECT value FROM json_each(?))`, db.JSON(keys))
}

func storeHeartbeat(tx *db.Tx, heartbeat *manifest.Receiver) {
	var settings []byte
	if heartbeat != nil {
		var err error
		settings, err = json.Marshal(heartbeat.ForStore())
		tx.Fail(err)
	}
	tx.Exec(`UPDATE project SET heartbeat = ?1 WHERE heartbeat IS NOT ?1`, db.Null(string(settings)))
}
