package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

var (
	distributionFacts = strings.Fields(`distribution os_family distribution_version distribution_major_version
		distribution_release pkg_mgr`)
	otherFacts = strings.Fields(`system kernel machine architecture service_mgr nodename hostname fqdn domain
		processor_count processor_cores processor_threads_per_core processor_vcpus memtotal_mb swaptotal_mb
		all_ipv4_addresses all_ipv6_addresses default_ipv4.address default_ipv4.interface default_ipv4.gateway
		default_ipv6.address`)
)

// A factsComparison has one machine, which both state and Ansible reach.
type factsComparison struct {
	*project
	python string
}

// compareFactsOn takes a nil host for this machine.
func compareFactsOn(t *testing.T, host *testbed.Chroot) factsComparison {
	testbed.Program(t, "ansible")
	c := factsComparison{newProject(t, ""), "auto_silent"}
	machine := "addr: localhost"
	if host != nil {
		machine = host.Machine(t, "root")
		c.python = pythonOf(c.project, machine)
		c.onHost(host, "echo 127.0.1.1 box.example.test box >/etc/hosts")
	}
	c.write("state.yaml", fmt.Sprintf("machines: {box: {%s}}\nresources: {facts: {%s}}", machine,
		"type: file, machine: box, template: facts.j2, path: "+c.path("facts.json")))
	c.env = append(c.env, "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+c.path(".ansible"), "ANSIBLE_PIPELINING=1",
		"ANSIBLE_REMOTE_TMP="+c.path(".ansible"))
	return c
}

// pythonOf writes a program that runs a chroot's Python, so that Ansible's modules run there.
func pythonOf(p *project, machine string) string {
	door := strings.TrimSuffix(strings.TrimPrefix(machine, "exec: [sh, "), "]")
	testbed.Write(p.t, p.path("python"), "#!/bin/sh\nexec sh "+door+` python3 "$@"`+"\n", 0o755)
	return p.path("python")
}

func (p *project) onHost(host *testbed.Chroot, script string) string {
	p.t.Helper()
	output, err := host.Command(script).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (c factsComparison) ours(host *testbed.Chroot, names []string) (facts map[string]any) {
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, fmt.Sprintf("'%s': ansible_%[1]s | default(none)", name))
	}
	c.write("facts.j2", "{{ {"+strings.Join(pairs, ", ")+"} | to_json }}")
	if host == nil {
		c.run(0, "apply --yes")
		testbed.Must(c.t, json.Unmarshal([]byte(c.read("facts.json")), &facts))
		return facts
	}
	c.onHost(host, "mkdir -p "+c.dir)
	c.run(0, "apply --yes")
	testbed.Must(c.t, json.Unmarshal([]byte(c.onHost(host, "cat "+c.path("facts.json"))), &facts))
	return facts
}

func (c factsComparison) wantAnsibles(host *testbed.Chroot, names []string) {
	subset := "!all,!min,distribution,pkg_mgr"
	if len(names) > len(distributionFacts) {
		subset = "hardware,network"
	}
	c.shell("ansible all -i box, -c local -m setup -a 'gather_subset=" + subset + "' --tree theirs " +
		"-e ansible_python_interpreter=" + c.python)
	var theirs struct {
		Facts map[string]any `json:"ansible_facts"`
	}
	testbed.Must(c.t, json.Unmarshal([]byte(c.read("theirs/box")), &theirs))
	ours := c.ours(host, names)
	for _, name := range names {
		fact, key, hasKey := strings.Cut(name, ".")
		want := theirs.Facts["ansible_"+fact]
		if mapping, _ := want.(map[string]any); hasKey {
			want = mapping[key]
		}
		// Debian's 2.14 gives only the major version, and the newer is the one to follow.
		isOldAnswer := name == "distribution_version" && ours["distribution"] == "Debian" &&
			want == ours["distribution_major_version"] && strings.Contains(c.shell("ansible --version"), "core 2.14")
		if !isOldAnswer && !reflect.DeepEqual(ours[name], want) {
			c.t.Errorf("on %v, ansible_%s is %#v, and Ansible's is %#v",
				theirs.Facts["ansible_distribution"], name, ours[name], want)
		}
	}
}

