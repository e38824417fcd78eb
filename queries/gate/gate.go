// Package gate stands before every answer from the store. It refuses a question that can't be right, and finds the
// gaps in what was watched that bear on the answer.
package gate

import (
	"context"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/queries"
)

// A Question is a query with a value for each parameter.
type Question struct {
	Query  queries.Query
	Values map[string]reader.Value
	At     *time.Time // the past time that the store is read at

	// Attached opens each store that the query may read beside the first, by its name.
	Attached map[string]func() (*reader.Reader, error)

	// IsPolicy leaves the verdicts of policies out, since one would wait for its own.
	IsPolicy bool

	// IsAtSite is for one store of several, which need not know each name, nor have something of each kind.
	IsAtSite bool
}

// Ask gives the sink the question's rows, and returns what bears on them. Both come from one snapshot of the store.
// The findings also come with an error, since rows may have gone before that.
func Ask(ctx context.Context, conn *reader.Reader, q Question, sink reader.Sink) (found Findings, err error) {
	err = conn.Snapshot(ctx, func() error {
		i := newInquiry(ctx, conn, q)
		sql, err := i.withPackageManager()
		if err != nil {
			return err
		}
		return conn.QueryChecked(ctx, sql, i.Values, sink, func(usage reader.Usage) (err error) {
			found, err = i.examineEachStore(usage)
			return err
		})
	})
	return found, err
}

// Examine is Ask without the rows, for a question that was compiled elsewhere.
func Examine(ctx context.Context, conn *reader.Reader, q Question, usage reader.Usage) (Findings, error) {
	i := newInquiry(ctx, conn, q)
	if _, err := i.withPackageManager(); err != nil {
		return Findings{}, err
	}
	return i.examine(usage)
}
