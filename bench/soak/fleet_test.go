package soak

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// The first machines get the applies and give facts. Each of the others is there for one outage, as are the first apps.
const (
	machineCount    = 200
	appliedMachines = 10
	factMachines    = 40
	appCount        = 500
	stagedApps      = 80

	checkCount = machineCount + appliedMachines
)

const manifestText = `name: soak
clusters:
  prod: {kubeconfig: %[2]s, stale_after: 0}
facts: {machine: 'role:scanned', kinds: [facts, packages], every: 20s}
advisories: {from: %[1]s/advisories.zip, every: 20s}
notify:
  - webhook: "{{secrets.pager}}"
  - webhook: "{{secrets.chat}}"
heartbeat: "{{secrets.heartbeat}}"
resources:
  motd: {type: file, machine: all, path: '%[1]s/{{machine.name}}/motd', content: welcome, assert: true}
  conf: {type: file, machine: 'role:applied', path: '%[1]s/{{machine.name}}/conf', content: version %[3]d}
  reload: {type: task, machine: 'role:applied', command: 'true', triggers: [conf]}
machines:
%[4]s`

// A fleet is a project, with a folder for each machine and a real API server for the apps.
type fleet struct {
	t           *testing.T
	dir, binary string
	machines    string // as the manifest has them
	kubeconfig  string
	kube        *testbed.Kube
	apps        []*testbed.App
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, dir: testbed.Dir(t), kube: testbed.StartKube(t)}
	f.binary = f.dir + "/state"
	testbed.Run(t, "go", "build", "-o", f.binary, "../../cmd/state")
	testbed.Write(t, f.dir+"/token", token, 0o600)
	testbed.WriteDisguise(t, f.dir+"/disguise")
	for i := range machineCount {
		f.addMachine(i)
	}
	f.addApps()
	f.editManifest(0)
	f.publishAdvisories(0)
	return f
}

func (f *fleet) home(machine int) string { return fmt.Sprint(f.dir, "/m", machine) }

// door is a link that each login goes through, so that the machine is unreachable without it.
func (f *fleet) door(machine int) string { return f.home(machine) + "/door" }

func (f *fleet) addMachine(i int) {
	home := f.home(i)
	f.write(home+"/motd", "welcome")
	testbed.Must(f.t, os.Symlink(".", f.door(i)))
	login := fmt.Sprintf("env, -C, %s, HOME=%s, TMPDIR=%[2]s", f.door(i), home)
	var roles []string
	if i < appliedMachines {
		roles = append(roles, "applied")
	}
	if i < factMachines {
		roles = append(roles, "scanned")
		login += fmt.Sprintf(", %s/disguise, %s", f.dir, home)
		f.write(home+"/os-release", "ID=debian\nVERSION_ID=13\n")
		f.write(home+"/boot_id", "1\n")
		f.installPackages(i, 0)
	}
	f.machines += fmt.Sprintf("  m%d: {exec: [%s], roles: [%s]}\n", i, login, strings.Join(roles, ", "))
}

func (f *fleet) addApps() {
	f.kube.InstallCRD("argoproj.io", "Application")
	f.kube.Namespace("argocd")
	f.kubeconfig = testbed.Kubeconfig(f.t, f.kube.URL, "token: "+testbed.Admin)
	for i := range appCount {
		app := testbed.NewApp(fmt.Sprint("app-", i))
		app.Now = time.Now().Add(-7 * 24 * time.Hour) // each deploy takes some minutes of its clock
		f.kube.Do(http.MethodPost, app.Collection(), app.Deploy(testbed.Commit("a")).JSON())
		f.apps = append(f.apps, app)
	}
}

// write replaces a file in one step, since a half-written one would be a problem that no one staged.
func (f *fleet) write(path, content string) {
	testbed.Write(f.t, path+".new", content, 0o644)
	testbed.Must(f.t, os.Rename(path+".new", path))
}

func (f *fleet) editManifest(version int) {
	f.write(f.dir+"/state.yaml", fmt.Sprintf(manifestText, f.dir, f.kubeconfig, version, f.machines))
}

// installPackages gives a machine 100, of which the first is at this version.
func (f *fleet) installPackages(machine, version int) {
	var status strings.Builder
	for i := range 100 {
		fmt.Fprintf(&status, "Package: lib%d\nVersion: 1.%d-1\n", i, version)
		status.WriteString("Status: install ok installed\nArchitecture: amd64\nMaintainer: test\nDescription: test\n\n")
		version = 0
	}
	f.write(f.home(machine)+"/status", status.String())
}

// publishAdvisories has 200, of which each edition drops the oldest and adds one.
func (f *fleet) publishAdvisories(edition int) {
	var records []string
	for n := edition; n < edition+200; n++ {
		affected := fmt.Sprintf("Debian:13/lib%d fixed=1.%d-1", n%100, n%7)
		records = append(records, testbed.Advisory(fmt.Sprint("DEBIAN-CVE-2026-", 10000+n), "", affected))
	}
	f.write(f.dir+"/advisories.zip", string(testbed.Zip(f.t, records...)))
}

// keepDeploying makes changes that are no problem. It keeps step with the rounds, so that each costs the same
// however busy this machine is.
func (s *soak) keepDeploying(ctx context.Context) {
	random := s.random("deploys")
	for n := 1; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-s.rounds:
		}
		for range 3 {
			app := s.fleet.apps[stagedApps+random.IntN(appCount-stagedApps)]
			s.fleet.kube.Put(app.Deploy(fmt.Sprintf("%040x", random.Uint64())))
		}
		s.fleet.installPackages(random.IntN(factMachines), n)
		s.fleet.publishAdvisories(n)
	}
}
