package manifest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/state/state/internal/manifest/jinja"
)

// ansibleFacts derive what Ansible's setup gives from the stored facts, by key of ansible_facts.
var ansibleFacts = map[string]func(hostFacts) jinja.Value{
	"system":       storedFact("system"),
	"kernel":       storedFact("kernel"),
	"machine":      storedFact("arch"),
	"architecture": architecture,
	"pkg_mgr":      storedFact("package_manager"),
	"service_mgr":  storedFact("init"),

	"nodename": storedFact("hostname"),
	"hostname": func(f hostFacts) jinja.Value { return jinja.Text(beforeDot(f.text("hostname"))) },
	"fqdn":     storedFact("fqdn"),
	"domain":   func(f hostFacts) jinja.Value { return jinja.Text(afterDot(f.text("fqdn"))) },

	"distribution":               ofDistribution(func(_ hostFacts, d distribution) string { return d.name }),
	"os_family":                  ofDistribution(func(_ hostFacts, d distribution) string { return d.family }),
	"distribution_version":       ofDistribution(distributionVersion),
	"distribution_major_version": ofDistribution(distributionMajorVersion),
	"distribution_release":       ofDistribution(distributionRelease),

	"processor_count":            storedFact("cpu.sockets"),
	"processor_cores":            storedFact("cpu.cores"),
	"processor_threads_per_core": storedFact("cpu.threads"),
	"processor_vcpus":            virtualCPUs,
	"memtotal_mb":                mebibytes("memory_bytes"),
	"swaptotal_mb":               mebibytes("swap_bytes"),

	"default_ipv4":       defaultRoute("ipv4"),
	"default_ipv6":       defaultRoute("ipv6"),
	"all_ipv4_addresses": addresses("ipv4.addresses"),
	"all_ipv6_addresses": addresses("ipv6.addresses"),
}

// otherAnsibleFacts matches those that Ansible gathers on Linux and we don't, and the usual names of interfaces.
var otherAnsibleFacts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(`
		apparmor bios_.* board_.* chassis_.* cmdline date_time device_links devices distribution_.* dns
		effective_(user|group)_id env fibre_channel_wwn fips flags form_factor hostnqn interfaces is_chroot iscsi_iqn
		kernel_version loadavg local locally_reachable_ips lsb lvm machine_id memfree_mb memory_mb mounts packages
		proc_cmdline processor processor_nproc product_.* python python_version real_(user|group)_id selinux
		selinux_python_present services ssh_host_key_.*_public(_keytype)? swapfree_mb system_capabilities(_enforced)?
		system_vendor systemd uptime_seconds user_(dir|gecos|gid|id|shell|uid) userspace_.* virtualization_.*
		lo (eth|en[ops]|em|ib|bond|team|br|virbr|vmbr|docker|vlan|tun|tap|wg|wlan|wlp|tailscale)[0-9].* (enx|veth|br_).*
	`), "|") + `)$`)
})

func isAnsibleFact(key string) bool {
	return ansibleFacts[key] != nil || otherAnsibleFacts().MatchString(key)
}

// ansibleFactNames has one that we lack, so that a template which writes them all out fails.
func ansibleFactNames() []string { return append(slices.Sorted(maps.Keys(ansibleFacts)), "date_time") }

func storedFact(name string) func(hostFacts) jinja.Value {
	return func(f hostFacts) jinja.Value { return f.value(name) }
}

func beforeDot(text string) string {
	before, _, _ := strings.Cut(text, ".")
	return before
}

func afterDot(text string) string {
	_, after, _ := strings.Cut(text, ".")
	return after
}

func architecture(f hostFacts) jinja.Value {
	arch := f.text("arch")
	if slices.Contains([]string{"i486", "i586", "i686"}, arch) {
		arch = "i386"
	}
	return jinja.Text(arch)
}

func virtualCPUs(f hostFacts) jinja.Value {
	if _, has := f.lookUp("cpu.sockets"); !has {
		return f.value("cpus")
	}
	return jinja.Int(f.number("cpu.sockets") * f.number("cpu.cores") * f.number("cpu.threads"))
}

func mebibytes(name string) func(hostFacts) jinja.Value {
	return func(f hostFacts) jinja.Value { return jinja.Int(f.number(name) >> 20) }
}

func addresses(name string) func(hostFacts) jinja.Value {
	return func(f hostFacts) jinja.Value {
		list, has := f.lookUp(name)
		if !has {
			return f.lacks(name)
		}
		return jinja.Texts(strings.Fields(list))
	}
}

// defaultRoute is empty on a host that has none, and undefined on one without the program ip.
func defaultRoute(family string) func(hostFacts) jinja.Value {
	return func(f hostFacts) jinja.Value {
		route := &jinja.Mapping{}
		if _, hasRoute := f.lookUp(family + ".interface"); !hasRoute {
			if _, hasIP := f.lookUp(family + ".addresses"); !hasIP {
				return f.lacks(family + ".address")
			}
			return route
		}
		for _, key := range []string{"gateway", "interface", "address"} {
			if text, has := f.lookUp(family + "." + key); has {
				route.Set(key, jinja.Text(text))
			}
		}
		for _, key := range strings.Fields("alias broadcast macaddress mtu netmask network prefix scope type") {
			route.Set(key, notGathered("ansible_default_"+family+"."+key))
		}
		return route
	}
}

// A distribution is Ansible's names for one.
type distribution struct{ name, family string }

// distributions are by the ID of os-release.
var distributions = map[string]distribution{
	"debian":        {"Debian", "Debian"},
	"ubuntu":        {"Ubuntu", "Debian"},
	"rhel":          {"RedHat", "RedHat"},
	"centos":        {"CentOS", "RedHat"},
	"rocky":         {"Rocky", "RedHat"},
	"almalinux":     {"AlmaLinux", "RedHat"},
	"ol":            {"OracleLinux", "RedHat"},
	"fedora":        {"Fedora", "RedHat"},
	"amzn":          {"Amazon", "RedHat"},
	"alpine":        {"Alpine", "Alpine"},
	"opensuse-leap": {"openSUSE Leap", "Suse"},
	"sles":          {"SLES", "Suse"},
}

// ofDistribution doesn't guess at another distribution, since Ansible has a rule of its own for nearly each.
func ofDistribution(derive func(hostFacts, distribution) string) func(hostFacts) jinja.Value {
	return func(f hostFacts) jinja.Value {
		id := f.text("os.id")
		known, isKnown := distributions[id]
		if !isKnown {
			return jinja.Failure("state doesn't know what Ansible calls the system %q of %s: use machine.facts.os",
				id, f.machine.Name)
		}
		return jinja.Text(derive(f, known))
	}
}

func distributionVersion(f hostFacts, d distribution) string {
	if d.name == "Debian" || d.name == "CentOS" {
		if version, has := f.lookUp("os.point_version"); has {
			return version
		}
	}
	return cmp.Or(f.text("os.version"), "NA")
}

func distributionMajorVersion(f hostFacts, _ distribution) string {
	return cmp.Or(beforeDot(f.text("os.version")), "NA")
}

func distributionRelease(f hostFacts, d distribution) string {
	if d.family == "Suse" {
		return cmp.Or(afterDot(f.text("os.version")), "0")
	}
	if codename, has := f.lookUp("os.codename"); has {
		return codename
	}
	name := f.text("os.name")
	if strings.HasPrefix(name, "CentOS Stream") {
		return "Stream"
	}
	_, inBrackets, _ := strings.Cut(name, "(")
	return cmp.Or(strings.TrimSuffix(inBrackets, ")"), "NA")
}
