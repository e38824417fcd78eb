package load

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
)

// refuseWarnings makes one error of a load's warnings, and of all that would load as unsupported.
func refuseWarnings(m *manifest.Manifest, warnings []string) error {
	reasons := warnings
	for _, machine := range m.Machines {
		if reason := machine.Endpoint.Reason; reason != "" {
			reasons = append(reasons, "machine "+machine.Name+" is unsupported: "+reason)
		}
	}
	seen := map[string]bool{}
	for _, unit := range m.Instances {
		if unit.Spec == nil || unit.Spec.Unsupported == "" || unit.Spec.AwaitsFacts() {
			continue
		}
		path := ledger.UnitID(unit.ID).Path()
		if reason := path + " is unsupported: " + unit.Spec.Unsupported; !seen[reason] {
			seen[reason] = true
			reasons = append(reasons, reason)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("--strict refuses the manifest:\n%s", strings.Join(reasons, "\n"))
}
