package render

import (
	"fmt"

	"github.com/state/state/db/reader"
)

// lineRows writes each value on a line of its own, with a blank line between rows.
type lineRows struct {
	screen Screen
	labels []string
	begun  bool
}

func (l *lineRows) Columns(names []string) error {
	width := 0
	for _, name := range names {
		width = max(width, widthOf(Safe(name)))
	}
	for _, name := range names {
		label := alignRight(Safe(name), width)
		l.labels = append(l.labels, l.screen.paint(bold, label))
	}
	return nil
}

func (l *lineRows) Row(values []reader.Value) (err error) {
	if l.begun {
		l.screen.Linef("")
	}
	l.begun = true
	for i, v := range values {
		_, err = fmt.Fprintf(l.screen, "%s = %s\n", l.labels[i], Shown(v))
	}
	return err
}

func (l *lineRows) End() error { return nil }
