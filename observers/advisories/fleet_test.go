package advisories_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories"
	"github.com/state/state/observers/facts"
)

const day = 24 * time.Hour

// A fleet has machines that are this one, with a release, a kernel and a dpkg database of their own.
type fleet struct {
	*fixture.Project
	t *testing.T
}

func newFleet(t *testing.T, machines ...string) *fleet {
	t.Parallel()
	f := &fleet{fixture.New(t), t}
	testbed.WriteDisguise(t, f.Path("host"))
	for _, name := range machines {
		f.setRelease(name, "debian", "12")
		f.boot(name, "6.1.0-1-amd64")
		f.install(name)
	}
	f.declare("", machines...)
	return f
}

func (f *fleet) declare(more string, machines ...string) {
	manifest := "facts: {kinds: [facts, packages], machine: [" + strings.Join(machines, ", ") + "]}\n" + more +
		"\nmachines:\n"
	for _, name := range machines {
		manifest += fmt.Sprintf("  %s: {exec: [%s, %s]}\n", name, f.Path("host"), f.Path(name))
	}
	f.Load(manifest)
}

func (f *fleet) setRelease(machine, id, version string) {
	f.Write(machine+"/os-release", fmt.Sprintf("ID=%s\nVERSION_ID=%q\n", id, version))
}

func (f *fleet) boot(machine, kernel string) {
	f.Write(machine+"/boot_id", fmt.Sprintln(f.Now.Unix()))
	script := fmt.Sprintf("#!/bin/sh\necho %s %s x86_64\n", machine, kernel)
	testbed.Write(f.t, f.Path(machine+"/bin/uname"), script, 0o755)
}

// install takes "NAME VERSION", and after that what dpkg has as the source.
func (f *fleet) install(machine string, packages ...string) {
	var status strings.Builder
	for _, text := range append(packages, "base 1") {
		words := strings.SplitN(text, " ", 3)
		fmt.Fprintf(&status, "Package: %s\nStatus: install ok installed\nVersion: %s\n", words[0], words[1])
		if len(words) > 2 {
			fmt.Fprintf(&status, "Source: %s\n", words[2])
		}
		status.WriteString("Architecture: amd64\nMaintainer: test\nDescription: test\n\n")
	}
	f.Write(machine+"/status", status.String())
}

func (f *fleet) publish(id, more string, affected ...string) {
	f.Write("osv/"+id+".json", testbed.Advisory(id, more, affected...))
}

func (f *fleet) poll(observer observers.Observer) observers.Summary {
	f.t.Helper()
	jobs, err := observer.Jobs(f.t.Context(), f.Store, observers.Request{HasManifest: true})
	testbed.Must(f.t, err)
	report, err := jobs[0].Poll(f.t.Context())
	testbed.Must(f.t, err)
	if report == nil {
		return observers.Summary{}
	}
	return report.Summary()
}

func (f *fleet) gather() {
	f.t.Helper()
	if summary := f.poll(facts.Observer{Again: true}); !strings.Contains(summary.Detail, " 0 partial, 0 unknown") {
		f.t.Fatal(f.Rows("select * from fact_coverage"))
	}
}

func (f *fleet) read() {
	f.t.Helper()
	if summary := f.readFrom(f.Path("osv")); summary.Outcome != ledger.OutcomeOK {
		f.t.Fatal(summary.Detail)
	}
}

func (f *fleet) readFrom(location string) observers.Summary {
	return f.poll(advisories.Observer{Now: true, From: location})
}
