// Package wire is what a server and its client both know: the token, and rows with their types.
package wire

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/state/state/db/reader"
	"github.com/state/state/observers/cd"
	"github.com/state/state/queries/gate"
	"github.com/state/state/queries/runner"
)

// ManifestErrorHeader is on every reply of a server whose manifest can't be loaded. Its value is escaped as in a URL.
const ManifestErrorHeader = "State-Manifest-Error"

// ReadToken reads a token's file, as both ends do.
func ReadToken(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("can't read the token: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("%s must hold the token, on one line, and is empty or has more", path)
	}
	return token, nil
}

// A RowsRequest is the body of POST /v1/rows.
type RowsRequest struct {
	Name      string          `json:"name,omitempty"` // of a saved query
	SQL       string          `json:"sql,omitempty"`  // in its place
	Params    map[string]Cell `json:"params"`
	At        *time.Time      `json:"at,omitempty"`
	TimeoutMS int64           `json:"timeout_ms,omitempty"`
}

// A RowsReply is its answer.
type RowsReply struct {
	Columns   []string `json:"columns"`
	Rows      [][]Cell `json:"rows"`
	Truncated bool     `json:"truncated"`
	Warnings  []string `json:"warnings,omitempty"`

	Gaps   []gate.Gap          `json:"gaps,omitempty"`
	Unread []runner.UnreadSite `json:"unread_sites,omitempty"`
}

// A Cell is a value with its type, which plain JSON would lose. The zero Cell is NULL.
type Cell struct {
	Integer *int64  `json:"integer,omitempty"`
	Real    string  `json:"real,omitempty"` // as text, since JSON has no infinity
	Text    *string `json:"text,omitempty"`
	Bytes   *string `json:"bytes,omitempty"` // in base64: a blob, or text that isn't UTF-8
	IsText  bool    `json:"is_text,omitempty"`
}

// CellOf copies a value.
func CellOf(v reader.Value) Cell {
	switch v.Kind {
	case reader.Null:
		return Cell{}
	case reader.Integer:
		return Cell{Integer: &v.Int}
	case reader.Real:
		return Cell{Real: strconv.FormatFloat(v.Float, 'g', -1, 64)}
	case reader.Text, reader.Blob:
	}
	if v.Kind == reader.Text && utf8.Valid(v.Bytes) {
		return Cell{Text: new(string(v.Bytes))}
	}
	return Cell{Bytes: new(base64.StdEncoding.EncodeToString(v.Bytes)), IsText: v.Kind == reader.Text}
}

// Value is the value that the cell was made of.
func (c Cell) Value() (v reader.Value, err error) {
	switch {
	case c.Integer != nil:
		v = reader.Value{Kind: reader.Integer, Int: *c.Integer}
	case c.Real != "":
		v.Kind = reader.Real
		v.Float, err = strconv.ParseFloat(c.Real, 64)
	case c.Text != nil:
		v = reader.Value{Kind: reader.Text, Bytes: []byte(*c.Text)}
	case c.Bytes != nil:
		v.Kind = reader.Blob
		if c.IsText {
			v.Kind = reader.Text
		}
		v.Bytes, err = base64.StdEncoding.DecodeString(*c.Bytes)
	default:
		v.Kind = reader.Null
	}
	return v, err
}

// Running is the answer of /v1/running.
type Running struct {
	Applications []cd.Running `json:"applications"`
}
