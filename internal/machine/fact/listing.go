package fact

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/resource"
)

// What a host prints is untrusted. A listing past one of these limits is unknown.
const (
	maxListing = 8 << 20
	maxRows    = 50_000
	maxGaps    = 200
	maxField   = 4 << 10
)

// A Listing is what one observation saw of one kind on one machine.
type Listing struct {
	Kind    *Kind
	Rows    []Row
	Gaps    []Gap
	Failure string // why nothing was seen

	// Absent says why the host has nothing of this kind. It is trusted only if the host never had any.
	Absent string

	Unchanged bool   // the host sent only that it is as before
	Digest    string // to offer at the next observation; empty if that must list it again
}

// A Gap is a part of a kind that an observation could not see.
type Gap struct {
	Prefix string `json:"prefix,omitempty"` // of the keys of the rows that may be missing
	Column string `json:"column,omitempty"` // or else the column that may be

	// OfThisRow says that an old value of the column is void once anything else in its row has changed.
	OfThisRow bool `json:"-"`

	Why string `json:"why,omitempty"` // empty where no one could do better, so that the listing still counts as whole
}

// neverListed is the prefix of a gap for rows that no look can list. No key has it, so it keeps no row that has gone.
const neverListed = "\t"

// Hides reports whether a row may be there although it wasn't listed.
func (g Gap) Hides(row Row) bool { return g.Column == "" && strings.HasPrefix(row.Key, g.Prefix) }

// Complete gives a row the columns that this observation could not see, as an earlier one saw them.
func (l *Listing) Complete(row, old Row) Row {
	for _, gap := range l.Gaps {
		if gap.Column == "" || row.Columns.Has(gap.Column) || !old.Columns.Has(gap.Column) {
			continue
		}
		completed := row.Columns.with(gap.Column, old.Columns)
		if !gap.OfThisRow || completed == old.Columns {
			row.Columns = completed
		}
	}
	return row
}

// Shortfall says what was denied or failed, and is empty for a whole listing.
func (l *Listing) Shortfall() string {
	const maxNamed = 3
	var causes []string
	for _, gap := range l.Gaps {
		if gap.Why != "" && !slices.Contains(causes, gap.Why) {
			causes = append(causes, gap.Why)
		}
		if len(causes) > maxNamed {
			causes[maxNamed] = "and more"
			break
		}
	}
	return resource.OneLine(strings.Join(causes, "; "))
}

func (l *Listing) fail(format string, args ...any) {
	l.Failure = cmp.Or(l.Failure, fmt.Sprintf(format, args...))
}

func (l *Listing) add(row Row) { l.Rows = append(l.Rows, row) }

func (l *Listing) missRows(prefix, format string, args ...any) {
	l.Gaps = append(l.Gaps, Gap{Prefix: bounded(prefix), Why: resource.OneLine(fmt.Sprintf(format, args...))})
}

// lines are what a script printed. Each starts with a tag, and has tabs between its fields.
type lines struct {
	listing *Listing
	byTag   map[string][]string
}

func readLines(listing *Listing, text string) lines {
	all := lines{listing: listing, byTag: map[string][]string{}}
	for line := range strings.SplitSeq(asText(text), "\n") {
		tag, rest, _ := strings.Cut(line, "\t")
		all.byTag[tag] = append(all.byTag[tag], rest)
	}
	return all
}

func asText(bytes string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(bytes, "\uFFFD"), "\x00", "\uFFFD")
}

// each yields the fields of the lines with a tag, of which the last takes the rest of its line. A line with too few
// fails the listing, since it may have been cut.
func (all lines) each(tag string, count int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for _, line := range all.byTag[tag] {
			fields := strings.SplitN(line, "\t", count)
			if len(fields) < count {
				all.listing.fail("the listing has a line that is cut short")
				return
			}
			if !yield(fields) {
				return
			}
		}
	}
}

// first is the text of the first line with a tag, or nothing.
func (all lines) first(tag string) string {
	if found := all.byTag[tag]; len(found) > 0 {
		return found[0]
	}
	return ""
}

func (all lines) has(tag string) bool { return len(all.byTag[tag]) > 0 }

// bounded cuts text that a host's user may have chosen.
func bounded(text string) string {
	if len(text) <= maxField {
		return text
	}
	return strings.ToValidUTF8(text[:maxField], "") + "…"
}

// enforceLimits also drops a row that is listed twice.
func (l *Listing) enforceLimits() {
	const maxRow = 16 * maxField
	if len(l.Rows) > maxRows {
		l.fail("the listing passes the limit of 50,000 rows")
	}
	l.Gaps = slices.Compact(l.Gaps)
	if len(l.Gaps) > maxGaps {
		l.Gaps = []Gap{{Why: l.Shortfall()}} // which hides every row
	}
	type identity struct {
		name    string
		columns Columns
	}
	listed := make(map[identity]bool, len(l.Rows))
	l.Rows = slices.DeleteFunc(l.Rows, func(row Row) bool {
		if len(row.Key)+len(row.Name)+len(row.Columns)+len(row.Moving) > maxRow {
			l.fail("a row of the listing passes the limit of 64 KiB")
		}
		id := identity{row.Name, row.Columns}
		isRepeat := listed[id]
		listed[id] = true
		return isRepeat
	})
}
