package cd

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/history"
)

// Retire stops expecting a cluster to be observed and marks its apps as gone, until it is observed
// again. Their history stays. It returns how many there were.
func Retire(ctx context.Context, store *db.Store, cluster string) (gone int, err error) {
	err = store.Write(ctx, func(tx *db.Tx) (err error) {
		gone, err = history.Retire(tx, cluster)
		return err
	})
	return gone, err
}
