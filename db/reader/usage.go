package reader

import sqlite3 "modernc.org/sqlite/lib"

// A Usage is what a query would read, and what it takes.
type Usage struct {
	Reads      []Read
	Parameters []string // without the leading :, @ or $
	IsOfUnion  bool     // where each view is a table
}

// A Read is of one column of a table or a view.
type Read struct {
	Table, Column string
	Database      string // main, temp, or the name of an attached store
	Within        string // the view or WITH clause that reads it; empty for the query itself
}

// Inspect compiles a query, and doesn't run it.
func (r *Reader) Inspect(query string) (Usage, error) {
	statement, usage, err := r.prepareWithUsage(query)
	sqlite3.Xsqlite3_finalize(r.tls, statement)
	return usage, err
}

func (r *Reader) prepareWithUsage(query string) (uintptr, Usage, error) {
	usage := Usage{IsOfUnion: r.isUnion}
	r.usage = &usage
	defer func() { r.usage = nil }()
	statement, err := r.prepareOne(query)
	if err != nil {
		return 0, Usage{}, err
	}
	for i := range sqlite3.Xsqlite3_bind_parameter_count(r.tls, statement) {
		usage.Parameters = append(usage.Parameters, r.parameterName(statement, i+1))
	}
	return statement, usage, nil
}
