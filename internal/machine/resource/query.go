package resource

import "strings"

// A Query asserts that a question to the store has no rows. Its check touches no host.
type Query struct {
	SQL    string            `json:"sql,omitempty" doc:"One SELECT, in which :machine is the unit's machine."`
	Query  string            `json:"query,omitempty" doc:"Or else the name of a saved query."`
	Params map[string]string `json:"params,omitempty" doc:"Values for its parameters."`

	// Unplaced says that the manifest gave it no machine, so that a saved query is about them all.
	Unplaced bool `json:"unplaced,omitempty"`
}

func (q *Query) traits() traits { return traits{query: q} }

// Normalize implements Fields.
func (q *Query) Normalize() []Problem {
	if (strings.TrimSpace(q.SQL) == "") == (q.Query == "") {
		return problem("sql", "give sql or query, and not both")
	}
	return nil
}

// Query returns the question that is the spec's check, or nil if its check is of a host.
func (s Spec) Query() *Query {
	if s.Unsupported != "" {
		return nil
	}
	return s.traits().query
}
