package ledger

// A Condition is how a unit stands against its record. The state table derives it.
type Condition string

// The conditions.
const (
	Undeployed Condition = "undeployed"
	Current    Condition = "current"
	Drifted    Condition = "drifted"
	Failed     Condition = "failed"
	Changed    Condition = "changed"
	Ghost      Condition = "ghost"

	// Applying is how Failed is shown while the unit's step is still running.
	Applying Condition = "applying"
)

// An Origin is where a record came from.
type Origin string

// The origins.
const (
	Observed Origin = "observed"
	Applied  Origin = "applied"
	Recorded Origin = "recorded"
)

// An Action is what a step of a plan does.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Destroy Action = "destroy"
	Forget  Action = "forget"
	Check   Action = "check"
	Wait    Action = "wait"
	// Before and After are an around's. Only an after that is owed is ever in a plan.
	Before Action = "before"
	After  Action = "after"
)

// A Reported is an outcome that another tool brought about.
type Reported string

// What another tool can report.
const (
	ReportedDeployed  Reported = "deployed"
	ReportedFailed    Reported = "failed"
	ReportedDestroyed Reported = "destroyed"
)
