package reader

import (
	"strconv"

	sqlite3 "modernc.org/sqlite/lib"
)

// A Kind is one of SQLite's storage classes.
type Kind int32

// The storage classes.
const (
	Integer Kind = sqlite3.SQLITE_INTEGER
	Real    Kind = sqlite3.SQLITE_FLOAT
	Text    Kind = sqlite3.SQLITE_TEXT
	Blob    Kind = sqlite3.SQLITE_BLOB
	Null    Kind = sqlite3.SQLITE_NULL
)

// A Value is one cell of a result, or a parameter.
type Value struct {
	Kind  Kind
	Int   int64
	Float float64
	Bytes []byte // of Text and Blob
}

// TextOf makes a value of kind Text.
func TextOf(text string) Value { return Value{Kind: Text, Bytes: []byte(text)} }

// String is empty for NULL.
func (v Value) String() string {
	switch v.Kind {
	case Integer:
		return strconv.FormatInt(v.Int, 10)
	case Real:
		return strconv.FormatFloat(v.Float, 'g', -1, 64)
	case Text, Blob, Null:
	}
	return string(v.Bytes)
}

// A Sink receives a result: its column names once, then each row. A row's memory is reused once Row returns.
type Sink interface {
	Columns(names []string) error
	Row(values []Value) error
}

// TextRows is a Sink that keeps each value's String.
type TextRows [][]string

// Columns has nothing to do.
func (*TextRows) Columns([]string) error { return nil }

// Row appends one.
func (rows *TextRows) Row(values []Value) error {
	row := make([]string, len(values))
	for i, value := range values {
		row[i] = value.String()
	}
	*rows = append(*rows, row)
	return nil
}
