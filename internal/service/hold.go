package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/queries"
)

// maxHold keeps a slip from making a hold that never ends.
const maxHold = 366 * 24 * time.Hour

// HoldOptions say what to hold, for how long and why.
type HoldOptions struct {
	Subjects []string
	For      string // such as 4h or 2d
	Reason   string
}

// A HoldResult has the holds that were set or lifted, and for new ones what they hold.
type HoldResult struct {
	Holds []ledger.Hold        `json:"holds"`
	Held  []ledger.HeldSubject `json:"held,omitempty"`
}

// Hold keeps some subjects out of applies and alerts for a while. If one matches nothing, none is held.
func (s *Service) Hold(ctx context.Context, options HoldOptions) (result HoldResult, err error) {
	length, isLength := queries.ParseDuration(options.For)
	if !isLength || length < time.Second || length > maxHold {
		return result, refusal.Invalid.Errorf("--for takes a time from 1s to 1y, such as 4h or 2d, not %q", options.For)
	}
	reason := resource.OneLine(s.config.Secrets.Mask(strings.TrimSpace(options.Reason)))
	if reason == "" {
		return result, EmptyValue("--reason")
	}
	err = s.changeHolds(ctx, func(tx *db.Tx) (errs error) {
		for _, subject := range options.Subjects {
			hold, held, err := ledger.SetHold(tx, strings.TrimSpace(subject), reason, length)
			result.Holds = append(result.Holds, hold)
			result.Held = append(result.Held, held...)
			errs = errors.Join(errs, err)
		}
		return errs
	})
	return result, err
}

// Unhold lifts the holds on some subjects, and notifies the receivers of what is still wrong there.
func (s *Service) Unhold(ctx context.Context, subjects []string) (result HoldResult, err error) {
	err = s.changeHolds(ctx, func(tx *db.Tx) (err error) {
		result.Holds, err = ledger.LiftHolds(tx, subjects)
		return err
	})
	return result, err
}

// changeHolds goes by the last good manifest if the one on disk is broken, which must not stand in an incident's way.
func (s *Service) changeHolds(ctx context.Context, change func(*db.Tx) error) error {
	err := s.open(ctx, openOptions{manifestOptional: true, durable: true})
	if _, isBroken := errors.AsType[manifest.Problems](err); err != nil && (!isBroken || s.store == nil) {
		return err
	}
	if err := s.store.Write(ctx, change); err != nil {
		return err
	}
	s.notify(ctx, notify.InPassing)
	return nil
}
