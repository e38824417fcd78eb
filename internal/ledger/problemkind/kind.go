// Package problemkind names the kinds of problem, for the manifest that filters by them and for all that shows them.
package problemkind

// A Kind is what is wrong.
type Kind string

// The kinds that the view of problems has.
const (
	Manifest    Kind = "manifest"
	Unreachable Kind = "unreachable"
	Cluster     Kind = "cluster"
	Stale       Kind = "stale"
	Quiet       Kind = "quiet"
	Unknown     Kind = "unknown"
	Unreadable  Kind = "unreadable"
	Facts       Kind = "facts"
	FailedApply Kind = "failed-apply"
	Drift       Kind = "drift"
	Failing     Kind = "failing"
	OwedRun     Kind = "owed-run"
	Unhealthy   Kind = "unhealthy"
	FailedSync  Kind = "failed-sync"
	AppError    Kind = "app-error"
	Behind      Kind = "behind"
	OutOfSync   Kind = "out-of-sync"
	Notify      Kind = "notify"
)

// All has them in the order that they are shown: what can't be seen comes first.
var All = []Kind{
	Manifest, Unreachable, Cluster, Stale, Quiet, Unknown, Unreadable,
	Facts,
	FailedApply, Drift, Failing, OwedRun,
	Unhealthy, FailedSync, AppError, Behind, OutOfSync,
	Notify,
}
