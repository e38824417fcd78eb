package render

import (
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/state/state/db"
)

// jsonRows writes an object per row, in an array or one to a line.
type jsonRows struct {
	screen  Screen
	asArray bool
	keys    [][]byte
	line    []byte
	begun   bool
}

// DistinctNames numbers each repeat of a column's name, as id_2, since an object would lose it.
func DistinctNames(names []string) []string {
	distinct := make([]string, 0, len(names))
	for _, name := range names {
		key := name
		for n := 2; slices.Contains(distinct, key) || key != name && slices.Contains(names, key); n++ {
			key = fmt.Sprint(name, "_", n)
		}
		distinct = append(distinct, key)
	}
	return distinct
}

func (j *jsonRows) Columns(names []string) error {
	for _, name := range DistinctNames(names) {
		j.keys = append(j.keys, append(appendJSONString(nil, []byte(name)), ':'))
	}
	return nil
}

func (j *jsonRows) Row(values []db.Value) error {
	line := j.line[:0]
	if j.asArray && j.begun {
		line = append(line, ",\n"...)
	} else if j.asArray {
		line = append(line, '[')
	}
	line = append(line, '{')
	for i, v := range values {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendJSONValue(append(line, j.keys[i]...), v)
	}
	if line = append(line, '}'); !j.asArray {
		line = append(line, '\n')
	}
	j.line, j.begun = line, true
	_, err := j.screen.Write(line)
	return err
}

func (j *jsonRows) End() error {
	if j.asArray && j.begun {
		j.screen.Linef("]")
	} else if j.asArray {
		j.screen.Linef("[]")
	}
	return nil
}

// appendJSONValue writes a blob, and text that isn't UTF-8, as {"base64": …}: a string would lose bytes or the type.
func appendJSONValue(line []byte, v db.Value) []byte {
	switch {
	case v.Kind == db.Null:
		return append(line, "null"...)
	case isNumber(v):
		return appendNumber(line, v)
	case v.Kind == db.Text && utf8.Valid(v.Bytes):
		return appendJSONString(line, v.Bytes)
	}
	return append(base64.StdEncoding.AppendEncode(append(line, `{"base64":"`...), v.Bytes), `"}`...)
}

// appendJSONString also escapes the control characters that JSON allows and a terminal obeys.
func appendJSONString(line, text []byte) []byte {
	line = append(line, '"')
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			line = append(line, '\\', byte(r))
		case r >= ' ' && r <= '~':
			line = append(line, byte(r))
		case r == '\n':
			line = append(line, `\n`...)
		case isUnsafe(r):
			line = fmt.Appendf(line, `\u%04x`, r)
		default:
			line = utf8.AppendRune(line, r)
		}
	}
	return append(line, '"')
}
