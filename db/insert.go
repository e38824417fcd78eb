package db

import (
	"fmt"
	"slices"
	"strings"
)

const (
	rowsAtOnce = 32 // in one statement, which halves their cost
	maxWaiting = 32 * rowsAtOnce
)

// A batch is rows that wait to be inserted by one statement.
type batch struct {
	head    string
	columns int
	values  []any
}

// Insert adds a row, for a head such as "INSERT INTO t (a, b)". Its values are comparable. Rows wait, and go in
// several at a time. They are all in before any other statement runs, and in their order within one head. Between
// heads, the one that began to wait first goes in first.
func (tx *Tx) Insert(head string, values ...any) {
	waiting := tx.batchFor(head, len(values))
	waiting.values = append(waiting.values, values...)
	if len(waiting.values) < maxWaiting*waiting.columns {
		return
	}
	batches := tx.batches
	tx.flush()
	for _, b := range batches { // they keep their order and their memory
		b.values = b.values[:0]
	}
	tx.batches = batches
}

func (tx *Tx) batchFor(head string, columns int) *batch {
	for _, b := range tx.batches {
		if b.head == head {
			return b
		}
	}
	b := &batch{head: head, columns: columns}
	tx.batches = append(tx.batches, b)
	return b
}

// flush returns once all rows are in.
func (tx *Tx) flush() {
	batches := tx.batches
	tx.batches = nil
	for _, b := range batches {
		many := len(b.values) - len(b.values)%(rowsAtOnce*b.columns)
		b.insertMany(tx, b.values[:many])
		one := b.head + " VALUES " + Places(b.columns)
		for row := range slices.Chunk(b.values[many:], b.columns) {
			tx.Exec(one, row...)
		}
	}
}

// Places is one row of so many parameters.
func Places(count int) string { return "(?" + strings.Repeat(",?", count-1) + ")" }

// insertMany binds a column once where all rows have one value in it, as most do: binding is a third of the cost.
func (b *batch) insertMany(tx *Tx, values []any) {
	if len(values) == 0 {
		return
	}
	var shared []any
	var varying []int
	selected := make([]string, b.columns)
	for column := range b.columns {
		if column > 0 && b.isShared(values, column) {
			shared = append(shared, values[column])
			selected[column] = "?"
		} else {
			varying = append(varying, column)
			selected[column] = fmt.Sprint("column", len(varying))
		}
	}
	row := Places(len(varying))
	statement := fmt.Sprintf("%s SELECT %s FROM (VALUES %s%s)",
		b.head, strings.Join(selected, ","), row, strings.Repeat(","+row, rowsAtOnce-1))
	args := slices.Grow(shared, rowsAtOnce*len(varying))
	for rows := range slices.Chunk(values, rowsAtOnce*b.columns) {
		args = args[:len(shared)]
		for row := range slices.Chunk(rows, b.columns) {
			for _, column := range varying {
				args = append(args, row[column])
			}
		}
		tx.Exec(statement, args...)
	}
}

func (b *batch) isShared(values []any, column int) bool {
	for at := column + b.columns; at < len(values); at += b.columns {
		if values[at] != values[column] {
			return false
		}
	}
	return true
}
