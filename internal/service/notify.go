package service

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/refusal"
)

// NotifyOptions say what to send.
type NotifyOptions struct {
	Test bool // a sample, in place of what is due
}

// A NotifyResult has a delivery for each receiver.
type NotifyResult struct {
	Deliveries []notify.Delivery `json:"deliveries"`
}

// ExitStatus is failed if a receiver didn't take its message.
func (r NotifyResult) ExitStatus() ExitStatus {
	return ExitStatus{Failed: slices.ContainsFunc(r.Deliveries,
		func(d notify.Delivery) bool { return d.Failure != nil })}
}

// Notify sends receivers what is due, without observing.
func (s *Service) Notify(ctx context.Context, options NotifyOptions) (result NotifyResult, err error) {
	if err := s.open(ctx, openOptions{observes: true}); err != nil {
		return result, err
	}
	if options.Test {
		result.Deliveries, err = s.sender().SendSample(ctx)
	} else {
		result.Deliveries, err = s.deliver(ctx, notify.AfterRun)
	}
	unmatched, _ := db.Get(ctx, s.store, notify.Unmatched) // a fault of the store has shown by now
	for _, name := range unmatched {
		s.warn(name + ": no known app has its cluster, project and selector")
	}
	if err == nil && len(result.Deliveries) == 0 {
		err = refusal.Invalid.Errorf("the manifest has no receivers: list them under notify")
	}
	return result, err
}

func (s *Service) sender() *notify.Sender {
	return &notify.Sender{Store: s.store, Secrets: s.secrets}
}

func (s *Service) deliver(ctx context.Context, occasion notify.Occasion) ([]notify.Delivery, error) {
	if _, err := notify.Track(ctx, s.store, occasion); err != nil {
		return nil, err
	}
	return s.sender().Deliver(ctx)
}

// openForRun opens the project for a use case that may begin or end problems.
func (s *Service) openForRun(ctx context.Context, options openOptions) error {
	err := s.openDespiteOldFacts(ctx, options)
	if s.store != nil {
		_, _ = notify.Track(ctx, s.store, notify.BeforeRun) // an error will come again after the run
	}
	return err
}

// notify is also for a run that failed to open: a manifest that can't be loaded is a problem too. A copy of a store
// notifies no one, since the store itself does.
func (s *Service) notify(ctx context.Context, occasion notify.Occasion) {
	if s.store == nil || s.scratchDir != "" || s.refuseRoot() != nil {
		return
	}
	if warnings := notify.Warnings(s.deliver(ctx, occasion)); ctx.Err() == nil {
		s.warn(warnings...)
	}
}
