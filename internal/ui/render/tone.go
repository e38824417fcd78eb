package render

import (
	"cmp"
	"strings"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/resource"
)

// A Tone is a colour on a page, by its class in the style sheet. It always comes with a sign and a word.
type Tone struct{ Class, Sign string }

var (
	toneGood    = Tone{"good", "✓"}
	toneBad     = Tone{"bad", "✕"}
	toneAmiss   = Tone{"warn", "!"}
	toneMoving  = Tone{"warn", "~"}
	toneUnknown = Tone{"unknown", "?"}
	toneGone    = Tone{"unknown", "†"}
	toneHeld    = Tone{"plain", "‖"}
	toneNotYet  = Tone{"plain", "○"}
	tonePlain   = Tone{"plain", "•"}
)

var conditionTones = map[ledger.Condition]Tone{
	ledger.Undeployed: toneNotYet,
	ledger.Applying:   toneNotYet,
	ledger.Current:    toneGood,
	ledger.Drifted:    toneAmiss,
	ledger.Failed:     toneBad,
	ledger.Changed:    toneMoving,
	ledger.Ghost:      toneGone,
}

var verdictTones = map[resource.Verdict]Tone{
	resource.Pass:    toneGood,
	resource.Fail:    toneBad,
	resource.Unknown: toneUnknown,
}

var actionTones = map[ledger.Action]Tone{
	ledger.Create:  toneGood,
	ledger.Update:  toneMoving,
	ledger.Destroy: toneBad,
	ledger.Forget:  toneGone,
	ledger.Check:   tonePlain,
	ledger.Wait:    tonePlain,
	ledger.Before:  toneMoving,
	ledger.After:   toneMoving,
}

var stepTones = map[apply.Outcome]Tone{
	apply.Done:    toneGood,
	apply.Skipped: tonePlain,
	apply.Failed:  toneBad,
	apply.Blocked: tonePlain,
}

var runTones = map[ledger.Outcome]Tone{
	ledger.OutcomeOK:      toneGood,
	ledger.OutcomeAbsent:  toneGood,
	ledger.OutcomeUnknown: toneUnknown,
	ledger.OutcomeFailed:  toneBad,
}

var problemTones = map[problemkind.Kind]Tone{
	problemkind.Store:       toneBad,
	problemkind.Manifest:    toneBad,
	problemkind.Stuck:       toneAmiss,
	problemkind.Unreachable: toneBad,
	problemkind.Cluster:     toneBad,
	problemkind.Stale:       toneUnknown,
	problemkind.Quiet:       toneAmiss,
	problemkind.Unknown:     toneUnknown,
	problemkind.Unreadable:  toneUnknown,
	problemkind.Advisories:  toneUnknown,
	problemkind.Facts:       toneUnknown,
	problemkind.FailedApply: toneBad,
	problemkind.Drift:       toneAmiss,
	problemkind.Failing:     toneBad,
	problemkind.OwedRun:     toneMoving,
	problemkind.Unhealthy:   toneBad,
	problemkind.FailedSync:  toneBad,
	problemkind.AppError:    toneBad,
	problemkind.Behind:      toneAmiss,
	problemkind.OutOfSync:   toneAmiss,
	problemkind.Notify:      toneBad,
}

// otherTones are for the states of machines, observers and applications. The capitals are CD's own.
var otherTones = map[string]Tone{
	"deployed":     toneGood,
	"rollback":     toneAmiss,
	"Healthy":      toneGood,
	"Synced":       toneGood,
	"Succeeded":    toneGood,
	"Degraded":     toneBad,
	"Failed":       toneBad,
	"Error":        toneBad,
	"sync Failed":  toneBad,
	"sync Error":   toneBad,
	NeverPassed:    toneAmiss,
	"OutOfSync":    toneAmiss,
	"Missing":      toneAmiss,
	"Progressing":  toneMoving,
	"Running":      toneMoving,
	"sync Running": toneMoving,
	"missed":       toneUnknown,
	"not observed": toneUnknown,
	"gone":         toneGone,
	"right":        toneGood,
	"exposed":      toneBad,
	"wrong":        toneBad,
	"pending":      toneMoving,
	"held":         toneHeld,
	"unseen":       toneUnknown,
	"reachable":    toneGood,
	"partial":      toneUnknown,
	"syncing":      toneMoving,
	"retrying":     toneBad,
	"deleting":     toneGone,
}

// ToneOf takes a state of any vocabulary. Of several words, as in "current, unknown", a last one that is unknown
// decides, and otherwise the first.
func ToneOf(state string) Tone {
	if strings.HasSuffix(strings.ToLower(state), "unknown") {
		return toneUnknown
	}
	word, _, _ := strings.Cut(state, ",")
	return cmp.Or(
		conditionTones[ledger.Condition(word)],
		verdictTones[resource.Verdict(word)],
		actionTones[ledger.Action(word)],
		stepTones[apply.Outcome(word)],
		runTones[ledger.Outcome(word)],
		problemTones[problemkind.Kind(word)],
		otherTones[word],
		tonePlain,
	)
}