func TestFactsOfThisMachineAreAnsibles(t *testing.T) {
	t.Parallel()
	compareFactsOn(t, nil).wantAnsibles(nil, slices.Concat(distributionFacts, otherFacts))
}

// asRocky makes the dnf host, which is a Debian with dnf in place of apt, say that it is a Rocky Linux.
const asRocky = `rm -f /etc/debian_version /etc/os-release /usr/lib/os-release
printf '%s\n' 'NAME="Rocky Linux"' ID=rocky 'ID_LIKE="rhel centos fedora"' 'VERSION="9.4 (Blue Onyx)"' \
  'VERSION_ID="9.4"' 'PRETTY_NAME="Rocky Linux 9.4 (Blue Onyx)"' >/etc/os-release
echo 'Rocky Linux release 9.4 (Blue Onyx)' >/etc/redhat-release`

// Of the conformance hosts, only this one has the Python that Ansible needs.
func TestFactsOfTheDnfHostAreAnsibles(t *testing.T) {
	t.Parallel()
	host := testbed.StartChroot(t, "dnf", "")
	c := compareFactsOn(t, host)
	c.wantAnsibles(host, slices.Concat(distributionFacts, otherFacts))
	c.onHost(host, asRocky)
	c.wantAnsibles(host, distributionFacts)
}

// The dnf host is given release files that are modelled on each system's.
func TestFactsOfOtherDistributionsAreAnsibles(t *testing.T) {
	t.Parallel()
	host := testbed.StartChroot(t, "dnf", "")
	c := compareFactsOn(t, host)
	c.onHost(host, asRocky)
	for _, system := range []struct{ id, name, version, codename, more, file, line string }{
		{"ubuntu", "Ubuntu", "24.04", "", "VERSION_CODENAME=noble", "", ""},
		{"rhel", "Red Hat Enterprise Linux", "9.4", "Plow", "", "redhat", "Red Hat release 9.4 (Plow)"},
		{"almalinux", "AlmaLinux", "9.4", "Seafoam Ocelot", "", "redhat", "AlmaLinux release 9.4 (Seafoam Ocelot)"},
		{"centos", "CentOS Stream", "9", "", "", "centos", "CentOS Stream release 9"},
		{"fedora", "Fedora Linux", "41", "Server Edition", `VERSION_CODENAME=""`, "redhat", "Fedora release 41"},
		{"ol", "Oracle Linux Server", "9.4", "", "", "oracle", "Oracle Linux Server release 9.4"},
		{"amzn", "Amazon Linux", "2023", "", "", "", ""},
		{"alpine", "Alpine Linux", "3.20.3", "", "", "alpine", "3.20.3"},
		{"opensuse-leap", "openSUSE Leap", "15.6", "", "", "", ""},
		{"sles", "SLES", "15.6", "", `CPE_NAME="cpe:/o:suse:sles:15" VARIANT="Enterprise"`, "", ""},
	} {
		version := system.version
		if system.codename != "" {
			version += " (" + system.codename + ")"
		}
		release := fmt.Sprintf("NAME=%q\nID=%s\nVERSION=%q\nVERSION_ID=%q\nPRETTY_NAME=%q\n%s\n",
			system.name, system.id, version, system.version, system.name+" "+version, system.more)
		c.onHost(host, "rm /etc/*-release; printf %s "+testbed.Quote(release)+" >/etc/os-release")
		if system.file != "" {
			c.onHost(host, "echo "+testbed.Quote(system.line)+" >/etc/"+system.file+"-release")
		}
		c.wantAnsibles(host, distributionFacts[:len(distributionFacts)-1]) // the package manager is still dnf
	}
}

// These have no Python, so Ansible can't be asked, and only the facts that are known beforehand are checked.
func TestFactsOfHostsWithoutPython(t *testing.T) {
	t.Parallel()
	for name, family := range map[string]string{"gnu": "Debian", "rust": "Debian", "busybox": ""} {
		host := testbed.StartChroot(t, name, "")
		want := map[string]any{"system": "Linux", "hostname": "box",
			"fqdn": "box.example.test", "domain": "example.test"}
		if family != "" {
			want["os_family"] = family
			want["pkg_mgr"] = "apt"
		}
		if got := compareFactsOn(t, host).ours(host, slices.Collect(maps.Keys(want))); !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
}
