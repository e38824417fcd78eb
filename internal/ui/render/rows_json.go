package render

import (
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/state/state/db/reader"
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
		isTaken := func(key string) bool {
			namesAnother := key != name && slices.Contains(names, key)
			return namesAnother || slices.Contains(distinct, key)
		}
		key := name
		for n := 2; isTaken(key); n++ {
			key = fmt.Sprint(name, "_", n)
		}
		distinct = append(distinct, key)
	}
	return distinct
}

func (j *jsonRows) Columns(names []string) error {
	for _, name := range DistinctNames(names) {
		key := appendJSONString(nil, []byte(name))
		j.keys = append(j.keys, append(key, ':'))
	}
	return nil
}

func (j *jsonRows) Row(values []reader.Value) error {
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
		line = append(line, j.keys[i]...)
		line = appendJSONValue(line, v)
	}
	line = append(line, '}')
	if !j.asArray {
		line = append(line, '\n')
	}
	j.line = line
	j.begun = true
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

// appendJSONValue writes a blob, and text that isn't UTF-8, as {"base64": …}.
// A string would lose bytes or the type.
func appendJSONValue(line []byte, v reader.Value) []byte {
	switch {
	case v.Kind == reader.Null:
		return append(line, "null"...)
	case isNumber(v):
		return appendNumber(line, v)
	case v.Kind == reader.Text && utf8.Valid(v.Bytes):
		return appendJSONString(line, v.Bytes)
	}
	line = append(line, `{"base64":"`...)
	line = base64.StdEncoding.AppendEncode(line, v.Bytes)
	return append(line, `"}`...)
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
