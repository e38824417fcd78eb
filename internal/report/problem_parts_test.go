package report_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

func TestLeavingOutEmptyPartsLosesNoProblem(t *testing.T) {
	const checked = `resources: {a: {type: task, completion_check: "grep -q on switch"}}`
	passes := func(p *fixture.Project) {
		p.Load(checked)
		p.Write("switch", "on")
		p.Observe()
	}
	for want, stage := range map[string]func(*fixture.Project){
		"[]":                        passes,
		"[unknown everything]":      func(*fixture.Project) {},
		"[unknown a@localhost]":     func(p *fixture.Project) { p.Load(checked) },
		"[drift a@localhost]":       func(p *fixture.Project) { passes(p); setSwitch(p, "off") },
		"[quiet prod]":              func(p *fixture.Project) { p.See("prod"); p.Later(48 * time.Hour) },
		"[unknown localhost/users]": func(p *fixture.Project) { p.Load(`facts: {machine: localhost, kinds: [users]}`) },
		"[failed-apply b@localhost]": func(p *fixture.Project) {
			p.Load(`resources: {b: {type: task, command: "true"}}`)
			p.Record("failed", "b")
		},
		"[unreachable down unknown b@down]": func(p *fixture.Project) {
			p.Load(`
machines: {down: {exec: ["false"]}}
resources: {b: {type: task, machine: down, completion_check: "true"}}`)
			p.Observe()
		},
		"[unhealthy prod/argocd/sick]": func(p *fixture.Project) {
			sick := testbed.NewApp("sick").Deploy("1")
			sick.Health = "Degraded"
			sick.Now = p.Now
			p.See("prod", sick)
		},
		"[unknown localhost/facts,packages advisories advisories]": func(p *fixture.Project) {
			p.Load(`advisories: {from: feed}`)
		},
	} {
		p := fixture.New(t)
		stage(p)
		inSnapshot(t, p, func(tx *db.Tx) {
			read := report.ReadProblems(tx)
			if whole := db.All[report.Problem](tx.Query(`SELECT * FROM problems`)); !reflect.DeepEqual(read, whole) {
				t.Errorf("%s: read %v, but the view has %v", want, read, whole)
			}
			named := pluck(read, func(p report.Problem) string { return fmt.Sprint(p.Kind, " ", p.Subject) })
			wantPrinted(t, "problems", named, want)
		})
	}
}
