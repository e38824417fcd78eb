package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/queries"
)

const (
	maxShown   = 3
	maxCounted = 1000
)

var errEnough = errors.New("enough rows")

// offences are the rows of an assertion.
type offences struct {
	columns    []string
	first      []string
	count      int
	byIdentity map[string]string // each row in words
	alike      map[string]int    // how many rows have each name
}

func newOffences() *offences {
	return &offences{byIdentity: map[string]string{}, alike: map[string]int{}}
}

func (o *offences) Columns(names []string) error {
	o.columns = names
	return nil
}

func (o *offences) Row(values []reader.Value) error {
	if queries.IsHeldRow(o.columns, values) {
		return nil
	}
	o.count++
	if o.count > maxCounted {
		return errEnough
	}
	var cells, names []string
	for i, value := range values {
		isOurTime := o.columns[i] == "last_seen" // which would make each check's detail another
		if value.Kind == reader.Null || isOurTime {
			continue
		}
		cell := resource.OneLine(value.String())
		cells = append(cells, cell)
		if identifies(o.columns[i], value) {
			names = append(names, cell)
		}
	}
	if names == nil {
		names = cells
	}
	words, name := strings.Join(cells, " "), strings.Join(names, " ")
	o.alike[name]++
	o.byIdentity[fmt.Sprint(name, " #", o.alike[name])] = resource.OneLine(words)
	if o.count <= maxShown {
		o.first = append(o.first, words)
	}
	return nil
}

// identifies is false for a measurement or a time, which may move while the offender stays the same.
func identifies(column string, value reader.Value) bool {
	if value.Kind != reader.Text {
		return slices.Contains([]string{"id", "port", "uid", "gid"}, column)
	}
	_, err := time.Parse(time.RFC3339, value.String())
	return err != nil
}

func (o *offences) inWords() string {
	rows := strings.Join(o.first, "; ")
	switch {
	case o.count > maxCounted:
		return "over 1,000 rows: " + rows
	case o.count > 1:
		return fmt.Sprintf("%d rows: %s", o.count, rows)
	}
	return "1 row: " + rows
}
