package render

import (
	"bytes"

	"github.com/state/state/db"
)

// csvRows is not encoding/csv, which can't tell NULL from empty text, nor a number from text that looks like one.
type csvRows struct {
	screen Screen
	line   []byte
}

func (c *csvRows) Columns(names []string) error {
	header := make([]db.Value, len(names))
	for i, name := range names {
		header[i] = db.Value{Kind: db.Text, Bytes: []byte(name)}
	}
	return c.Row(header)
}

func (c *csvRows) Row(values []db.Value) error {
	line := c.line[:0]
	for i := range values {
		if i > 0 {
			line = append(line, ',')
		}
		switch v := &values[i]; {
		case v.Kind == db.Text && c.screen.Width > 0:
			line = appendCSVText(line, []byte(SafeLines(string(v.Bytes))))
		case v.Kind == db.Text:
			line = appendCSVText(line, v.Bytes)
		case v.Kind == db.Blob:
			line = appendBlob(line, v.Bytes)
		case v.Kind != db.Null:
			line = appendNumber(line, *v)
		}
	}
	if len(line) == 0 { // readers skip a blank line
		line = append(line, `""`...)
	}
	c.line = line
	_, err := c.screen.Write(append(line, '\n'))
	return err
}

func (c *csvRows) End() error { return nil }

// appendCSVText puts an apostrophe before what a spreadsheet would run as a formula.
func appendCSVText(line, text []byte) []byte {
	quoted, numeric := len(text) == 0, true
	for _, b := range text {
		// Where a spreadsheet splits at ; or a tab, a formula could follow one.
		quoted = quoted || b == '"' || b == ',' || b == ';' || b < ' '
		numeric = numeric && (b >= '0' && b <= '9' || b == '.' || b == 'e')
	}
	quoted = quoted || numeric && text[0] != 'e'
	if quoted {
		line = append(line, '"')
	}
	if isFormula(text) {
		line = append(line, '\'')
	}
	if !quoted {
		return append(line, text...)
	}
	for part := range bytes.SplitSeq(text, []byte{'"'}) {
		line = append(append(line, part...), '"', '"')
	}
	return line[:len(line)-1]
}

func isFormula(text []byte) bool {
	for _, b := range text {
		if b != ' ' {
			return b == '=' || b == '+' || b == '-' || b == '@' || b == '\t' || b == '\r' || b == '\n'
		}
	}
	return false
}
