package fact

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed sh/platform.sh
var platformShell string

// PlatformMark is among what a poll of the kind facts asked for, if it listed the facts of this file. One by an older
// release didn't, so they are no change when they first appear.
const PlatformMark = "+platform"

var platformFact = regexp.MustCompile(`^(system|fqdn|os\.point_version|package_manager|init|(cpu|ipv4|ipv6)\..*)$`)

func askedOfSystem(settings Settings) []string { return append(askedCustom(settings), PlatformMark) }

func coversSystem(asked []string, name string) bool {
	if platformFact.MatchString(name) {
		return slices.Contains(asked, PlatformMark)
	}
	return coversCustom(asked, name)
}

var dottedVersion = regexp.MustCompile(`\d+\.\d+`)

func readPlatform(l *Listing, all lines, hostname string, isLikeDebian bool) {
	l.add(namedFact("system", bounded(all.first("system"))))
	l.add(namedFact("init", bounded(all.first("init"))))
	l.add(namedFact("package_manager", packageManager(all.first("manager"), isLikeDebian)))
	if version := dottedVersion.FindString(all.first("point_version")); version != "" {
		l.add(namedFact("os.point_version", bounded(version)))
	}
	readFQDN(l, all, hostname)
	for counts := range all.each("processors", 3) {
		for i, name := range []string{"cpu.sockets", "cpu.cores", "cpu.threads"} {
			if count, err := strconv.ParseInt(counts[i], 10, 64); err == nil {
				l.add(namedFact(name, count))
			}
		}
	}
	if all.has("route4") {
		readRoute(l, "ipv4", all.first("route4"))
		readRoute(l, "ipv6", all.first("route6"))
		readAddresses(l, all)
	}
}

// packageManager is the system's own, whichever others are installed beside it.
func packageManager(program string, isLikeDebian bool) string {
	switch {
	case isLikeDebian || program == "apt-get":
		return "apt"
	case program == "microdnf":
		return "dnf"
	}
	return cmp.Or(bounded(program), "unknown")
}

// readFQDN takes the first name that has a dot.
func readFQDN(l *Listing, all lines, hostname string) {
	if !all.has("names") {
		l.Gaps = append(l.Gaps, Gap{Prefix: "fqdn"})
		return
	}
	names := strings.Fields(all.first("names"))
	if len(names) == 0 {
		names = []string{hostname}
	}
	dotted := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, ".") })
	l.add(namedFact("fqdn", bounded(names[max(dotted, 0)])))
}

func readRoute(l *Listing, family, route string) {
	words := strings.Fields(route)
	for _, field := range [][2]string{{"src", "address"}, {"dev", "interface"}, {"via", "gateway"}} {
		if i := slices.Index(words, field[0]); i > 0 && i+1 < len(words) {
			l.add(namedFact(family+"."+field[1], bounded(words[i+1])))
		}
	}
}

// readAddresses lists them in the order of the devices in /sys, as Ansible does. They come and go with containers, so
// they have no history.
func readAddresses(l *Listing, all lines) {
	rank := map[string]int{}
	for i, device := range all.byTag["device"] {
		rank[device] = i
	}
	found := slices.Collect(all.each("address", 2))
	slices.SortStableFunc(found, func(a, b []string) int { return rank[a[0]] - rank[b[0]] })
	var v4, v6 []string
	for _, line := range found {
		switch address := line[1]; {
		case address == "::1" || strings.HasPrefix(address, "127."):
		case strings.Contains(address, ":"):
			v6 = append(v6, address)
		default:
			v4 = append(v4, address)
		}
	}
	l.addAddresses("ipv4.addresses", v4)
	l.addAddresses("ipv6.addresses", v6)
}

func (l *Listing) addAddresses(name string, addresses []string) {
	const maxBytes = 8 * maxField
	list := strings.Join(addresses, " ")
	if len(list) > maxBytes {
		l.Gaps = append(l.Gaps, Gap{Prefix: name})
		return
	}
	row := namedFact(name, list)
	row.Fleeting = true
	l.add(row)
}
