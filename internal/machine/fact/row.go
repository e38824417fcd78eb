package fact

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Row is one row of a kind's view.
type Row struct {
	Key     string  // identifies it on its machine, across changes; a few rows may share one
	Name    string  // its first column
	Columns Columns // the others that have history
	Moving  Columns // those that move by themselves

	// Fleeting says that the whole row comes and goes by itself, so it has no history.
	Fleeting bool
}

// Columns are a JSON object, in which what is NULL or empty is left out. Equal columns are equal text.
type Columns string

// columnsOf takes a struct whose fields are in the order of their JSON names, as those of an edited one will be.
func columnsOf(fields any) Columns {
	text, _ := json.Marshal(fields)
	return Columns(text)
}

func (c Columns) byName() map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(c), &values) // we wrote it, or it is empty
	return values
}

// with returns the columns with one of them as another row has it.
func (c Columns) with(column string, from Columns) Columns {
	values := c.byName()
	delete(values, column)
	if value, has := from.byName()[column]; has {
		values[column] = value
	}
	return columnsOf(values)
}

// Has reports whether a column has a value.
func (c Columns) Has(column string) bool { return c.byName()[column] != nil }

func inWords(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var list []string
	if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, " ")
	}
	return string(value)
}

func allInWords(values map[string]json.RawMessage) string {
	var words []string
	for _, column := range slices.Sorted(maps.Keys(values)) {
		words = append(words, column+" "+cmp.Or(inWords(values[column]), "none"))
	}
	return strings.Join(words, ", ")
}

// ValueOf is the row as history shows it.
func (k *Kind) ValueOf(row Row) string {
	values := row.Columns.byName()
	if k.Value != "" {
		return inWords(values[k.Value])
	}
	return cmp.Or(allInWords(values), "present")
}

// Difference formats the two sides of a change, and names the columns that differ.
func (k *Kind) Difference(old, now Row) (from, to string, columns []string) {
	oldValues := old.Columns.byName()
	newValues := now.Columns.byName()
	oldPart := map[string]json.RawMessage{}
	newPart := map[string]json.RawMessage{}
	for _, values := range []map[string]json.RawMessage{oldValues, newValues} {
		for column := range values {
			if string(oldValues[column]) != string(newValues[column]) {
				oldPart[column] = oldValues[column]
				newPart[column] = newValues[column]
			}
		}
	}
	columns = slices.Sorted(maps.Keys(oldPart))
	if k.Value != "" && !slices.Contains(columns, k.Value) {
		return allInWords(oldPart), allInWords(newPart), columns
	}
	return k.ValueOf(old), k.ValueOf(now), columns
}
