package resource

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/testbed"
)

const dpkgListing = `#host|apt|amd64 all
held|amd64|hold ok installed|1:2.0-3||
removed|all|deinstall ok config-files|1||gone
half|all|install ok half-configured|1||
libc6|i386|install ok installed|2.36-9|same|
wine32|i386|install ok installed|8.0|foreign|
game|i386|install ok installed|1||
g++|amd64|install ok installed|4:12.2.0-3||c++-compiler, g++-x86-64-linux-gnu (= 4:12.2.0-3)
pulled|all|install ok installed|1||needed
#auto|pulled|amd64
#auto|held|i386
`

const rpmListing = `#host|dnf|x86_64 noarch
nginx|x86_64|installed|1:1.20.1-14.el9|same|nginx, webserver, 
glibc|i686|installed|2.34-1|same|glibc, 
python3|x86_64|installed|3.9-1|same|python3, 
perl-JSON|noarch|installed|4.03-5|same|perl(JSON::PP), perl-JSON, 
`

var packageCases = []struct{ listing, name, version, state, want string }{
	{dpkgListing, "held", "2.0", "", ""},
	{dpkgListing, "held", "2.0-3", "", ""},
	{dpkgListing, "held", "1:2.0", "", ""},
	{dpkgListing, "held", "1:2.*", "", ""},
	{dpkgListing, "held", "2", "", "held 1:2.0-3, want 2"},
	{dpkgListing, "held", "1*", "", "held 1:2.0-3, want 1*"},
	{dpkgListing, "held:native", "", "", ""},
	{dpkgListing, "held.amd64", "", "", "held.amd64 is not installed"},
	{dpkgListing, "removed", "", "", "removed is removed, with its config files left"},
	{dpkgListing, "removed", "", "absent", ""},
	{dpkgListing, "gone", "", "", "gone is not installed"},
	{dpkgListing, "half", "", "", "half is half-configured"},
	{dpkgListing, "half", "", "absent", "half is half-configured, want absent"},
	{dpkgListing, "libc6", "", "", "libc6 is not installed"},
	{dpkgListing, "libc6", "", "absent", ""},
	{dpkgListing, "libc6:amd64", "", "", "libc6:amd64 is not installed"},
	{dpkgListing, "libc6:i386", "", "", ""},
	{dpkgListing, "wine32", "", "", ""},
	{dpkgListing, "game", "", "", "game is not installed"},
	{dpkgListing, "game", "", "absent", "game is installed, want absent"},
	{dpkgListing, "g++", "12.2.0", "", ""},
	{dpkgListing, "g+", "", "", "g+ is not installed"},
	{dpkgListing, "c++-compiler", "", "", ""},
	{dpkgListing, "c++-compiler", "", "absent", ""},
	{dpkgListing, "c++-compiler", "12.2.0", "", "c++-compiler is not installed"},
	{dpkgListing, "g++-x86-64-linux-gnu:amd64", "", "", ""},
	{dpkgListing, "compiler", "", "", "compiler is not installed"},
	{dpkgListing, "pulled", "", "", "pulled is installed only as a dependency, which autoremove may take"},
	{dpkgListing, "needed", "", "", "needed is installed only as a dependency, which autoremove may take"},

	{rpmListing, "nginx", "latest", "", ""},
	{rpmListing, "webserver", "", "", ""},
	{rpmListing, "perl(JSON::PP)", "", "", ""},
	{rpmListing, "python3", "0:3.9-1", "", ""},
	{rpmListing, "python3.11", "", "", "python3.11 is not installed"},
	{rpmListing, "glibc", "", "", "glibc is not installed"},
	{rpmListing, "glibc.i686", "", "absent", "glibc.i686 is installed, want absent"},
	{rpmListing, "nginx.i686", "", "", "nginx.i686 is not installed"},
}

// A check reads a listing in Go and a step reads it in shell, so each case is put to both.
func TestAPackagesCheckAndStepAgree(t *testing.T) {
	for _, c := range packageCases {
		p := &Package{Packages: []string{c.name}, Version: c.version, State: c.state}
		if problems := p.Normalize(); problems != nil {
			t.Fatal(problems)
		}
		judgement := p.judge(transport.Result{Output: c.listing}, checking{})
		if judgement.Verdict == Unknown || judgement.Detail != c.want {
			t.Errorf("%+v: got %+v, want %q", p, judgement, c.want)
		}
		if changes := wouldChange(t, p, c.listing); changes != (c.want != "") {
			t.Errorf("%+v: the step would change something: %v; the check says %q", p, changes, c.want)
		}
	}
}

// wouldChange runs a step up to where it would call the manager.
func wouldChange(t *testing.T, p *Package, listing string) bool {
	t.Helper()
	manager := strings.Split(listing, "|")[1]
	s := p.startScript(false)
	s.add("choose_manager() { manager="+manager+"; }", "await_locks() { :; }", "install_newer() { :; }")
	s.add(manager + "_list() { printf %s " + transport.Quote(listing) + "; }")
	for _, verb := range []string{"prepare", "install", "keep", "remove"} {
		s.add(manager + "_" + verb + "() { echo change; }")
	}
	s.add(p.applyScript(ApplyInput{Preview: true}))
	return strings.Contains(testbed.Run(t, "sh", "-c", s.String()), "change")
}

func TestADatabaseThatCannotBeOpenedIsNoEvidence(t *testing.T) {
	const complaint = "error: cannot open Packages database in /var/lib/rpm"
	nginx := &Package{Packages: []string{"nginx"}, State: "absent"}
	got := nginx.judge(transport.Result{Output: "#host|dnf|\n" + complaint + "\n#auto|a|noarch\n"}, checking{})
	if got.Verdict != Unknown || got.Detail != complaint {
		t.Errorf("got %+v", got)
	}
}

