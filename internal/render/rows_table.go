package render

import (
	"strings"

	"github.com/state/state/db"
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
}

type tableRows struct {
	screen    Screen
	header    []cell
	held      [][]cell
	heldBytes int
	widths    []int // nil until they are fixed
}

func (t *tableRows) Columns(names []string) error {
	for _, name := range names {
		t.header = append(t.header, cell{text: Safe(name)})
	}
	return nil
}

func (t *tableRows) Row(values []db.Value) error {
	row := make([]cell, len(values))
	for i, v := range values {
		row[i] = cell{Shown(v), isNumber(v), v.Kind == db.Null}
		t.heldBytes += len(row[i].text)
	}
	if t.widths != nil {
		return t.write(row, "")
	}
	if t.held = append(t.held, row); len(t.held) >= sizingRows || t.heldBytes >= sizingBytes {
		return t.End()
	}
	return nil
}

func (t *tableRows) End() error {
	if t.widths != nil || t.header == nil {
		return nil
	}
	t.size()
	rule := make([]cell, len(t.widths))
	for i, width := range t.widths {
		rule[i].text = strings.Repeat("-", width)
	}
	_ = t.write(t.header, bold)
	err := t.write(rule, faint)
	for _, row := range t.held {
		err = t.write(row, "")
	}
	t.held = nil
	return err
}

// size narrows the widest column, again and again, until the table fits a terminal.
func (t *tableRows) size() {
	t.widths = make([]int, len(t.header))
	total := len(columnGap) * (len(t.widths) - 1)
	for i := range t.widths {
		t.widths[i] = max(1, widthOf(t.header[i].text))
		for _, row := range t.held {
			t.widths[i] = max(t.widths[i], widthOf(row[i].text))
			t.header[i].number = t.header[i].number || row[i].number
		}
		t.widths[i] = min(t.widths[i], max(widestPadding, t.screen.Width))
		total += t.widths[i]
	}
	for ; t.screen.Width > 0 && total > t.screen.Width; total-- {
		widest := -1
		for i, width := range t.widths {
			if !t.header[i].number && width > narrowestShown && (widest < 0 || width > t.widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		t.widths[widest]--
	}
}

func (t *tableRows) write(row []cell, color string) error {
	var line strings.Builder
	used := 0
	for i, c := range row {
		text, last := c.text, i == len(row)-1
		if t.screen.Width > 0 {
			// Columns that still don't fit are left out, with a mark.
			if used += t.widths[i]; !last {
				used += len(columnGap)
			}
			if i > 0 && (used > t.screen.Width || used == t.screen.Width && !last) {
				line.WriteString("…")
				break
			}
			if !c.number { // a cut number would be another number
				text = cut(text, t.widths[i])
			}
		}
		if c.number {
			text = strings.Repeat(" ", max(0, t.widths[i]-widthOf(text))) + text
		} else if !last {
			text = pad(text, t.widths[i])
		}
		if c.null {
			text = t.screen.paint(faint, text)
		}
		if line.WriteString(text); !last {
			line.WriteString(columnGap)
		}
	}
	_, err := t.screen.Write([]byte(t.screen.paint(color, line.String()) + "\n"))
	return err
}
