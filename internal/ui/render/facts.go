package render

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/report"
	"github.com/state/state/observers/facts"
)

// Outlines writes a line for each machine.
func (s Screen) Outlines(outlines []report.Outline) {
	for _, machine := range outlines {
		var kernel, packages string
		if machine.Kernel != "" {
			kernel = "kernel " + machine.Kernel
		}
		if machine.Packages > 0 {
			packages = Count(machine.Packages, "package")
		}
		if machine.Updates > 0 {
			packages += fmt.Sprintf(", %d with an update", machine.Updates)
		}
		s.Linef("%s: %s", Safe(machine.Machine), Safe(join("; ", machine.OS, kernel, packages)))
	}
}

// Facts writes what couldn't be seen, and then the counts. A machine's kinds with one cause share a line.
func (s Screen) Facts(r *facts.Report) {
	const maxNamed = 3
	var causes []facts.Coverage
	kinds := map[facts.Coverage][]string{}
	wasDenied := false
	for _, unseen := range r.Unseen {
		cause := unseen
		cause.Kind = ""
		if kinds[cause] == nil {
			causes = append(causes, cause)
		}
		kinds[cause] = append(kinds[cause], unseen.Kind)
		wasDenied = wasDenied || strings.HasPrefix(cause.Detail, "permission")
	}
	for _, cause := range causes {
		named := strings.Join(kinds[cause], ", ")
		if len(kinds[cause]) > maxNamed {
			named = Count(len(kinds[cause]), "kind")
		}
		s.Linef("%s  %s", s.word(cause.Outcome, 7), Safe(named+" of "+cause.Machine+"  "+cause.Detail))
	}
	var hint string
	if wasDenied {
		hint = "sudo sees more"
	}
	s.Linef("facts of %s: %s", Count(r.Machines, "machine"), join("; ", r.Summary().Detail, hint))
}
