package gate

import (
	"maps"
	"slices"

	"github.com/state/state/internal/ledger"
)

// These rules are also for the pages that read the store without a user's query.

// ChangeKinds are the kinds of the view changes, in order of name.
func ChangeKinds() []string { return slices.Sorted(maps.Keys(changeKinds)) }

// CoverageOfChange is what must be in sight for all changes of a kind to be seen.
func CoverageOfChange(kind string) []ledger.CoverageKind { return changeKinds[kind] }

// DeployGapsSQL selects the stretches between :since and :until of whose deploys the store lacks some.
func DeployGapsSQL() string { return readSQL("deploy_gaps.sql") }
