package render

import (
	"cmp"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// A color is the parameters of a terminal's escape sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "1;31"
	green  color = "32"
	yellow color = "33"
	purple color = "35"
	cyan   color = "36"
)

var conditionColors = map[ledger.Condition]color{
	ledger.Undeployed: cyan,
	ledger.Applying:   cyan,
	ledger.Current:    green,
	ledger.Drifted:    yellow,
	ledger.Failed:     red,
	ledger.Changed:    yellow,
	ledger.Ghost:      purple,
}

var verdictColors = map[resource.Verdict]color{
	resource.Pass:    green,
	resource.Fail:    red,
	resource.Unknown: purple,
}

var actionColors = map[ledger.Action]color{
	ledger.Create:  green,
	ledger.Update:  yellow,
	ledger.Destroy: red,
	ledger.Forget:  purple,
	ledger.Check:   cyan,
	ledger.Wait:    cyan,
	ledger.Before:  yellow,
	ledger.After:   yellow,
}

var stepColors = map[apply.Outcome]color{
	apply.Done:    green,
	apply.Skipped: faint,
	apply.Failed:  red,
	apply.Blocked: yellow,
}

var runColors = map[ledger.Outcome]color{
	ledger.OutcomeOK:      green,
	ledger.OutcomeAbsent:  plain,
	ledger.OutcomeUnknown: purple,
	ledger.OutcomeFailed:  red,
}

// otherColors are for the states of machines, applications and the doctor's findings.
var otherColors = map[string]color{
	"problem":     red,
	"unreachable": red,
	"unseen":      purple,
	NeverPassed:   yellow,
	"landed":      green,
	"not landed":  yellow,
}

// colorOf takes a word of any vocabulary, since one list may mix them.
func colorOf(word string) color {
	return cmp.Or(
		conditionColors[ledger.Condition(word)],
		verdictColors[resource.Verdict(word)],
		stepColors[apply.Outcome(word)],
		runColors[ledger.Outcome(word)],
		otherColors[word],
	)
}

func (s Screen) paint(c color, text string) string {
	if !s.Color || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// word pads a state's name, and gives it its colour.
func (s Screen) word(word string, width int) string {
	return s.paint(colorOf(word), pad(Safe(word), width))
}

func (s Screen) condition(condition ledger.Condition) string {
	return s.paint(conditionColors[condition], string(condition))
}
