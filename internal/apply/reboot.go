package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers"
	"github.com/state/state/observers/facts"
	"github.com/state/state/observers/host"
	"github.com/state/state/observers/poll"
)

const (
	defaultRebootTimeout = 10 * time.Minute
	rebootCommandTimeout = time.Minute
	bootPoll             = time.Second
)

// reboot takes the job that asks for it. The journal's lock ends with the boot, and the step's end takes it again.
func (t *execution) reboot(ctx context.Context, command job) error {
	u := t.now
	sudo := u.Spec.UsesSudo(t.lane.host.Sudo)
	boot, err := resource.ReadBoot(ctx, t.lane.host, sudo)
	formerBoot, triggers, _ := strings.Cut(u.Boot, "/")
	switch {
	case t.lane.host.Kind == transport.Local || err == nil && boot.IsOurs():
		return t.refuse(ctx, "state runs on this machine, or shares its kernel: reboot it by hand")
	case err != nil:
		t.endUnseen(t.oneLine("could not read its boot id: " + err.Error()))
		return t.storeContact(ctx)
	case u.SeenDone && formerBoot != "" && formerBoot != boot.ID && triggers == u.Wanted.Triggers:
		t.changedAt = time.Now()
		t.lane.wasPatched = true
		return t.conclude(ctx, t.action(), ledger.Ending{OK: true, Detail: "an earlier apply has rebooted it"})
	}
	t.boot = boot.ID + "/" + u.Wanted.Triggers
	return t.perform(ctx, u.Spec, func() ledger.Ending { return t.restart(ctx, command.Job, sudo, boot) })
}

func (t *execution) restart(ctx context.Context, command transport.Job, sudo bool, old resource.Boot) ledger.Ending {
	const firstSignal = 129
	began := time.Now()
	timeout := cmp.Or(t.now.Timeout, defaultRebootTimeout)
	command.Timeout = min(timeout, rebootCommandTimeout)
	command.Step = t.stepName()
	result := t.lane.host.Change(ctx, sudo, command)
	wasRefused := result.Failure == nil && result.Code != 0 && result.Code < firstSignal
	if wasRefused || result.Failure != nil && result.Failure.Cause == transport.NotStarted {
		output := resource.Captured(result.Output, t.options.Secrets)
		return ledger.Ending{Detail: failureInWords(result, output), Output: output}
	}
	t.lane.hasRebooted = true
	isNew := func(boot resource.Boot) bool { return boot.ID != old.ID }
	err := awaitBoot(ctx, t.lane.host, sudo, began.Add(timeout), isNew)
	t.changedAt = time.Now()
	switch {
	case ctx.Err() != nil:
		return ledger.Ending{Detail: "interrupted while it was rebooting"}
	case err != nil:
		return ledger.Ending{Detail: fmt.Sprintf("not back after %v: %v", timeout, err)}
	}
	return ledger.Ending{OK: true, Detail: fmt.Sprintf("back after %v", time.Since(began).Round(time.Second))}
}

// awaitBoot logs in again and again, until the host has finished a boot that will do. Its error is the last reason.
func awaitBoot(
	ctx context.Context, connection *transport.Host, sudo bool, deadline time.Time, willDo func(resource.Boot) bool,
) error {
	for {
		connection.Reconnect()
		boot, err := resource.ReadBoot(ctx, connection, sudo)
		switch {
		case err != nil:
		case !willDo(boot):
			err = errors.New("it has the same boot id")
		case !boot.IsFinished():
			err = fmt.Errorf("its boot is not finished, but %s", boot.Stage)
		default:
			return nil
		}
		if !pauseBefore(ctx, deadline) {
			return err
		}
	}
}

// pauseBefore reports whether there is time for another try.
func pauseBefore(ctx context.Context, deadline time.Time) bool {
	if !time.Now().Before(deadline) {
		return false
	}
	select {
	case <-ctx.Done():
	case <-time.After(min(bootPoll, time.Until(deadline))):
	}
	return ctx.Err() == nil
}

// observePatched replaces what was seen of some machines before or during their upgrade or reboot. From then on, what
// is wrong there is a problem again.
func (r *runner) observePatched(ctx context.Context, batch []*lane) error {
	var patched, rebooted []string
	hadMaintenance := false
	for _, l := range batch {
		if l.wasPatched {
			patched = append(patched, l.name)
		}
		if l.hasRebooted || l.wasPatched && len(l.arounds) > 0 {
			rebooted = append(rebooted, l.name)
		}
		hadMaintenance = hadMaintenance || l.wasPatched || len(l.arounds) > 0
	}
	if !hadMaintenance || ctx.Err() != nil {
		return nil //nolint:nilerr // the steps report the interruption
	}
	r.connections.close()
	var looks []observers.Observer
	if patched != nil {
		looks = append(looks, facts.Observer{Again: true, Machines: patched, Also: []string{"facts", "packages"}})
	}
	if rebooted != nil {
		looks = append(looks, host.Observer{Machines: rebooted, Subject: r.subject()})
	}
	request := r.poller.request
	request.HasManifest = true
	if _, err := poll.Now(ctx, r.store, request, looks...); err != nil && ctx.Err() == nil {
		return err
	}
	return r.store.Write(ctx, func(tx *db.Tx) error {
		ledger.EndMaintenance(tx)
		return nil
	})
}