func TestWhatAllowRemoveRefuses(t *testing.T) {
	for _, p := range []*Package{
		{Packages: []string{"a"}, AllowRemove: []string{"a"}},
		{Packages: []string{"a"}, AllowRemove: []string{"b*"}},
		{Packages: []string{"a"}, AllowRemove: []string{"b c"}},
		{Packages: []string{"a"}, AllowRemove: []string{"b"}, State: "absent"},
	} {
		if problems := p.Normalize(); len(problems) != 1 || problems[0].Key != "allow_remove" {
			t.Errorf("%+v: got %v", p, problems)
		}
	}
}

func TestAllPackagesShareOneProbe(t *testing.T) {
	one := &Package{Packages: []string{"a"}, Version: "1"}
	other := &Package{Packages: []string{"b", "c"}, State: "absent"}
	if one.probe(checking{}).script != other.probe(checking{}).script {
		t.Error("the host would be asked twice")
	}
}

// Debian packages none of apk, dnf5, yum 3 and microdnf. A standInHost has their databases as they document them, and
// tools that only say how they were called.
type standInHost struct {
	t   *testing.T
	dir string
}

func newStandInHost(t *testing.T, tools ...string) standInHost {
	t.Helper()
	h := standInHost{t, testbed.Dir(t)}
	for _, tool := range []string{"awk", "cut", "grep", "sed", "sort", "tr", "uname"} {
		h.write(tool, "#!/bin/sh\nexec "+testbed.Program(t, tool)+` "$@"`)
	}
	for _, tool := range tools {
		h.write(tool, "#!/bin/sh\necho "+tool+` "$@"`)
	}
	h.write("installed", "C:Q1=\nP:musl\nV:1.2.4-r2\nA:x86_64\np:so:libc.musl-x86_64.so.1=1\nF:lib\n\n"+
		"P:busybox\nV:1.36.1-r5\n\nP:openssh-client-default\nV:9.3-r0\np:openssh-client cmd:ssh=9.3-r0\n")
	h.write("world", "busybox>1\nopenssh-client\n")
	h.write("packages.toml", "[packages]\n\"pulled.noarch\" = {reason = \"Weak Dependency\"}\n"+
		"\"old.noarch\" = {reason = \"User\"}\n")
	h.write("rpm", "#!/bin/sh\necho 'old|noarch|installed|2.0-1|same|'; echo 'pulled|noarch|installed|1-1|same|'")
	return h
}

func (h standInHost) write(name, text string) { testbed.Write(h.t, h.dir+"/"+name, text, 0o755) }

func (h standInHost) run(script string) transport.Result {
	moved := strings.NewReplacer("/lib/apk/db", h.dir, "/etc/apk", h.dir, "/usr/lib/sysimage/libdnf5", h.dir)
	cmd := exec.Command("/bin/sh", "-c", moved.Replace(script))
	cmd.Env = []string{"PATH=" + h.dir}
	output, _ := cmd.CombinedOutput() // the exit code is in the result
	return transport.Result{Code: cmd.ProcessState.ExitCode(), Output: string(output)}
}

func TestPackageManagersThatCannotRunHere(t *testing.T) {
	const yum = "yum install -y --setopt=skip_missing_names_on_install=False "
	for _, c := range []struct {
		tool, names, version, state string
		verdict                     Verdict
		step                        string
	}{
		{"apk", "busybox", "1.36.1", "", Pass, ""},
		{"apk", "cmd:ssh openssh-client", "", "", Pass, ""},
		{"apk", "musl", "", "", Fail, "apk --wait 300 add musl"},
		{"apk", "busybox new", "", "", Fail, "apk --wait 300 add new"},
		{"apk", "new", "1.2.*", "", Fail, "apk --wait 300 add new~1.2"},
		{"apk", "new", "1.2.3-r0", "", Fail, "apk --wait 300 add new=1.2.3-r0"},
		{"apk", "musl new", "", "absent", Fail, "apk --wait 300 del musl\nmusl stays: another package needs it"},
		{"dnf5", "old", "", "", Pass, ""},
		{"dnf5", "pulled", "", "", Fail, "dnf5 -y mark user pulled.noarch"},
		{"microdnf", "new old", "", "", Fail, "microdnf install -y new"},
		{"microdnf", "new.i686", "1.0", "", Fail, "microdnf install -y new-1.0.i686"},
		{"yum", "new old", "", "", Fail, yum + "--exclude=old new"},
		{"yum", "old", "1.0", "", Fail, yum + "old-1.0\nyum downgrade -y old-1.0"},
	} {
		host := newStandInHost(t, c.tool)
		p := &Package{Packages: strings.Fields(c.names), Version: c.version, State: c.state}
		if got := p.judge(host.run(p.probe(checking{}).script), checking{}); got.Verdict != c.verdict {
			t.Errorf("%s, %+v: got %+v, want %s", c.tool, p, got, c.verdict)
		}
		if got := strings.TrimSpace(host.run(p.applyScript(ApplyInput{})).Output); got != c.step {
			t.Errorf("%s, %+v\n got: %s\nwant: %s", c.tool, p, got, c.step)
		}
	}
}

// A host's own manager is the one that has itself installed.
func TestAManagerBesideAnother(t *testing.T) {
	for dpkgQuery, want := range map[string]string{"exit 0": "apt", "exit 1": "dnf"} {
		host := newStandInHost(t)
		host.write("dpkg-query", "#!/bin/sh\n"+dpkgQuery)
		got := host.run(packageListShell + "choose_manager; printf %s $manager")
		if got.Output != want {
			t.Errorf("where dpkg-query -s dpkg does %s: got %q, want %s", dpkgQuery, got.Output, want)
		}
	}
}
