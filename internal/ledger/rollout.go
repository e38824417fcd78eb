package ledger

// An Obstacle keeps an app from running a revision well. The view internal_rollouts says when each holds.
type Obstacle string

// Those of the live revision's sync, and those of the app's status. The zero value is none.
const (
	Unfinished Obstacle = "unfinished"
	Unproven   Obstacle = "unproven"

	Deleting   Obstacle = "deleting"
	Unhealthy  Obstacle = "unhealthy"
	Unassessed Obstacle = "unassessed"
	OutOfSync  Obstacle = "out of sync"
)
