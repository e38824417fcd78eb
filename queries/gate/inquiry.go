package gate

import (
	"context"
	"maps"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/queries/internal/sqltext"
)

// An inquiry is one question on its way through the gate. After an error it asks the store nothing more.
type inquiry struct {
	Question
	ctx    context.Context
	conn   *reader.Reader
	tokens sqltext.Tokens
	usage  reader.Usage
	err    error

	found Findings
}

func newInquiry(ctx context.Context, conn *reader.Reader, q Question) *inquiry {
	q.Values = maps.Clone(q.Values)
	return &inquiry{Question: q, ctx: ctx, conn: conn, tokens: sqltext.Split(q.Query.SQL)}
}

func (i *inquiry) examine(usage reader.Usage) (Findings, error) {
	i.usage = usage
	if err := i.checkNames(); err != nil {
		return Findings{}, err
	}
	topics := i.topics()
	if len(topics) == 0 {
		return Findings{}, i.err
	}
	places := i.places()
	asked := i.window(topics)
	for _, kind := range ledger.CoverageKinds {
		if t, isRead := topics[kind]; isRead {
			i.findGaps(kind, t, places, asked)
		}
	}
	i.addUnrecordedProblems(asked)
	i.setHeldGapsApart()
	if i.At != nil && i.readsColumn("filesystems", "used_percent") {
		i.found.Notes = append(i.found.Notes, "used_percent has no history, so it is NULL at a past time")
	}
	return i.found, i.err
}

type parameters = map[string]reader.Value

// rows runs a statement of our own. NULL is given as nothing.
func (i *inquiry) rows(sql string, values parameters) [][]string {
	var rows reader.TextRows
	if i.err == nil {
		i.err = i.conn.QueryOwn(i.ctx, sql, values, &rows)
	}
	return rows
}

// column is rows for a statement with one column.
func (i *inquiry) column(sql string, values parameters) (column []string) {
	for _, row := range i.rows(sql, values) {
		column = append(column, row[0])
	}
	return column
}

// given is empty for a parameter that is NULL or isn't there.
func (i *inquiry) given(name string) string { return i.Values[name].String() }
