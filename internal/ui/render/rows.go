package render

import (
	"bytes"
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/state/state/db/reader"
)

// Rows writes a query's result as it comes. End finishes the format, also of an empty result.
type Rows interface {
	reader.Sink
	End() error
}

var rowFormats = map[string]func(Screen) Rows{
	"table":    func(s Screen) Rows { return &tableRows{screen: s} },
	"line":     func(s Screen) Rows { return &lineRows{screen: s} },
	"json":     func(s Screen) Rows { return &jsonRows{screen: s, asArray: true} },
	"jsonl":    func(s Screen) Rows { return &jsonRows{screen: s} },
	"csv":      func(s Screen) Rows { return &csvRows{screen: s} },
	"markdown": func(s Screen) Rows { return &markdownRows{screen: s} },
	"raw":      func(s Screen) Rows { return &rawRows{screen: s} },
}

// RowFormats lists the names that NewRows takes.
func RowFormats() []string { return slices.Sorted(maps.Keys(rowFormats)) }

// NewRows returns the writer of one of RowFormats.
func NewRows(format string, s Screen) Rows { return rowFormats[format](s) }

// appendNumber writes a real with a point or an exponent, so that it isn't read back as an integer.
func appendNumber(line []byte, v reader.Value) []byte {
	switch {
	case v.Kind == reader.Integer:
		return strconv.AppendInt(line, v.Int, 10)
	case math.IsInf(v.Float, 1):
		return append(line, "9e999"...)
	case math.IsInf(v.Float, -1):
		return append(line, "-9e999"...)
	}
	return appendReal(line, v.Float)
}

func appendReal(line []byte, number float64) []byte {
	style := byte('f')
	size := math.Abs(number)
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		style = 'g'
	}
	start := len(line)
	line = strconv.AppendFloat(line, number, style, -1, 64)
	if !bytes.ContainsAny(line[start:], ".e") {
		line = append(line, ".0"...)
	}
	return line
}

func appendBlob(line, blob []byte) []byte {
	line = append(line, "x'"...)
	line = hex.AppendEncode(line, blob)
	return append(line, '\'')
}

// Shown is a value as people read it, on one line.
func Shown(v reader.Value) string {
	switch v.Kind {
	case reader.Null:
		return "NULL"
	case reader.Text:
		return Safe(string(v.Bytes))
	case reader.Blob:
		return string(appendBlob(nil, v.Bytes))
	case reader.Integer, reader.Real:
	}
	return string(appendNumber(nil, v))
}

func isNumber(v reader.Value) bool { return v.Kind == reader.Integer || v.Kind == reader.Real }
