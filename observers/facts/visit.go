package facts

import (
	"fmt"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/observers/advisories"
)

// A visit stores what one session with a machine brought.
type visit struct {
	run         int64
	machine     string
	settings    fact.Settings
	maxAge      time.Duration
	unreachable bool

	key     int64 // of fact_machine
	polls   []poll
	changes int
}

func (v *visit) store(tx *db.Tx, listings []*fact.Listing) {
	v.key = ledger.FactMachine(tx, v.machine)
	stored := readPolls(tx, v.machine)
	var firstSeen []string
	mayAffectMatches := false
	for _, listing := range listings {
		last := stored[listing.Kind.Name]
		if listing.Unchanged && last.Digest != listing.Digest { // a load has voided it meanwhile
			continue
		}
		next := v.storeListing(tx, listing, last)
		mayAffectMatches = mayAffectMatches || !listing.Unchanged && (next.Kind == "facts" || next.Kind == "packages")
		if last.SeenAt == "" && next.SeenAt != "" {
			firstSeen = append(firstSeen, fmt.Sprint(len(listing.Rows), " ", next.Kind))
		}
	}
	if mayAffectMatches {
		advisories.MatchMachine(tx, v.key)
	}
	if len(firstSeen) > 0 {
		kinds := strings.Join(firstSeen, ", ")
		v.log(tx, ledger.Change{Kind: "fact", Subject: v.machine, New: "first seen", Detail: kinds})
	}
}

func (v *visit) storeListing(tx *db.Tx, listing *fact.Listing, last poll) poll {
	now := max(tx.Now, last.TriedAt) // spans stay in order when the clock steps back
	asked := listing.Kind.Asked(v.settings)
	if listing.Failure == "" && !listing.Unchanged {
		c := comparison{visit: v, tx: tx, listing: listing, last: last, asked: asked, now: ledger.Seconds(now)}
		c.store()
	}
	next := last.after(listing, asked, now)
	next.write(tx, v.key, v.maxAge)
	v.polls = append(v.polls, next)
	v.logOutcome(tx, last, next)
	return next
}

// logOutcome logs a kind that can no longer be seen, or can be again. An unreachable machine is logged elsewhere, once.
func (v *visit) logOutcome(tx *db.Tx, last, next poll) {
	change := ledger.Change{Kind: "problem", Subject: v.machine + "/" + next.Kind, NotBefore: last.TriedAt}
	wasLogged := tx.Query(`SELECT 1 FROM logged_problem WHERE kind = 'facts' AND subject = ?`, change.Subject).Exists()
	hasWorsened := next.Outcome == unknown || next.Outcome == partial && last.WholeAt != ""
	switch {
	case hasWorsened && !wasLogged && !v.unreachable:
		change.New = "facts"
		change.Detail = next.Detail
		tx.Exec(`INSERT INTO logged_problem (kind, subject, machine) VALUES ('facts', ?, ?)`, change.Subject, v.machine)
	case wasLogged && !hasWorsened:
		change.Old = "facts"
		tx.Exec(`DELETE FROM logged_problem WHERE kind = 'facts' AND subject = ?`, change.Subject)
	default:
		return
	}
	v.log(tx, change)
}

func (v *visit) log(tx *db.Tx, change ledger.Change) {
	change.Machine = v.machine
	change.Run = v.run
	ledger.Log(tx, change)
}
