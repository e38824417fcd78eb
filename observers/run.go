package observers

import (
	"context"
	"errors"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// ErrBusy is the error for a run that finds another of its kind at work on its subject.
var ErrBusy = errors.New("another run is still at work")

// Lock reserves a subject for one run of a kind at a time, or returns ErrBusy at once.
func Lock(store *db.Store, kind, subject string) (*db.Lock, error) {
	lock, err := store.TryLock(kind + " " + subject)
	if errors.Is(err, db.ErrLocked) {
		return nil, fmt.Errorf("%w on %s (%s)", ErrBusy, kind, subject)
	}
	return lock, err
}

// Perform makes one run of observe. Its outcome is that of the report, or failed if it was interrupted.
func Perform[R Report](
	ctx context.Context, store *db.Store, options ledger.RunOptions, observe func(*ledger.Run) (R, error),
) (report R, err error) {
	err = ledger.WithRun(ctx, store, options, func(run *ledger.Run) (err error) {
		report, err = observe(run)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			return err
		}
		summary := report.Summary()
		run.Outcome = summary.Outcome
		run.Detail = summary.Detail
		return nil
	})
	return report, err
}
