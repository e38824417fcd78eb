package apply

import (
	"context"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers/host"
)

const (
	// An sshd that was just reloaded doesn't listen for a moment.
	reloadTimeout = 5 * time.Second
	reloadPoll    = 250 * time.Millisecond
)

// A loginChange is a step that may have locked us out, with what it takes to undo it.
type loginChange struct {
	unit       *ledger.Unit
	files      resource.LoginFiles
	needReload bool // a running sshd goes on with its old config until then
}

// runGuarded is runJobs, followed by a fresh login if the jobs have to do with sshd or with our keys. If that fails,
// the files are put back through the sessions that are still open.
func (t *execution) runGuarded(ctx context.Context, spec resource.Spec, jobs []job) ledger.Ending {
	if t.lane.host.Kind != transport.SSH {
		return t.runJobs(ctx, jobs)
	}
	reloads := t.action() != ledger.Destroy && len(t.lane.loginChanges) > 0 && spec.MayReloadSSHD(t.now.Owes > 0)
	changes, err := t.prepareUndo(ctx, jobs, reloads)
	if err != nil {
		detail := "nothing was run, since a lock-out could not be undone: " + err.Error()
		return ledger.Ending{NeverRan: true, Detail: detail}
	}
	ending := t.runJobs(ctx, jobs)
	paysOldReload := t.now.Owes > 0 && spec.MayReloadSSHD(false)
	if len(changes) == 0 && !paysOldReload {
		return ending
	}
	ctx = context.WithoutCancel(ctx) // to stop now could leave the host closed
	failure := t.logInAfresh(ctx)
	if failure == nil {
		if !reloads {
			pending := slices.DeleteFunc(changes, func(change loginChange) bool { return !change.needReload })
			t.lane.loginChanges = append(t.lane.loginChanges, pending...)
		}
		return ending
	}
	ending.OK = false
	if len(changes) == 0 {
		ending.Detail = "a fresh login failed, and this apply has changed no config to put back: " + failure.Error()
		return ending
	}
	ending.Removed = nil
	ending.Notes.Remarks = nil
	ending.Notes.Stamp = ""
	ending.Notes.After = ending.Notes.Before
	if !reloads {
		jobs = nil
	}
	ending.Detail = "a fresh login failed, " + t.undo(ctx, changes, jobs) + ": " + failure.Error()
	if reloads {
		t.lane.loginChanges = nil
		t.recheckUndone(ctx, changes)
	}
	return ending
}

// prepareUndo saves what the jobs may change. What a reload brings into effect was saved by earlier steps.
func (t *execution) prepareUndo(ctx context.Context, jobs []job, reloads bool) ([]loginChange, error) {
	var changes []loginChange
	if reloads {
		changes = slices.Clone(t.lane.loginChanges)
	}
	for _, j := range jobs {
		files, err := j.spec.SaveLoginFiles(ctx, t.lane.host)
		if err != nil {
			return nil, err
		}
		if !files.IsEmpty() {
			changes = append(changes, loginChange{unit: t.now, files: files, needReload: j.spec.MayConfigureSSHD()})
		}
	}
	for _, change := range changes {
		if failure := t.lane.host.Connect(ctx, change.files.Sudo); failure != nil {
			return nil, failure
		}
	}
	return changes, nil
}

func (t *execution) logInAfresh(ctx context.Context) *transport.Failure {
	endpoint := t.lane.host.Endpoint
	endpoint.Options = slices.Concat(endpoint.Options, []string{"-S", "none"}) // a shared connection proves nothing
	for deadline := time.Now().Add(reloadTimeout); ; time.Sleep(reloadPoll) {
		fresh := transport.NewHost(endpoint)
		failure := fresh.Connect(ctx, false)
		fresh.Close()
		if failure == nil || failure.Cause != transport.Unreachable || time.Now().After(deadline) {
			return failure
		}
	}
}

// undo puts the files back, the latest first, runs the reload again if there was one, and says how that went.
func (t *execution) undo(ctx context.Context, changes []loginChange, reload []job) string {
	var trouble string
	for _, change := range slices.Backward(changes) {
		restore := job{Job: change.files.RestoreJob(), spec: resource.Spec{Sudo: &change.files.Sudo}}
		result := t.runJob(ctx, restore)
		if detail := failureInWords(result, result.Output); detail != "" {
			trouble = detail
		}
	}
	done := "so the old file was put back"
	if reload != nil {
		done = "so sshd's old config was put back and this step run again"
		t.runJobs(ctx, reload)
	}
	switch {
	case trouble != "":
		return "and the old file could not be put back (" + trouble + ")"
	case t.logInAfresh(ctx) != nil:
		return done + ", yet logins still fail"
	}
	return done
}

// recheckUndone replaces the pass of each unit whose file was put back after its step had ended well.
func (t *execution) recheckUndone(ctx context.Context, changes []loginChange) {
	var units []*ledger.Unit
	for _, change := range changes {
		if change.unit.Condition != ledger.Ghost && !slices.Contains(units, change.unit) {
			units = append(units, change.unit)
		}
	}
	judgements := host.Check(ctx, t.store, t.lane.host, units, t.options.Secrets)
	err := t.store.Write(ctx, func(tx *db.Tx) error {
		for i, u := range units {
			units[i], _ = ledger.Reread(tx, u)
		}
		ledger.StoreVerdicts(tx, t.run, units, judgements)
		return nil
	})
	if err != nil {
		t.warning = "what was put back still counts as passing, until it is observed: " + err.Error()
	}
}
