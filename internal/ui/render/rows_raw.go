package render

import "github.com/state/state/db/reader"

// rawRows writes each value's exact bytes, with tabs between them and no header. NULL is nothing.
type rawRows struct {
	screen Screen
	line   []byte
}

func (r *rawRows) Columns([]string) error { return nil }

func (r *rawRows) Row(values []reader.Value) error {
	line := r.line[:0]
	for i, v := range values {
		if i > 0 {
			line = append(line, '\t')
		}
		if isNumber(v) {
			line = appendNumber(line, v)
		} else {
			line = append(line, v.Bytes...)
		}
	}
	r.line = line
	_, err := r.screen.Write(append(line, '\n'))
	return err
}

func (r *rawRows) End() error { return nil }
