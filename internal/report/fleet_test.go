package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

const fleetManifest = `
machines: {web1: {roles: [web]}, web2: {roles: [web]}, db1: {}}
resources:
  schema: {type: task, machine: db1, command: up, destroy: down}
  edge:
    type: composite
    machine: role:web
    tags: [edge]
    resources:
      site: {type: file, path: /etc/site.conf, content: a, depends_on: [schema]}
      run: {type: service, name: nginx, triggers: [site]}
`

// newFleet is a project of five units on three machines, none of which is ever reached.
func newFleet(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Load(fleetManifest)
	return p
}

// inSnapshot runs checks in one read of the store, whose statements must all work.
func inSnapshot(t *testing.T, p *fixture.Project, check func(tx *db.Tx)) {
	t.Helper()
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) error {
		check(tx)
		return nil
	}))
}

// wantPrinted compares a value as fmt.Sprint formats it.
func wantPrinted(t *testing.T, what string, got any, want string) {
	t.Helper()
	if printed := fmt.Sprint(got); printed != want {
		t.Errorf("%s\n got: %s\nwant: %s", what, printed, want)
	}
}

func wantRefusal(t *testing.T, err error, want refusal.Reason, text string) {
	t.Helper()
	reason, refused := refusal.ReasonOf(err)
	if !refused || reason != want || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (refused: %v, reason %d), want reason %d with %q", err, refused, reason, want, text)
	}
}

func pluck[Row, Value any](rows []Row, valueOf func(Row) Value) []Value {
	var values []Value
	for _, row := range rows {
		values = append(values, valueOf(row))
	}
	return values
}
