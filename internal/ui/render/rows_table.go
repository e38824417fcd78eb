package render

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
)

// The columns are sized by the first rows, and the rest are streamed.
const (
	sizingRows     = 1000
	sizingBytes    = 4 << 20
	widestPadding  = 200
	narrowestShown = 6
	columnGap      = "  "
)

type cell struct {
	text         string
	number, null bool
	whole        bool // it, or for a header some cell of its column, means nothing once it is cut
}

type tableRows struct {
	screen    Screen
	header    []cell
	held      [][]cell
	heldBytes int
	widths    []int  // nil until they are fixed
	subjects  []int  // the columns that say what a row is about
	shown     []int  // the columns that fit
	streamed  []cell // reused for each row after the widths are fixed
}

func (t *tableRows) Columns(names []string) error {
	for _, name := range names {
		t.header = append(t.header, cell{text: Safe(name)})
	}
	t.subjects = subjectColumns(names)
	for _, i := range t.subjects {
		t.header[i].whole = true
	}
	return nil
}

// subjectColumns finds by their names the columns that say what a row is about: its name, and where that is.
func subjectColumns(names []string) (columns []int) {
	wanted := []string{"site", "cluster", "namespace", "machine"}
	for _, name := range []string{"subject", "id", "name", "app", "grouping", "key", "path", "mount"} {
		if !slices.Contains(names, name) {
			continue
		}
		if name == "subject" || name == "id" { // which have their machine or cluster in them
			wanted = []string{"site"}
		}
		wanted = append(wanted, name)
		break
	}
	for i, name := range names {
		if slices.Contains(wanted, name) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (t *tableRows) Row(values []reader.Value) error {
	row := t.streamed
	if row == nil {
		row = make([]cell, len(values))
	}
	for i, v := range values {
		row[i] = cell{text: Shown(v), number: isNumber(v), null: v.Kind == reader.Null}
		row[i].whole = row[i].number || isTime(row[i].text) || slices.Contains(t.subjects, i)
		t.heldBytes += len(row[i].text)
	}
	if t.widths != nil {
		return t.write(row, plain)
	}
	t.held = append(t.held, row)
	if len(t.held) >= sizingRows || t.heldBytes >= sizingBytes {
		return t.End()
	}
	return nil
}

// isTime knows the store's format.
func isTime(text string) bool {
	return len(text) == len("2006-01-02T15:04:05Z") && text[10] == 'T' && text[19] == 'Z' && text[4] == '-'
}

func (t *tableRows) End() error {
	if t.widths != nil || t.header == nil {
		return nil
	}
	t.size()
	t.streamed = make([]cell, len(t.header))
	rule := make([]cell, len(t.widths))
	for i, width := range t.widths {
		rule[i].text = strings.Repeat("-", width)
	}
	_ = t.write(t.header, bold)
	err := t.write(rule, faint)
	for _, row := range t.held {
		err = t.write(row, plain)
	}
	t.held = nil
	return err
}

func (t *tableRows) size() {
	t.widths = make([]int, len(t.header))
	for i := range t.header {
		width := max(1, widthOf(t.header[i].text))
		for _, row := range t.held {
			width = max(width, widthOf(row[i].text))
			t.header[i].number = t.header[i].number || row[i].number
			t.header[i].whole = t.header[i].whole || row[i].whole
		}
		t.widths[i] = min(width, max(widestPadding, t.screen.Width))
	}
	if t.screen.isTerminal() {
		t.narrow()
	}
	t.shown = t.columnsThatFit()
}

func (t *tableRows) totalWidth() int {
	total := len(columnGap) * (len(t.widths) - 1)
	for _, width := range t.widths {
		total += width
	}
	return total
}

// narrow takes from the widest column, again and again, until the table fits the terminal.
func (t *tableRows) narrow() {
	for range t.totalWidth() - t.screen.Width {
		widest, found := t.widestToNarrow()
		if !found {
			return
		}
		t.widths[widest]--
	}
}

// widestToNarrow passes over columns of numbers, times or subjects, and those that are as narrow as may be.
func (t *tableRows) widestToNarrow() (column int, found bool) {
	widest := narrowestShown
	for i, width := range t.widths {
		if !t.header[i].whole && width > widest {
			column = i
			widest = width
		}
	}
	return column, widest > narrowestShown
}

// columnsThatFit is all of them, but on a terminal that is too narrow even after narrow. Those that say what a row is
// about always show, or else the first does. The others get what room is left, from the left.
func (t *tableRows) columnsThatFit() (shown []int) {
	always := t.subjects
	if len(always) == 0 {
		always = []int{0}
	}
	room := t.screen.Width - 1 // for the mark
	for _, i := range always {
		room -= t.widths[i] + len(columnGap)
	}
	allFit := !t.screen.isTerminal() || t.totalWidth() <= t.screen.Width
	for i, width := range t.widths {
		isAlways := slices.Contains(always, i)
		if !isAlways {
			room -= width + len(columnGap)
		}
		if allFit || isAlways || room >= 0 {
			shown = append(shown, i)
		}
	}
	return shown
}

// write leaves out the columns that don't fit, with a mark.
func (t *tableRows) write(row []cell, lineColor color) error {
	var line strings.Builder
	line.Grow(t.totalWidth())
	for n, i := range t.shown {
		isLast := n == len(row)-1
		line.WriteString(t.fit(row[i], t.widths[i], isLast))
		if !isLast {
			line.WriteString(columnGap)
		}
	}
	if len(t.shown) < len(row) {
		line.WriteString("…")
	}
	_, err := t.screen.Write([]byte(t.screen.paint(lineColor, line.String()) + "\n"))
	return err
}

// fit gives a cell its column's width.
func (t *tableRows) fit(c cell, width int, isLast bool) string {
	if c.number {
		return alignRight(c.text, width) // a cut number would be another number
	}
	text := c.text
	if t.screen.isTerminal() && !c.whole {
		text = cut(text, width)
	}
	if !isLast {
		text = pad(text, width)
	}
	if c.null {
		text = t.screen.paint(faint, text)
	}
	return text
}
