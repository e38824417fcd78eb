package render

import (
	"bytes"

	"github.com/state/state/db/reader"
)

// csvRows is not encoding/csv, which writes NULL like empty text, and a number like text that looks like one.
type csvRows struct {
	screen Screen
	line   []byte
}

func (c *csvRows) Columns(names []string) error {
	header := make([]reader.Value, len(names))
	for i, name := range names {
		header[i] = reader.Value{Kind: reader.Text, Bytes: []byte(name)}
	}
	return c.Row(header)
}

func (c *csvRows) Row(values []reader.Value) error {
	line := c.line[:0]
	for i := range values {
		if i > 0 {
			line = append(line, ',')
		}
		value := &values[i]
		switch value.Kind {
		case reader.Null:
		case reader.Text:
			line = appendCSVText(line, c.textOf(value))
		case reader.Blob:
			line = appendBlob(line, value.Bytes)
		case reader.Integer, reader.Real:
			line = appendNumber(line, *value)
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

// textOf is the exact bytes, but on a terminal.
func (c *csvRows) textOf(value *reader.Value) []byte {
	if c.screen.isTerminal() {
		return []byte(SafeLines(string(value.Bytes)))
	}
	return value.Bytes
}

// appendCSVText puts an apostrophe before what a spreadsheet would run as a formula.
func appendCSVText(line, text []byte) []byte {
	quoted := needsQuotes(text)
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
		line = append(line, part...)
		line = append(line, '"', '"')
	}
	return line[:len(line)-1] // of the last pair, one stays to close the text
}

// needsQuotes is also true of text that would be read back as NULL or as a number.
func needsQuotes(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	looksNumeric := text[0] != 'e'
	for _, b := range text {
		// Where a spreadsheet splits at ; or a tab, a formula could follow one.
		if b == '"' || b == ',' || b == ';' || b < ' ' {
			return true
		}
		looksNumeric = looksNumeric && (b >= '0' && b <= '9' || b == '.' || b == 'e')
	}
	return looksNumeric
}

func isFormula(text []byte) bool {
	for _, b := range text {
		if b != ' ' {
			return b == '=' || b == '+' || b == '-' || b == '@' || b == '\t' || b == '\r' || b == '\n'
		}
	}
	return false
}
