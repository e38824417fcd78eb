package service

import (
	"context"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/notify"
)

// RecordOptions say what became of which units.
type RecordOptions struct {
	Outcome ledger.Reported
	Targets []string
	Reason  string
}

// A RecordResult has the ids of the units that were recorded.
type RecordResult struct {
	Outcome ledger.Reported `json:"outcome"`
	Units   []ledger.UnitID `json:"units"`
}

// Record stores an outcome that another tool brought about.
func (s *Service) Record(ctx context.Context, options RecordOptions) (RecordResult, error) {
	result := RecordResult{Outcome: options.Outcome, Units: []ledger.UnitID{}}
	if err := s.open(ctx, openOptions{durable: true}); err != nil {
		return result, err
	}
	defer s.notify(ctx, notify.InPassing)
	from := s.checkout(ctx)
	err := s.store.Write(ctx, func(tx *db.Tx) error {
		ids, err := ledger.StoreOutcome(tx, options.Outcome, options.Targets,
			from, s.config.Secrets.Mask(options.Reason))
		result.Units = append(result.Units, ids...)
		return err
	})
	return result, err
}

// checkout asks git about the manifest's folder.
func (s *Service) checkout(ctx context.Context) checkout.Checkout {
	if s.manifestPath == "" {
		return checkout.Checkout{}
	}
	return checkout.Of(ctx, filepath.Dir(s.manifestPath))
}
