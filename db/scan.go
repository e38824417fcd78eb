package db

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// targetsOf returns where each column of a row goes: into the field of its name if row is a struct,
// and otherwise into row itself.
func targetsOf(row reflect.Value, columns []string) ([]any, error) {
	if row.Kind() != reflect.Struct {
		return []any{targetOf(row)}, nil
	}
	fields := fieldsOf(row.Type())
	targets := make([]any, len(columns))
	for i, column := range columns {
		index, found := fields[foldName(column)]
		if !found {
			return nil, fmt.Errorf("%v has no field for the column %s", row.Type(), column)
		}
		targets[i] = targetOf(row.FieldByIndex(index))
	}
	return targets, nil
}

// foldName makes checked_at and CheckedAt one name.
func foldName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// A fieldTable has the index of each exported field, by its folded name.
type fieldTable map[string][]int

var fieldTables sync.Map // of fieldTable, by reflect.Type

func fieldsOf(structType reflect.Type) fieldTable {
	if cached, ok := fieldTables.Load(structType); ok {
		return cached.(fieldTable)
	}
	table := fieldTable{}
	table.add(structType, "", nil)
	fieldTables.Store(structType, table)
	return table
}

// add also takes the fields of a nested struct, as outer.inner.
func (t fieldTable) add(structType reflect.Type, prefix string, outer []int) {
	for _, field := range reflect.VisibleFields(structType) {
		if !field.IsExported() {
			continue
		}
		name := prefix + foldName(field.Name)
		index := slices.Concat(outer, field.Index)
		if field.Type.Kind() == reflect.Struct {
			t.add(field.Type, name+".", index)
		} else {
			t[name] = index
		}
	}
}

// targetOf goes by the kind, so that a named type is read as what it is made of.
func targetOf(field reflect.Value) any {
	switch kind := field.Kind(); {
	case kind == reflect.String:
		return scanInto(field.SetString)
	case field.CanInt():
		return scanInto(field.SetInt)
	case field.CanFloat():
		return floatField{field}
	case kind == reflect.Bool:
		return scanInto(func(number int64) { field.SetBool(number != 0) })
	case kind == reflect.Slice && field.Type().Elem().Kind() != reflect.Uint8:
		return jsonList{field}
	}
	return field.Addr().Interface()
}

// A setter is given the zero value for NULL.
type setter[T any] func(T)

func scanInto[T any](set func(T)) sql.Scanner { return setter[T](set) }

func (set setter[T]) Scan(value any) error {
	typed, ok := value.(T)
	if !ok && value != nil {
		return fmt.Errorf("the store has a %T where a %T belongs", value, typed)
	}
	set(typed)
	return nil
}

// A floatField also takes an integer, as SQLite may give for a whole number.
type floatField struct{ field reflect.Value }

func (f floatField) Scan(value any) error {
	var number sql.NullFloat64
	err := number.Scan(value)
	f.field.SetFloat(number.Float64)
	return err
}

// A jsonList reads a JSON array. An empty one is nil, as NULL is.
type jsonList struct{ field reflect.Value }

func (l jsonList) Scan(value any) error {
	l.field.SetZero()
	if value == nil || value == "[]" {
		return nil
	}
	text, isText := value.(string)
	if !isText {
		return fmt.Errorf("the store has a %T where a JSON array belongs", value)
	}
	return json.Unmarshal([]byte(text), l.field.Addr().Interface())
}
