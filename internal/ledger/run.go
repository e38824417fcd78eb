package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/checkout"
)

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK      Outcome = "ok"
	OutcomeAbsent  Outcome = "absent"  // CD isn't installed, which is a fact and not a failure
	OutcomeUnknown Outcome = "unknown" // something could not be observed
	OutcomeFailed  Outcome = "failed"
)

// RunOptions say which run to make.
type RunOptions struct {
	Kind    string
	Subject string

	Checkout checkout.Checkout // of the manifest, for a run that changes something
	Reason   string

	// These say when the next run is due. Without them, that is judged by the last runs.
	Every      time.Duration // the interval of a schedule
	Continuous bool          // the run is part of a watch
	InPassing  bool          // the run is made for another command, and says nothing of the next
}

// A Run is a row of the runs view that has yet to end. Its work sets Outcome, Detail and Partial.
type Run struct {
	ID int64

	// MaxAge is how long what the run sees counts as fresh. It is zero where no schedule is known.
	MaxAge time.Duration

	Outcome Outcome
	Detail  string

	// Partial marks a run over a part of its subject. It counts as a success only while none of the rest is unseen.
	Partial bool
}

// WithRun stores that a run began, calls work, and stores how it ended: as failed, if work returns an error.
func WithRun(ctx context.Context, store *db.Store, options RunOptions, work func(*Run) error) error {
	run, alive, err := beginRun(ctx, store, options)
	if alive != nil {
		defer alive.Release()
	}
	if err != nil {
		return err
	}

	workErr := work(run)
	if workErr != nil {
		run.Outcome = OutcomeFailed
		run.Detail = workErr.Error()
	}
	err = store.Write(ctx, func(tx *db.Tx) error {
		run.end(tx)
		storeCoverage(tx, coverageOfRun(tx, options.Kind))
		return nil
	})
	return cmp.Or(workErr, err)
}

// beginRun also closes the runs whose process died. The lock tells others that this one's hasn't.
func beginRun(ctx context.Context, store *db.Store, options RunOptions) (run *Run, alive *db.Lock, err error) {
	err = store.Write(ctx, func(tx *db.Tx) (err error) {
		RepairClock(tx)
		closeAbandonedRuns(tx, store)
		run = insertRun(tx, options, options.maxAge(tx))
		if tx.Err() != nil {
			return tx.Err()
		}
		alive, err = store.TryLock(runLock(run.ID)) // before anyone can see the row
		return err
	})
	return run, alive, err
}

func insertRun(tx *db.Tx, options RunOptions, maxAge time.Duration) *Run {
	ExpireCoverage(tx, coverageOfRun(tx, options.Kind)...)
	var dirty *bool
	if options.Checkout.Commit != "" {
		dirty = &options.Checkout.Dirty
	}
	id := db.One[int64](tx.Query(`
		INSERT INTO run (kind, subject, actor, started_at, max_age, in_passing, git_commit, git_dirty, reason)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		RETURNING key`,
		options.Kind, options.Subject, tx.Actor, tx.Now, db.Null(int64(maxAge.Seconds())), options.InPassing,
		db.Null(options.Checkout.Commit), dirty, db.Null(options.Reason)))
	return &Run{ID: id, MaxAge: maxAge}
}

func (r *Run) end(tx *db.Tx) {
	tx.Exec(`UPDATE run SET outcome = ?, detail = ?, partial = ?, finished_at = max(started_at, ?) WHERE key = ?`,
		r.Outcome, db.Null(r.Detail), r.Partial, tx.Now, r.ID)
}

// ExtendRun moves the end of a watch's run to now.
func ExtendRun(tx *db.Tx, run int64) {
	tx.Exec(`UPDATE run SET finished_at = max(finished_at, ?) WHERE key = ?`, tx.Now, run)
	storeCoverage(tx, coverageOfRun(tx, "cd"))
}

func runLock(run int64) string { return fmt.Sprint("run ", run) }

func isAlive(store *db.Store, run int64) bool {
	lock, err := store.TryLock(runLock(run))
	if err == nil {
		lock.Release()
	}
	return err != nil
}

type unfinishedRun struct {
	Key  int64
	Kind string
}

func unfinishedRuns(tx *db.Tx) []unfinishedRun {
	return db.All[unfinishedRun](tx.Query(`SELECT key, kind FROM run WHERE outcome IS NULL`))
}

func closeAbandonedRuns(tx *db.Tx, store *db.Store) {
	const detail = "cut off; finished_at is when that was noticed"
	for _, unfinished := range unfinishedRuns(tx) {
		if isAlive(store, unfinished.Key) {
			continue
		}
		run := Run{ID: unfinished.Key, Outcome: OutcomeFailed, Detail: detail}
		run.end(tx)
		if unfinished.Kind == "apply" {
			EndMaintenance(tx)
		}
		tx.Exec(`
			UPDATE state SET running_until = NULL
			WHERE running_until IS NOT NULL AND instance IN (
			  SELECT i.key FROM step CROSS JOIN instance i USING (id)
			  WHERE step.run = ? AND step.outcome IS NULL)`, run.ID)
		tx.Exec(`
			UPDATE step SET outcome = 'failed', detail = ?, finished_at = max(started_at, ?)
			WHERE run = ? AND outcome IS NULL`, detail, tx.Now, run.ID)
	}
}

// AnyStepRunsSQL has a row while a step is shown as running, or a machine as in maintenance.
const AnyStepRunsSQL = `
	SELECT 1 FROM state WHERE running_until IS NOT NULL
	UNION ALL SELECT 1 FROM host WHERE maintenance_until IS NOT NULL
	LIMIT 1`

// FailDeadSteps is for one who is about to read. It shows as failed the steps of an apply that has died, if it may
// write the store; otherwise they are once their time is up.
func FailDeadSteps(ctx context.Context, store *db.Store) {
	anyDied, _ := db.Get(ctx, store, func(tx *db.Tx) bool {
		isDead := func(run unfinishedRun) bool { return !isAlive(store, run.Key) }
		return tx.Query(AnyStepRunsSQL).Exists() && slices.ContainsFunc(unfinishedRuns(tx), isDead)
	})
	if anyDied {
		_ = store.Write(ctx, func(tx *db.Tx) error {
			closeAbandonedRuns(tx, store)
			return nil
		})
	}
}

// RunningKinds returns the kinds of the runs that a process is at work on. The transaction must be one that writes.
func RunningKinds(tx *db.Tx, store *db.Store) (kinds []string) {
	for _, run := range unfinishedRuns(tx) {
		if isAlive(store, run.Key) {
			kinds = append(kinds, run.Kind)
		}
	}
	return kinds
}

// PruneRuns drops the runs that ended before a time. Status needs each subject's last success and last other run, so
// those stay. Only some kinds have runs by subject; of another kind, any run speaks for all.
func PruneRuns(tx *db.Tx, before string, kindsBySubject []string) int64 {
	return tx.Exec(`
		DELETE FROM run
		WHERE finished_at < ?1
		  AND key NOT IN (
		    SELECT max(key)
		    FROM run
		    WHERE kind <> 'apply'
		    GROUP BY kind, iif(kind IN (SELECT value FROM json_each(?2)), subject, ''),
		             outcome IN ('ok', 'absent') AND NOT partial)`,
		before, db.JSON(kindsBySubject))
}
