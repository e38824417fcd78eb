package upkeep_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

func optionsFor(p *fixture.Project) upkeep.DiagnoseOptions {
	return upkeep.DiagnoseOptions{
		StorePath:    p.Store.Path(),
		ManifestPath: p.Path("state.yaml"),
		Secrets:      secret.Values{},
		Observers:    allObservers,
	}
}

// wantFindings takes the subjects in order, each problem with a ! before it.
func wantFindings(t *testing.T, options upkeep.DiagnoseOptions, want string) {
	t.Helper()
	var subjects, details []string
	for _, finding := range upkeep.Diagnose(t.Context(), options) {
		details = append(details, finding.Detail)
		switch {
		case finding.OK:
			subjects = append(subjects, finding.Subject)
		case finding.Cure == nil || *finding.Cure == "":
			t.Errorf("%s has a problem with no cure", finding.Subject)
		default:
			subjects = append(subjects, "!"+finding.Subject)
		}
	}
	if got := strings.Join(subjects, ", "); got != want {
		t.Errorf(" got: %s\nwant: %s\n%s", got, want, strings.Join(details, "\n"))
	}
}

const oneCheck = `resources: {a: {type: task, completion_check: "true"}}`

func TestDoctorMakesNoStore(t *testing.T) {
	p := fixture.New(t)
	p.Write("state.yaml", oneCheck)
	options := optionsFor(p)
	options.StorePath = p.Path("other.db")
	wantFindings(t, options, "store, manifest, machine localhost")
	if p.Read("other.db") != "(missing)" {
		t.Error("it made one")
	}
}

func TestDoctorTriesTheManifestOnDiskOrElseTheStoredOne(t *testing.T) {
	p := fixture.New(t)
	p.Load(oneCheck)
	p.Write("state.yaml", `
machines: {down: {exec: ["false"]}, unused: {exec: ["false"]}}
clusters: {prod: {from: missing.json}}
resources: {a: {type: task, machine: down, completion_check: "true"}}
`)
	wantFindings(t, optionsFor(p), "store, observer hosts, manifest, !machine down, !machine unused, !cluster prod")

	p.Write("state.yaml", "resources: [")
	wantFindings(t, optionsFor(p), "store, observer hosts, !manifest, machine localhost")
}

func TestDoctorTellsOfAMissingSecretOnce(t *testing.T) {
	p := fixture.New(t)
	p.Write("state.yaml", `
resources:
  a: {type: task, command: "echo {{secrets.upkeep}}"}
  b: {type: task, command: "echo {{secrets.upkeep}}"}
`)
	wantFindings(t, optionsFor(p), "store, !a@localhost, manifest, machine localhost")
}

func TestDoctorFindsAQuietObserverAndAnOpenStore(t *testing.T) {
	p := fixture.New(t)
	p.Now = p.Now.AddDate(-10, 0, 0)
	p.Load(oneCheck)
	p.Observe()
	testbed.Must(t, os.Chmod(p.Store.Path(), 0o644))
	wantFindings(t, optionsFor(p), "!permissions, store, !observer hosts, manifest, machine localhost")
}

func TestDoctorFindsARowThatRefersToNothing(t *testing.T) {
	p := fixture.New(t)
	p.Load(oneCheck)
	unchecked, err := sql.Open("sqlite", p.Store.Path()) // without foreign keys
	testbed.Must(t, err)
	defer unchecked.Close()
	_, err = unchecked.Exec(`DELETE FROM host`)
	testbed.Must(t, err)
	wantFindings(t, optionsFor(p), "!store, manifest, machine localhost")
}
