package service

import (
	"context"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
)

// Board reads the present state of everything, with at most that many items in each list of its status.
func (s *Service) Board(ctx context.Context, limit int) (*report.Board, error) {
	return readStored(ctx, s, func(tx *db.Tx) *report.Board {
		problems := s.readProblems(tx)
		return report.ReadBoard(tx, report.ReadStatus(tx, s.observers, problems, limit), problems)
	})
}

// Trends reads the figures by week and by day.
func (s *Service) Trends(ctx context.Context) (*report.Trends, error) {
	return readStored(ctx, s, report.ReadTrends)
}

// Mark is a cheap value that changes with nearly every write to the store, so that a cache can see that it is stale.
func (s *Service) Mark(ctx context.Context) (string, error) {
	return readStored(ctx, s, func(tx *db.Tx) string {
		const lastRun = `SELECT format('%d %s', key, finished_at) FROM run ORDER BY key DESC LIMIT 1`
		run, _ := db.First[string](tx.Query(lastRun))
		return fmt.Sprint(report.LastChange(tx), " ", run)
	})
}

// Machine reads a machine's facts and history. since is as for a unit.
func (s *Service) Machine(ctx context.Context, name, since string) (*report.MachineHistory, error) {
	return findStored(ctx, s, func(tx *db.Tx) (*report.MachineHistory, error) {
		return report.ReadMachineHistory(tx, name, since)
	})
}

// Waits returns, for each of some steps of a phase, the first of those that it waits for.
func (s *Service) Waits(
	ctx context.Context, phase report.Waits, ids []ledger.UnitID,
) (map[ledger.UnitID][]ledger.UnitID, error) {
	return readStored(ctx, s, func(tx *db.Tx) map[ledger.UnitID][]ledger.UnitID {
		waits := map[ledger.UnitID][]ledger.UnitID{}
		for _, id := range ids {
			waits[id] = phase.Of(tx, id)
		}
		return waits
	})
}

// UnitOptions name one unit.
type UnitOptions struct {
	ID     ledger.UnitID
	Since  string // where its history starts, such as 24h or a date; by default a week ago
	Ranges report.UnitRanges
}

// Unit reads a unit with its neighbours and its history.
func (s *Service) Unit(ctx context.Context, options UnitOptions) (*report.UnitHistory, error) {
	return findStored(ctx, s, func(tx *db.Tx) (*report.UnitHistory, error) {
		return report.ReadUnitHistory(tx, options.ID, options.Since, options.Ranges)
	})
}

// ApplicationOptions name one application.
type ApplicationOptions struct {
	Key   int64
	Since string // as for a unit
}

// Application reads an application with its history.
func (s *Service) Application(ctx context.Context, options ApplicationOptions) (*report.ApplicationHistory, error) {
	return findStored(ctx, s, func(tx *db.Tx) (*report.ApplicationHistory, error) {
		return report.ReadApplicationHistory(tx, options.Key, options.Since)
	})
}

// ChangesOptions say which changes to list.
type ChangesOptions struct {
	Filter report.ChangeFilter
	Ranges report.ChangeRanges
}

// Changes lists changes, newest first.
func (s *Service) Changes(ctx context.Context, options ChangesOptions) (report.ChangeList, error) {
	return findStored(ctx, s, func(tx *db.Tx) (report.ChangeList, error) {
		return report.ListChanges(tx, options.Filter, options.Ranges)
	})
}

// A PlanKey is the same for two plans only if they were asked for alike, and no condition moved between them.
type PlanKey string

// PlanKey returns the key under which to cache a plan. It costs far less than planning.
func (s *Service) PlanKey(ctx context.Context, request PlanRequest) (PlanKey, error) {
	selection, err := request.resolve()
	if err != nil {
		return "", err
	}
	return readStored(ctx, s, func(tx *db.Tx) PlanKey {
		// Whatever moves a condition is also a change.
		return PlanKey(fmt.Sprintf("%d %#v", report.LastChange(tx), selection))
	})
}

// readStored returns what read finds on one snapshot of the store as it is.
func readStored[T any](ctx context.Context, s *Service, read func(*db.Tx) T) (T, error) {
	if err := s.openStore(ctx); err != nil {
		var none T
		return none, err
	}
	return db.Get(ctx, s.store, read)
}

// findStored is readStored for a read that can refuse. A fault of the store outranks the refusal.
func findStored[T any](ctx context.Context, s *Service, find func(*db.Tx) (T, error)) (T, error) {
	return readStored(ctx, s, func(tx *db.Tx) T {
		found, err := find(tx)
		tx.Fail(err)
		return found
	})
}

// Suspects reads what changed just before a subject's newest problem.
func (s *Service) Suspects(ctx context.Context, subject string) ([]report.Suspect, error) {
	return readStored(ctx, s, func(tx *db.Tx) []report.Suspect { return report.ReadSuspects(tx, subject, nil) })
}

// ExpectsAdvisories reports whether a manifest or a command has asked for them.
func (s *Service) ExpectsAdvisories(ctx context.Context) (bool, error) {
	return readStored(ctx, s, ledger.ExpectsAdvisories)
}
