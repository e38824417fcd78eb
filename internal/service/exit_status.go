package service

// A ExitStatus is what a result comes to, for a script that goes by nothing else. The zero value is all clear.
type ExitStatus struct {
	Failed bool // something that was tried went wrong
	Unseen bool // something that it needed could not be observed
	Found  bool // there is something to do: a step, a failing check, a commit that hasn't landed

	// Partial says that some of the looking was denied, or skipped since another run was at it.
	Partial bool
}
