package queries

import (
	"slices"

	"github.com/state/state/db/reader"
)

// IsHeldRow reports whether a row of an answer has held_until set. Such a row is shown, and is no finding.
func IsHeldRow(columns []string, values []reader.Value) bool {
	i := slices.Index(columns, "held_until")
	return i >= 0 && values[i].Kind != reader.Null
}
