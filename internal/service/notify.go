package service

import (
	"context"
	"slices"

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
	if err := s.openProject(ctx); err != nil {
		return result, err
	}
	if options.Test {
		result.Deliveries, err = notify.SendSample(ctx, s.store, s.config.Secrets)
	} else {
		result.Deliveries, err = s.deliver(ctx)
	}
	if err == nil && len(result.Deliveries) == 0 {
		err = refusal.Invalid.Errorf("the manifest has no receivers: list them under notify")
	}
	return result, err
}

func (s *Service) deliver(ctx context.Context) ([]notify.Delivery, error) {
	if err := notify.Track(ctx, s.store); err != nil {
		return nil, err
	}
	return notify.Deliver(ctx, s.store, s.config.Secrets)
}

// openForRun opens the project for a use case that may begin or end problems.
func (s *Service) openForRun(ctx context.Context, options openOptions) error {
	err := s.openDespiteOldFacts(ctx, options)
	if s.store != nil {
		_ = notify.TrackBeforeRun(ctx, s.store) // an error will come again in notifyAfterRun
	}
	return err
}

// notifyAfterRun is also for a run that failed to open: a manifest that can't be loaded is a problem too.
func (s *Service) notifyAfterRun(ctx context.Context) {
	if s.store != nil {
		s.warn(s.notifyReceivers(ctx)...)
	}
}

// notifyReceivers returns warnings. A receiver that is down is no failure of the command.
func (s *Service) notifyReceivers(ctx context.Context) (warnings []string) {
	deliveries, err := s.deliver(ctx)
	if err != nil && ctx.Err() == nil {
		warnings = append(warnings, "receivers could not be notified: "+err.Error())
	}
	for _, d := range deliveries {
		if d.Failure != nil && ctx.Err() == nil {
			warnings = append(warnings, d.Receiver+" wasn't notified, and will be next time: "+*d.Failure)
		}
	}
	return warnings
}
