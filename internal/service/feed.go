package service

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
)

// A changeFeed gives what runs find different, from when it was made on.
type changeFeed struct {
	store *db.Store
	after int64 // the key of the last change that it has passed
}

func newChangeFeed(ctx context.Context, store *db.Store) (*changeFeed, error) {
	after, err := db.Get(ctx, store, report.LastChange)
	return &changeFeed{store, after}, err
}

// next returns the changes of these runs since the last call, but for those of what is held.
func (f *changeFeed) next(ctx context.Context, runs ...int64) ([]report.Change, error) {
	var changes []report.Change
	var last int64
	err := f.store.Read(ctx, func(tx *db.Tx) error {
		changes = report.WithoutHeld(tx, report.ChangesOf(tx, runs, f.after))
		last = report.LastChange(tx)
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.after = last
	return changes, nil
}
