package load

import (
	"fmt"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
)

// A QueryValidator says what is wrong with an assertion's choice of a saved query, and with its params.
type QueryValidator func(assertion *resource.Query, manifestPath string) error

// checkQueries refuses assertions whose saved query isn't there, or doesn't take their params.
func checkQueries(m *manifest.Manifest, path string, validate QueryValidator) error {
	var problems manifest.Problems
	tried := map[*manifest.Spec]bool{}
	for _, unit := range m.Instances {
		if validate == nil || unit.Spec == nil || unit.Spec.Query() == nil || tried[unit.Spec] {
			continue
		}
		tried[unit.Spec] = true
		if err := validate(unit.Spec.Query(), path); err != nil {
			problems = append(problems, unit.At.Problem(fmt.Sprintf("%s can't be checked: %v", unit.ID, err)))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return problems
}
