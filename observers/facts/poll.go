package facts

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/fact"
)

// A pollOutcome says how much of one kind was seen.
type pollOutcome string

const (
	ok      pollOutcome = "ok"
	partial pollOutcome = "partial"
	unknown pollOutcome = "unknown"
)

// A poll is the last attempt to gather one kind from one machine: a row of fact_poll.
type poll struct {
	Machine, Kind string
	Outcome       pollOutcome
	Detail        string
	Declared      bool

	Since, TriedAt, SeenAt, WholeAt string

	Gaps, NeverSeen []fact.Gap
	Asked           []string
	Digest          string
}

const pollsSQL = `
	SELECT m.name AS machine, l.kind, l.outcome, l.detail, l.declared, l.since, l.tried_at, l.seen_at, l.whole_at,
	       l.gaps, l.never_seen, l.asked, l.digest
	FROM fact_machine m CROSS JOIN fact_poll l ON l.machine = m.key`

func readPolls(tx *db.Tx, machine string) map[string]poll {
	byKind := map[string]poll{}
	for p := range db.Rows[poll](tx.Query(pollsSQL+` WHERE m.name = ?`, machine)) {
		byKind[p.Kind] = p
	}
	return byKind
}

// after returns the poll as updated by a new listing.
func (p poll) after(listing *fact.Listing, asked []string, now string) poll {
	next := p
	next.Kind = listing.Kind.Name
	next.TriedAt = now
	switch {
	case listing.Failure != "":
		next.Outcome = unknown
		next.Detail = listing.Failure
		next.Digest = ""
	case listing.Unchanged:
		next.Asked = asked
		next.SeenAt = now
	default:
		next.applyListing(listing)
		next.Asked = asked
		next.SeenAt = now
	}
	if next.Outcome == ok {
		next.WholeAt = now
	}
	if next.Outcome != p.Outcome {
		next.Since = now
	}
	return next
}

func (p *poll) applyListing(listing *fact.Listing) {
	p.Outcome = ok
	p.Detail = listing.Absent
	if shortfall := listing.Shortfall(); shortfall != "" {
		p.Outcome = partial
		p.Detail = shortfall
	}
	if p.SeenAt == "" {
		p.NeverSeen = []fact.Gap{{}} // which hides every row
	}
	p.NeverSeen = overlap(p.NeverSeen, listing.Gaps)
	p.Gaps = listing.Gaps
	p.Digest = listing.Digest
}

// overlap is the gaps for the rows that both lists hide.
func overlap(these, those []fact.Gap) (both []fact.Gap) {
	for _, this := range these {
		for _, that := range those {
			longer := fact.Gap{Prefix: max(this.Prefix, that.Prefix)}
			isShared := that.Column == "" && strings.HasPrefix(longer.Prefix, min(this.Prefix, that.Prefix))
			if isShared && !slices.Contains(both, longer) {
				both = append(both, longer)
			}
		}
	}
	return both
}

func hides(gaps []fact.Gap, row fact.Row) bool {
	return slices.ContainsFunc(gaps, func(gap fact.Gap) bool { return gap.Hides(row) })
}

func (p poll) write(tx *db.Tx, machine int64, maxAge time.Duration) {
	tx.Exec(`INSERT OR IGNORE INTO fact_poll (machine, kind) VALUES (?, ?)`, machine, p.Kind)
	tx.Exec(`
		UPDATE fact_poll
		SET outcome = ?3, detail = ?4, since = ?5, tried_at = ?6, seen_at = ?7, first_at = coalesce(first_at, ?7),
		    whole_at = ?8, gaps = ?9, never_seen = ?10, asked = ?11, digest = ?12, expected = 1,
		    max_age = coalesce(?13, max_age)
		WHERE machine = ?1 AND kind = ?2`,
		machine, p.Kind, p.Outcome, db.Null(p.Detail), p.Since, p.TriedAt, db.Null(p.SeenAt),
		db.Null(p.WholeAt), listOrNull(p.Gaps), listOrNull(p.NeverSeen), listOrNull(p.Asked), db.Null(p.Digest),
		db.Null(int64(maxAge.Seconds())))
}

func listOrNull[T any](list []T) *string {
	if len(list) == 0 {
		return nil
	}
	text, _ := json.Marshal(list)
	return new(string(text))
}
