package load

import (
	"context"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
)

func storeUnenforced(tx *db.Tx, rules []string) {
	tx.Exec(`UPDATE project SET unenforced = ?1 WHERE unenforced IS NOT ?1`, db.Null(strings.Join(rules, ", ")))
}

// CheckPolicies refuses to let a host be changed while the stored manifest has policies that we don't enforce.
func CheckPolicies(ctx context.Context, store *db.Store) error {
	rules, err := db.Get(ctx, store, func(tx *db.Tx) string {
		return db.One[string](tx.Query(`SELECT unenforced FROM project`))
	})
	if err != nil || rules == "" {
		return err
	}
	return refusal.Invalid.Errorf("nothing was applied: the manifest has forjar's %s, which state doesn't enforce; "+
		"apply it with forjar, or take that out", rules)
}
