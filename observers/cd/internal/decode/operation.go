package decode

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/observers/cd/internal/redact"
)

func (o *object) operation(times *timeReader, settings *settingsReader) *Operation {
	state := o.Status.Operation
	if state == nil || state.StartedAt == "" {
		return nil
	}
	request := &state.Request.Sync
	op := &Operation{
		StartedAt: times.read("startedAt", state.StartedAt),
		Phase:     state.Phase,
		Message:   redact.Message(state.Message, o.secrets),
		Revision:  cmp.Or(state.Result.joined(), request.joined()),
		Settings:  settings.read(state.Result.objectSources, request.objectSources),
		DryRun:    request.DryRun,
		Partial:   len(request.Resources) > 0,
		Retries:   state.Retries,
		By:        state.Request.InitiatedBy,
		Cancelled: state.wasCancelled(),
		Images:    state.images(),
		Reach:     o.reachOfSync(),
	}
	if state.isLocal() {
		op.Revision = ""
	}
	// Only the phase says whether it has ended: one that waits to retry has a finishedAt too.
	if state.hasEnded() {
		op.FinishedAt = times.read("finishedAt", state.FinishedAt)
	}
	resource, cause := state.cause()
	op.FailedResource = resource
	op.Cause = redact.Message(cause, o.secrets)
	return op
}

// isLocal reports whether its manifests came from someone's disk, and so from no revision.
func (s *objectOperation) isLocal() bool {
	return s != nil && !s.Request.Sync.DryRun && bytes.ContainsRune(s.Request.Sync.Manifests, '"')
}

// wasCancelled is false for a sync that the controller's own timeout ended.
func (s *objectOperation) wasCancelled() bool {
	wasEnded := s.Phase == Terminating || strings.HasPrefix(s.Message, "Operation terminat")
	return wasEnded && !strings.Contains(s.Message, "timeout")
}

// cause is empty while nothing has gone wrong, and also at the start of a retry, which wipes the last error.
func (s *objectOperation) cause() (resource, message string) {
	for _, result := range s.Result.Resources {
		hasFailed := result.Status == "SyncFailed" || result.HookPhase == Failed || result.HookPhase == Error
		if hasFailed && result.Message != "" {
			return result.Kind + "/" + result.Name, result.Message
		}
	}
	waitsToRetry := s.Phase == Running && s.FinishedAt != ""
	if s.Phase == Failed || s.Phase == Error || waitsToRetry {
		message, _, _ = strings.Cut(s.Message, "Retrying attempt #")
	}
	return "", strings.TrimRight(message, ". ")
}

// images are those of the manifests that it applied, as a sorted JSON array. Without any, it is empty.
func (s *objectOperation) images() string {
	var images []string
	for _, result := range s.Result.Resources {
		if !strings.HasPrefix(result.Status, "Prune") {
			images = append(images, result.Images...)
		}
	}
	if len(images) == 0 {
		return ""
	}
	slices.Sort(images)
	return jsonText(slices.Compact(images))
}

// reachOfSync reports how far the sync got with the app's own resources. Hooks don't count.
func (o *object) reachOfSync() Reach {
	var reach Reach
	applied := map[resourceName]bool{}
	for _, result := range o.Status.Operation.Result.Resources {
		switch {
		case result.SyncPhase == "PostSync":
			reach.AppliedAll = true
		case result.HookType != "", result.Status != Synced && result.Status != "Pruned":
		default:
			applied[result.resourceName] = true
			reach.AppliedSome = true
			reach.ChangedSome = reach.ChangedSome || !strings.HasSuffix(result.Message, "unchanged")
		}
	}
	reach.LeftSome = slices.ContainsFunc(o.Status.Resources, func(r objectResource) bool {
		return r.differs() && !r.RequiresPruning && !applied[r.resourceName]
	})
	return reach
}

func (r objectResource) differs() bool { return !r.Hook && r.Status != Synced }

// hasEnded also holds where there is no sync.
func (s *objectOperation) hasEnded() bool {
	return s == nil || s.Phase != Running && s.Phase != Terminating
}
