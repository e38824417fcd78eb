package manifest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/yamldoc"
)

const localhost = "localhost"

type machineKeys struct {
	Addr      string        `json:"addr" doc:"A host name, an address or an ssh alias; by default the machine's name."`
	User      string        `json:"user" doc:"The ssh login."`
	Port      int           `json:"port" doc:"The ssh port."`
	SSHKey    string        `json:"ssh_key" doc:"A private key's file."`
	SSHConfig string        `json:"ssh_config" doc:"A config file for ssh, in place of the user's."`
	Sudo      bool          `json:"sudo" doc:"Run checks and commands under sudo -n."`
	Roles     []string      `json:"roles" doc:"Names for machine: role:NAME."`
	Params    yamldoc.Value `json:"params" doc:"Its own values, which beat those of its roles and the top level."`
	Hostname  string        `json:"hostname" doc:"For {{machine.hostname}}; by default the machine's name."`
	Arch      string        `json:"arch" doc:"For {{machine.arch}}."`
	Transport string        `json:"transport" enum:"local,ssh,container" doc:"How to reach it, where addr doesn't tell."`
	Exec      []string      `json:"exec" doc:"A command that runs its arguments on the machine, such as [docker, exec, -i, web]."`
	Container yamldoc.Value `json:"container" doc:"Short for exec: [RUNTIME, exec, -i, NAME]."`
}

type containerKeys struct {
	Runtime string `json:"runtime" doc:"By default docker."`
	Name    string `json:"name" doc:"The container's name; by default the machine's."`
}

// A host is what the inventories and the manifest have said of a machine so far.
type host struct {
	keys     machineKeys
	declared []yamldoc.Entry // the keys that the manifest gives
	at       yamldoc.Place

	listed inventory.Host // zero unless an inventory has it
}

func (h *host) declares(key string) bool {
	_, ok := yamldoc.Find(h.declared, key)
	return ok
}

// A hostSet holds hosts by name.
type hostSet map[string]*host

// ensure returns the host of that name, which it adds if it is new.
func (s hostSet) ensure(name string, at yamldoc.Place) *host {
	if s[name] == nil {
		s[name] = &host{at: at}
	}
	return s[name]
}

// readMachines lets the manifest's keys override the inventory's, and adds up their roles.
func (r *reader) readMachines(top *topLevel) {
	var inventories []word
	for _, name := range top.inventories {
		inventories = append(inventories, word{r.text(name, scope{}), name.Place()})
	}
	hosts := r.readInventories(inventories)
	for _, e := range top.machines {
		name := e.Key
		if hosts[asName(name)] != nil {
			name = asName(name)
		}
		host := hosts.ensure(name, e.At)
		host.at = e.At // errors point to the manifest rather than the inventory
		host.declared = append(host.declared, r.Entries(e.Value)...)
		unknown := r.decode(r.Entries(e.Value), &host.keys, scope{})
		r.rejectKeys(withoutForjarDefaults(unknown, forjarMachineKeys), &host.keys)
	}
	roles := r.readRoles(top.roles)
	allHasLocalhost := hosts[localhost] != nil || !top.hasFleet
	hosts.ensure(localhost, yamldoc.Place{})
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		machine := r.addMachine(name, hosts[name], roles)
		if name != localhost || allHasLocalhost {
			r.everyHost = append(r.everyHost, machine)
		}
	}
	r.allParams = r.paramNames()
	r.completeRoster(top)
	for _, role := range top.roles {
		if r.roles[role.Key] == nil && len(roles[role.Key]) > 0 {
			hint := cmp.Or(r.hint(role.Key, keysOf(r.roles)), ": give a machine that role, or take it out")
			r.Errorf(role.At, "no machine has the role %q, so its params would go unused%s", role.Key, hint)
		}
	}
}

// addMachine returns the machine as templates see it.
func (r *reader) addMachine(name string, host *host, roles roleParams) *Machine {
	r.validName(name, host.at)
	keys := &host.keys
	slices.Sort(keys.Roles)
	machine := &Machine{
		Name:     name,
		Hostname: cmp.Or(keys.Hostname, host.listed.Name, name),
		Arch:     keys.Arch,
		Roles:    slices.Compact(keys.Roles),
	}
	r.Machines = append(r.Machines, machine)
	if host.listed.Name != "" {
		machine.Endpoint = r.inventoryEndpoint(host)
		machine = host.forTemplates(*machine)
	} else {
		machine.Endpoint = r.endpoint(name, keys, host.at)
	}
	machine.route = machine.Endpoint.Route()
	r.machines[name] = machine
	r.addValues(machine, host, roles)
	for _, role := range machine.Roles {
		r.roles[role] = append(r.roles[role], machine)
	}
	return machine
}

func (r *reader) endpoint(name string, keys *machineKeys, at yamldoc.Place) transport.Endpoint {
	e := transport.Endpoint{Addr: cmp.Or(keys.Addr, name), User: keys.User, Sudo: keys.Sudo, Dir: r.dir}
	switch {
	case len(keys.Exec) > 0:
		if keys.Transport == "local" || keys.Transport == "ssh" || !keys.Container.IsNull() {
			r.Errorf(at, "machine %s has exec, which leaves no room for another transport", name)
		}
		e.Kind = transport.Exec
		e.Exec = keys.Exec
	case keys.isContainer():
		e.Kind = transport.Exec
		e.Exec = r.containerCommand(name, keys)
	case keys.isLocal(e.Addr):
		e.Kind = transport.Local
	default:
		if keys.Port > 65535 {
			r.Errorf(at, "machine %s: %d is not a port", name, keys.Port)
		}
		e.Kind = transport.SSH
		e.Dir = ""
		e.Port = keys.Port
		e.Key = resolvePath(r.dir, keys.SSHKey)
		e.Config = resolvePath(r.dir, keys.SSHConfig)
		if keys.SSHConfig != "" {
			e.Via = filepath.Clean(keys.SSHConfig)
		}
	}
	return e
}

func (keys *machineKeys) isContainer() bool {
	if keys.Transport != "" {
		return keys.Transport == "container"
	}
	return !keys.Container.IsNull() || keys.Addr == "container"
}

func (keys *machineKeys) isLocal(addr string) bool {
	if keys.Transport != "" {
		return keys.Transport == "local"
	}
	isLoopback := addr == localhost || addr == "127.0.0.1"
	return isLoopback && keys.Port == 0 && keys.SSHConfig == ""
}

func (r *reader) containerCommand(machine string, keys *machineKeys) []string {
	var container containerKeys
	others := r.decode(r.Entries(keys.Container), &container, scope{})
	for _, e := range others {
		r.ignored = append(r.ignored, "container."+e.Key)
	}
	if container.Name == "" && keys.Addr == "container" {
		container.Name = "forjar-" + cmp.Or(keys.Hostname, machine) // as forjar names it
	}
	return []string{cmp.Or(container.Runtime, "docker"), "exec", "-i", cmp.Or(container.Name, machine)}
}
