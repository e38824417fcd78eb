package manifest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/state/state/internal/transport"
)

const localhost = "localhost"

type machineKeys struct {
	Addr      string   `json:"addr" doc:"A host name, an address or an ssh alias; by default the machine's name."`
	User      string   `json:"user" doc:"The ssh login."`
	Port      int      `json:"port" doc:"The ssh port."`
	SSHKey    string   `json:"ssh_key" doc:"A private key's file."`
	SSHConfig string   `json:"ssh_config" doc:"A config file for ssh, in place of the user's."`
	Sudo      bool     `json:"sudo" doc:"Run checks and commands under sudo -n."`
	Roles     []string `json:"roles" doc:"Names for machine: role:NAME."`
	Hostname  string   `json:"hostname" doc:"For {{machine.hostname}}; by default the machine's name."`
	Arch      string   `json:"arch" doc:"For {{machine.arch}}."`
	Transport string   `json:"transport" enum:"local,ssh,container" doc:"How to reach it, where addr doesn't tell."`
	Exec      []string `json:"exec" doc:"A command that runs its arguments on the machine, such as [docker, exec, -i, web]."`
	Container value    `json:"container" doc:"Short for exec: [RUNTIME, exec, -i, NAME]."`
}

type containerKeys struct {
	Runtime string `json:"runtime" doc:"By default docker."`
	Name    string `json:"name" doc:"The container's name; by default the machine's."`
}

// A Cluster says where CD Applications are read from. It is stored as JSON.
type Cluster struct {
	Name       string   `json:"name"`
	Kubeconfig string   `json:"kubeconfig,omitempty" doc:"By default what kubectl would read, or a pod's service account."`
	Context    string   `json:"context,omitempty" doc:"By default the kubeconfig's current one."`
	Namespaces []string `json:"namespaces,omitempty" doc:"By default all."`
	Git        bool     `json:"git,omitempty" doc:"Ask each repository what its target revision is now."`
	GitLocal   bool     `json:"git_local,omitempty" doc:"Also ask repositories that are local paths."`
	From       string   `json:"from,omitempty" doc:"A saved listing to read in place of the cluster."`
}

func resolvePath(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (r *reader) validName(name string, at place) bool {
	bad := func(c rune) bool { return c == '/' || c == '@' || unicode.IsSpace(c) || unicode.IsControl(c) }
	if name == "" || strings.ContainsFunc(name, bad) {
		r.errorf(at, "%q can't be a name: names hold no /, @ or white space", name)
		return false
	}
	return true
}

// readMachines lets the manifest's keys override the inventory's, and adds up their roles.
func (r *reader) readMachines(top *topLevel) {
	hosts := map[string]*machineKeys{}
	places := map[string]place{}
	for _, inventory := range top.inventories {
		r.readInventory(inventory, hosts, places)
	}
	for _, e := range top.machines {
		if hosts[e.key] == nil {
			hosts[e.key] = &machineKeys{}
		}
		places[e.key] = e.at
		r.decodeAll(e.value, hosts[e.key])
	}
	declaresLocalhost := hosts[localhost] != nil || !top.hasFleet
	if hosts[localhost] == nil {
		hosts[localhost] = &machineKeys{}
	}
	names := keysOf(hosts)()
	slices.Sort(names)
	for _, name := range names {
		r.validName(name, places[name])
		keys := hosts[name]
		slices.Sort(keys.Roles)
		machine := &Machine{
			Name: name, Hostname: cmp.Or(keys.Hostname, name), Arch: keys.Arch, Roles: slices.Compact(keys.Roles),
			Endpoint: r.endpoint(name, keys, places[name]),
		}
		r.Machines, r.machines[name] = append(r.Machines, machine), machine
		for _, role := range machine.Roles {
			r.roles[role] = append(r.roles[role], machine)
		}
		if name != localhost || declaresLocalhost {
			r.everyHost = append(r.everyHost, machine)
		}
	}
}

func (r *reader) endpoint(name string, keys *machineKeys, at place) transport.Endpoint {
	e := transport.Endpoint{Addr: cmp.Or(keys.Addr, name), User: keys.User, Sudo: keys.Sudo, Dir: r.dir}
	isContainer := keys.Transport == "container" || keys.Transport == "" && (!keys.Container.isNull() || keys.Addr == "container")
	isLoopback := e.Addr == localhost || e.Addr == "127.0.0.1"
	switch {
	case len(keys.Exec) > 0:
		if keys.Transport == "local" || keys.Transport == "ssh" || !keys.Container.isNull() {
			r.errorf(at, "machine %s has exec, which leaves no room for another transport", name)
		}
		e.Kind, e.Exec = transport.Exec, keys.Exec
	case isContainer:
		var container containerKeys
		for _, extra := range r.decode(r.entries(keys.Container), &container, scope{}) {
			r.ignored = append(r.ignored, "container."+extra.key)
		}
		if container.Name == "" && keys.Addr == "container" {
			container.Name = "forjar-" + cmp.Or(keys.Hostname, name) // as forjar names it
		}
		e.Kind, e.Exec = transport.Exec, []string{cmp.Or(container.Runtime, "docker"), "exec", "-i", cmp.Or(container.Name, name)}
	case keys.Transport == "local", keys.Transport == "" && isLoopback && keys.Port == 0 && keys.SSHConfig == "":
		e.Kind = transport.Local
	default:
		e.Kind, e.Dir, e.Port = transport.SSH, "", keys.Port
		e.Key, e.Config = resolvePath(r.dir, keys.SSHKey), resolvePath(r.dir, keys.SSHConfig)
		if keys.SSHConfig != "" {
			e.Via = filepath.Clean(keys.SSHConfig)
		}
		if keys.Port > 65535 {
			r.errorf(at, "machine %s: %d is not a port", name, keys.Port)
		}
	}
	return e
}

// selectMachines resolves names, role:NAME and all, to machines sorted by name.
func (r *reader) selectMachines(selectors []word, at place) []*Machine {
	if len(selectors) == 0 {
		r.errorf(at, "machine is an empty list")
	}
	var selected []*Machine
	for _, w := range selectors {
		var machines []*Machine
		if role, isRole := strings.CutPrefix(w.text, "role:"); isRole {
			// A typo must not turn a role's units into ghosts.
			if machines = r.roles[strings.TrimSpace(role)]; machines == nil {
				r.errorf(w.at, "no machine has the role %q%s", role, r.hint(role, keysOf(r.roles)))
			}
		} else if machine := r.machines[w.text]; machine != nil {
			machines = []*Machine{machine}
		} else if w.text == "all" {
			if machines = r.everyHost; machines == nil {
				r.errorf(w.at, "all means no machine here: are the machines or the inventory cut short? For this one, write localhost")
			}
		} else {
			r.errorf(w.at, "unknown machine %q%s", w.text, r.hint(w.text, keysOf(r.machines)))
		}
		if len(selectors) == 1 {
			return machines
		}
		selected = append(selected, machines...)
	}
	slices.SortFunc(selected, func(a, b *Machine) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(selected)
}

func (r *reader) readClusters(entries []entry) {
	for _, e := range entries {
		cluster := Cluster{Name: e.key}
		r.decodeAll(e.value, &cluster)
		cluster.Kubeconfig, cluster.From = resolvePath(r.dir, cluster.Kubeconfig), resolvePath(r.dir, cluster.From)
		r.Clusters = append(r.Clusters, cluster)
	}
}
