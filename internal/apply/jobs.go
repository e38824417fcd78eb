package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers/host"
)

// A job is one script of a step.
type job struct {
	transport.Job
	spec    resource.Spec    // says whether it runs under sudo
	removes []resource.Thing // what an edit has dropped; nil for the unit's own script
}

// withDrops puts the removal of what an edit drops around the unit's own job, which may be missing. The new comes
// before the old goes, so that a failure leaves the old in place.
func (t *execution) withDrops(own ...job) ([]job, error) {
	var before, after []job
	for _, removal := range t.drop.Removals {
		removal.Secrets = t.options.Secrets
		removal.Surveyed = true
		script, err := removal.Spec.DestroyJob(removal.Removal)
		if err != nil {
			return nil, err
		}
		dropping := job{Job: script, spec: removal.Spec, removes: removal.Things}
		if removal.Spec.MakesWay(removal.Wanted) {
			before = append(before, dropping)
		} else {
			after = append(after, dropping)
		}
	}
	return slices.Concat(before, own, after), nil
}

// runJobs stops at the first that fails. The ending is OK if none did.
func (t *execution) runJobs(ctx context.Context, jobs []job) ledger.Ending {
	return t.endingOf(ctx, jobs, func(j job) transport.Result { return t.runJob(ctx, j) })
}

func (t *execution) endingOf(ctx context.Context, jobs []job, resultOf func(job) transport.Result) ledger.Ending {
	ending := ledger.Ending{OK: true, NeverRan: true}
	var remarks []string
	for _, j := range jobs {
		result := resultOf(j)
		notes := resource.ReadNotes(result.Notes)
		output := host.StepOutput(ctx, t.store, t.lane.host, t.now, result.Output, t.options.Secrets)
		remarks = slices.Concat(remarks, notes.Remarks, j.spec.ConflictsInWords(notes))
		t.lane.changedSSHD = t.lane.changedSSHD || j.spec.MayChangeSSHD()
		ending.Output = cmp.Or(output, ending.Output)
		if j.removes == nil {
			wasFollowed := result.Failure == nil || result.Failure.Cause == transport.NotStarted
			ending.Notes = notes
			ending.NeverRan = wasFollowed && !notes.Started
		}
		if ending.Detail = failureInWords(result, output); ending.Detail != "" {
			ending.OK = false
			break
		}
		ending.Removed = append(ending.Removed, j.removes...)
		remarks = append(remarks, j.spec.RemovalsInWords(j.removes, notes)...)
	}
	ending.Notes.Remarks = remarks
	return ending
}

func (t *execution) runJob(ctx context.Context, j job) transport.Result {
	j.Timeout = t.timeout()
	j.Step = t.stepName()
	result := t.lane.host.Change(ctx, j.spec.UsesSudo(t.lane.host.Sudo), j.Job)
	t.changedAt = time.Now()
	return result
}

func (t *execution) timeout() time.Duration { return cmp.Or(t.now.Timeout, defaultTimeout) }

// failureInWords is empty for a job that succeeded.
func failureInWords(result transport.Result, output string) string {
	switch failure := result.Failure; {
	case failure == nil && result.Code == 0:
		return ""
	case failure == nil:
		return resource.ExitInWords(result.Code, output)
	case failure.Cause == transport.Interrupted || failure.Cause == transport.Lost:
		return failure.Error() + "; the command may still be running on the host"
	default:
		return failure.Error()
	}
}
