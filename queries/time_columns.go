package queries

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/queries/internal/sqltext"
)

// The store's times are text, so a comparison with a time in any other form silently gives wrong rows.

var errWrongTime = errors.New("this compares a time of the store, which is text such as 2026-03-04T11:00:00Z, " +
	"with a time in another form, and would give wrong rows: " +
	"write strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 hour') for datetime('now', '-1 hour'), " +
	"give a time its T and Z, or put unixepoch() around both sides")

// storedForm also matches how such a time begins, which compares rightly.
var storedForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d+)?)?)?Z?)?)?)?)?$`)
})

var timeColumns = sync.OnceValue(func() map[string]bool {
	endings := []string{"_at", "_seen", "since", "until", "not_before", "not_after", "last_ok", "_contact", "_attempt"}
	names := map[string]bool{}
	for _, view := range Views() {
		for _, column := range view.Columns {
			endsSo := func(ending string) bool { return strings.HasSuffix(column.Name, ending) }
			names[column.Name] = slices.ContainsFunc(endings, endsSo)
		}
	}
	return names
})

// A timeForm is what the text of an operand shows it to be.
type timeForm int

const (
	otherForm   timeForm = iota
	columnForm           // a view's column of times
	unknownName          // any other column
	storedText           // text that has the T
	spacedText           // SQLite's own form
	notATime             // a number, or text such as 1h
)

// A statement is SQL that has been split.
type statement struct {
	sqltext.Tokens
	aliases map[string]bool
}

func newStatement(sql string) statement {
	s := statement{Tokens: sqltext.Split(sql), aliases: map[string]bool{}}
	for i, token := range s.Tokens {
		if token.Is("as") && s.At(i-1).Is(")") {
			s.aliases[s.At(i+1).Text] = true
		}
	}
	return s
}

func (s statement) formOf(operand sqltext.Tokens) timeForm {
	head := operand.At(0)
	text, isLiteral := head.Literal()
	switch {
	case head.Is("datetime", "current_timestamp"):
		return spacedText
	case head.Is("strftime"):
		return formOfFormat(operand.At(2).Text)
	case head.Is("unixepoch", "julianday"), head.IsNumber(), isLiteral && !storedForm().MatchString(text):
		return notATime
	case isLiteral && strings.Contains(text, "T"):
		return storedText
	case len(operand) > 1 || !head.IsName():
		return otherForm
	case timeColumns()[head.Text] && !s.aliases[head.Text]:
		return columnForm
	}
	return unknownName
}

func formOfFormat(format string) timeForm {
	switch {
	case strings.Contains(format, "%dT"), strings.Contains(format, "%FT"):
		return storedText
	case strings.Contains(format, " %"):
		return spacedText
	case strings.Contains(format, "%s"):
		return notATime
	}
	return otherForm
}

// checkTimes refuses a comparison that can't be right. It reads a parameter as a time if it is compared with one.
func (q Query) checkTimes(values map[string]reader.Value, now time.Time) error {
	if q.IsShipped() || !strings.ContainsAny(q.SQL, "<>=") && !strings.Contains(strings.ToLower(q.SQL), "between") {
		return nil
	}
	s := newStatement(q.SQL)
	comparisons := s.Comparisons()
	namesSpacedText := s.hasSpacedTextBeside(comparisons)
	for _, c := range comparisons {
		left := s.formOf(c.Left)
		if clashes(left, s.formOf(c.Right), namesSpacedText) {
			return errWrongTime
		}
		if name, isParameter := c.Right.At(0).Parameter(); isParameter && left == columnForm {
			if err := readAsTime(values, name, now); err != nil {
				return fmt.Errorf("parameter %s is compared with a time: %w", name, err)
			}
		}
	}
	return nil
}

func clashes(left, right timeForm, namesSpacedText bool) bool {
	if right == unknownName && namesSpacedText {
		right = spacedText
	}
	return left == columnForm && (right == spacedText || right == notATime) ||
		left == spacedText && (right == storedText || right == unknownName)
}

// hasSpacedTextBeside reports whether a time in SQLite's form is made outside the comparisons, and so may have a name.
func (s statement) hasSpacedTextBeside(comparisons []sqltext.Comparison) bool {
	isCompared := map[int]bool{}
	for _, c := range comparisons {
		isCompared[c.Left.At(0).Start] = true
	}
	for i, token := range s.Tokens {
		isCall := token.Is("datetime", "current_timestamp", "strftime")
		if isCall && !isCompared[token.Start] && s.formOf(s.Tokens[i:]) == spacedText {
			return true
		}
	}
	return false
}

func readAsTime(values map[string]reader.Value, name string, now time.Time) error {
	value, isGiven := values[name]
	text := string(value.Bytes)
	switch {
	case !isGiven, value.Kind == reader.Null, value.Kind == reader.Text && storedForm().MatchString(text):
		return nil
	case value.Kind != reader.Text:
		return errors.New("a number is none: give 24h, 2026-01-05 or 2026-01-05T10:00:00Z")
	}
	at, err := ParseTime(text, now)
	values[name] = timeValue(at)
	return err
}
