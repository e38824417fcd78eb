package load

import (
	"encoding/json"

	"github.com/state/state/db"
	"github.com/state/state/internal/secret"
)

func storeSecretSources(tx *db.Tx, sources map[string]secret.Source) {
	encoded, err := json.Marshal(sources)
	tx.Fail(err)
	tx.Exec(`UPDATE project SET secret_sources = ?1 WHERE secret_sources IS NOT ?1`, string(encoded))
}

// SecretSources reads where the stored manifest says that its secrets come from.
func SecretSources(tx *db.Tx) map[string]secret.Source {
	sources := map[string]secret.Source{}
	encoded := db.One[string](tx.Query(`SELECT coalesce(secret_sources, '{}') FROM project`))
	tx.Fail(json.Unmarshal([]byte(encoded), &sources))
	return sources
}
