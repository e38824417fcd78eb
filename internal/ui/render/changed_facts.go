package render

import (
	"fmt"

	"github.com/state/state/planner"
)

// changedFactsInWords names the first few facts that are behind a step.
func changedFactsInWords(step planner.Step) string {
	const maxNamed = 3
	var clauses []string
	for i, change := range step.ChangedFacts {
		if i == maxNamed {
			clauses = append(clauses, "and others did too")
			break
		}
		name := change.Fact
		if change.Machine != step.ID.Machine() {
			name += " of " + change.Machine
		}
		clauses = append(clauses, fmt.Sprintf("the fact %s went from %.60q to %.60q", name, change.Old, change.New))
	}
	return join(", ", clauses...)
}
