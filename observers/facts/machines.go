package facts

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/refusal"
)

const localhost = "localhost"

// A named machine is one that the flags give.
type named struct {
	*manifest.Machine
	byNameAlone bool // so a machine of the manifest with that name is the one that is meant
}

// namedMachines reads the hosts and the inventory of a choice.
func (c Choice) namedMachines() ([]named, error) {
	var machines []named
	if c.SSHConfig != "" && len(c.Hosts) == 0 && c.Inventory == "" {
		return nil, refusal.Invalid.Errorf("--ssh-config goes with --host or --inventory")
	}
	for _, destination := range c.Hosts {
		m, err := parseHost(destination, c.SSHConfig != "")
		if err != nil {
			return nil, err
		}
		machines = append(machines, named{m, c.SSHConfig == ""})
	}
	if c.Inventory != "" {
		listed, err := manifest.ReadInventory(c.Inventory)
		if err != nil {
			return nil, err
		}
		if len(listed) == 0 {
			return nil, refusal.Invalid.Errorf("the inventory %s has no host", c.Inventory)
		}
		for _, m := range listed {
			machines = append(machines, named{Machine: m})
		}
	}
	return machines, c.configureSSH(machines)
}

func (c Choice) configureSSH(machines []named) error {
	config, err := filepath.Abs(c.SSHConfig)
	for _, m := range machines {
		if c.SSHConfig != "" && m.Endpoint.Kind == transport.SSH {
			m.Endpoint.Config = config
			m.Endpoint.Via = config
		}
	}
	return err
}

// parseHost reads [USER@]HOST[:PORT]. The machine's name is all but the user.
func parseHost(destination string, overSSH bool) (*manifest.Machine, error) {
	at := strings.LastIndexByte(destination, '@')
	name := destination[at+1:]
	endpoint := transport.Endpoint{Kind: transport.SSH, Addr: name, User: destination[:max(at, 0)]}
	isOdd := func(r rune) bool { return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) }
	isValid := name != "" && name[0] != '-' && !strings.ContainsFunc(destination, isOdd)
	if addr, port, err := net.SplitHostPort(name); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		isValid = isValid && err == nil && addr != ""
		endpoint.Addr = addr
		endpoint.Port = int(number)
	}
	if !isValid {
		return nil, refusal.Invalid.Errorf("--host takes [USER@]HOST[:PORT], not %q", destination)
	}
	if destination == localhost && !overSSH {
		endpoint.Kind = transport.Local
	}
	return &manifest.Machine{Name: name, Endpoint: endpoint}, nil
}

// hosts resolves a choice, and stores the machines that are new.
func (c Choice) hosts(tx *db.Tx, given []named, config manifest.Facts) ([]*ledger.Host, error) {
	known := ledger.LiveHosts(tx)
	switch {
	case len(given) > 0:
		return c.admitAll(tx, given)
	case len(c.Machines) > 0 && !slices.Equal(c.Machines, []string{localhost}):
		names, err := ledger.SelectMachines(tx, c.Machines)
		return withNames(known, names), err
	}
	names := config.Machines
	if names == nil {
		const declared = `
			SELECT name FROM host
			WHERE NOT undeclared AND (name <> 'localhost' OR EXISTS (SELECT 1 FROM instance WHERE host = host.key))`
		names = db.All[string](tx.Query(declared))
	}
	hosts := withNames(known, names)
	if len(hosts) > 0 && len(c.Machines) == 0 {
		return hosts, nil
	}
	here, _ := parseHost(localhost, false)
	return c.admitAll(tx, []named{{here, true}})
}

func withNames(hosts []*ledger.Host, names []string) []*ledger.Host {
	names = slices.Sorted(slices.Values(names))
	return slices.DeleteFunc(hosts, func(h *ledger.Host) bool {
		_, isNamed := slices.BinarySearch(names, h.Name)
		return !isNamed
	})
}

func (c Choice) admitAll(tx *db.Tx, given []named) ([]*ledger.Host, error) {
	given, err := c.narrow(given)
	if err != nil {
		return nil, err
	}
	var hosts []*ledger.Host
	routes := map[string]string{}
	for _, m := range given {
		route, isRepeat := routes[m.Name]
		if isRepeat && route != m.Endpoint.Route() {
			return nil, refusal.Invalid.Errorf("two hosts are called %s: %s and %s", m.Name, route, m.Endpoint.Route())
		}
		if isRepeat {
			continue
		}
		routes[m.Name] = m.Endpoint.Route()
		host, err := admit(tx, m)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// admit returns the host for a machine that the flags name, and stores it if it is new.
// It never lets a flag change how the manifest's machine is reached, nor put another host's facts under its name.
func admit(tx *db.Tx, m named) (*ledger.Host, error) {
	declared := ledger.DeclaredHost(tx, m.Name)
	switch {
	case declared == nil:
		return &ledger.Host{Key: load.Undeclared(tx, m.Machine), Name: m.Name, Endpoint: m.Endpoint}, nil
	case declared.Endpoint.Address() == m.Endpoint.Address() && !m.byNameAlone:
		declared.Endpoint = m.Endpoint
	case m.byNameAlone && (m.Endpoint.User == "" || declared.Endpoint.Kind == transport.SSH):
		declared.Endpoint.User = cmp.Or(m.Endpoint.User, declared.Endpoint.User)
	default:
		return nil, refusal.Invalid.Errorf("the manifest's machine %s is at %q, not %q: use another store, with --db",
			m.Name, declared.Endpoint.Address(), m.Endpoint.Address())
	}
	return declared, nil
}

// narrow keeps those that --machine selects.
func (c Choice) narrow(given []named) ([]named, error) {
	if len(c.Machines) == 0 {
		return given, nil
	}
	hosts := make([]*ledger.Host, len(given))
	for i, m := range given {
		hosts[i] = &ledger.Host{Name: m.Name, Roles: m.Roles}
	}
	names, err := ledger.SelectAmong(hosts, nil, c.Machines)
	return slices.DeleteFunc(given, func(m named) bool { return !slices.Contains(names, m.Name) }), err
}
