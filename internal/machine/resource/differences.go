package resource

import (
	_ "embed"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/differences.sh
var compareShell string

var differencesShell = shell.Common + compareShell

// judgeDifferences reads what a script's compare has reported through differs.
func judgeDifferences(output string) Judgement {
	var d differences
	for line := range strings.Lines(output) {
		if message, isDifference := strings.CutPrefix(line, "differs\t"); isDifference {
			d.found = append(d.found, strings.TrimSpace(message))
		}
	}
	return d.verdict()
}
