// Package problemkind names the kinds of problem, for the manifest that filters by them and for all that shows them.
package problemkind

// A Kind is what is wrong.
type Kind string

// The kinds that the view of problems has.
const (
	Store       Kind = "store" // never a row of the view, since it is that nothing can be stored
	Manifest    Kind = "manifest"
	Unreachable Kind = "unreachable"
	Cluster     Kind = "cluster"
	Stale       Kind = "stale"
	Quiet       Kind = "quiet"
	Unknown     Kind = "unknown"
	Unreadable  Kind = "unreadable"
	Facts       Kind = "facts"
	Advisories  Kind = "advisories"
	FailedApply Kind = "failed-apply"
	Drift       Kind = "drift"
	Failing     Kind = "failing"
	OwedRun     Kind = "owed-run"
	Unhealthy   Kind = "unhealthy"
	Stuck       Kind = "stuck"
	FailedSync  Kind = "failed-sync"
	AppError    Kind = "app-error"
	Behind      Kind = "behind"
	OutOfSync   Kind = "out-of-sync"
	Notify      Kind = "notify"
)

// All has them in the order that they are shown: what can't be seen comes first.
var All = []Kind{
	Store, Manifest, Unreachable, Cluster, Stale, Quiet, Unknown, Unreadable,
	Facts, Advisories,
	FailedApply, Drift, Failing, OwedRun,
	Unhealthy, Stuck, FailedSync, AppError, Behind, OutOfSync,
	Notify,
}

// HasGrace reports whether a kind is what any rollout goes through, and so a problem only after a while.
func (k Kind) HasGrace() bool { return k == Stuck || k == Behind || k == OutOfSync }
