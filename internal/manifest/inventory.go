package manifest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/yamldoc"
)

// readInventories returns their hosts by machine name, with their groups as roles.
func (r *reader) readInventories(names []word) hostSet {
	if len(names) == 0 {
		return hostSet{}
	}
	config := r.readAnsibleConfig()
	all := inventory.New(r.Walker)
	for _, name := range names {
		root, err := r.parseInventory(resolvePath(r.dir, name.text))
		if err != nil {
			r.Errorf(name.at, "can't read the inventory: %v", err)
			continue
		}
		all.Add(root)
	}
	r.watchWhatAnsibleRead(all)
	r.roster = roster{hosts: all.HostOrder, groups: all.Groups}
	hosts := hostSet{}
	for _, listed := range all.Hosts {
		name := asName(listed.Name)
		if other := hosts[name]; other != nil {
			r.Errorf(listed.At, "the hosts %q and %q would both be the machine %s",
				other.listed.Name, listed.Name, name)
			continue
		}
		listed.Config = config
		hosts[name] = &host{at: listed.At, listed: *listed, keys: machineKeys{Roles: listed.Groups}}
		if listed.Locked() != nil {
			r.hasLockedVault = true
			r.files.remember(Input{Path: lockedVaultInput, Hash: "locked"})
		}
	}
	return hosts
}

// These inputs are no files.
const (
	ansibleEnvironmentInput = "$ANSIBLE_*"

	// lockedVaultInput never counts as unchanged. The password may turn up at any time, and watching its file
	// would put its hash in the store.
	lockedVaultInput = "$ANSIBLE_VAULT"
)

func hashAnsibleEnvironment() string {
	return hashHex([]byte(strings.Join(inventory.Environment(), "\x00")))
}

// readAnsibleConfig also watches the places that have no config yet.
func (r *reader) readAnsibleConfig() inventory.Config {
	for _, path := range inventory.ConfigFiles(r.dir) {
		_, _ = r.files.readFile(path) // Ansible passes over a file that can't be read
	}
	r.files.remember(Input{Path: ansibleEnvironmentInput, Hash: hashAnsibleEnvironment()})
	return inventory.ReadConfig(r.dir)
}

// parseInventory returns the JSON of ansible-inventory --list, which is either in the file or made from it.
func (r *reader) parseInventory(path string) (yamldoc.Value, error) {
	if isFolder(path) {
		r.files.watchTree(path)
		return r.parseThroughAnsible(path)
	}
	data, err := r.files.readFile(path)
	if err != nil {
		return yamldoc.Value{}, err
	}
	if inventory.IsListing(data) {
		return r.parse(path, data), nil
	}
	r.watchVarsIn(filepath.Dir(path))
	return r.parseThroughAnsible(path)
}

func (r *reader) watchVarsIn(dir string) {
	for _, name := range []string{"group_vars", "host_vars"} {
		if path := filepath.Join(dir, name); !r.files.known[path] {
			r.files.watchTree(path)
		}
	}
}

// watchWhatAnsibleRead adds what couldn't be watched beforehand: ansible.cfg's playbook_dir, and files behind links.
func (r *reader) watchWhatAnsibleRead(all *inventory.Inventory) {
	for _, dir := range all.VarsFolders {
		r.watchVarsIn(dir)
	}
	for _, path := range all.Files {
		if r.files.known[path] {
			continue
		}
		_, _ = r.files.readFile(path) // one that has gone since counts as changed when it is back
		if dir := filepath.Dir(path); !r.files.known[dir] {
			r.files.remember(folderInput(dir))
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) parseThroughAnsible(path string) (yamldoc.Value, error) {
	r.watchVarsIn(r.dir) // Ansible also looks in its working folder
	listing, err := inventory.List(path, r.dir)
	if err != nil {
		return yamldoc.Value{}, err
	}
	root := r.parse(path+" (as ansible-inventory lists it)", listing)
	if !root.IsNull() {
		inventory.RestoreKeys(root.Node)
	}
	return root, nil
}

// connection lets the manifest's keys override a host's variables.
func (h *host) connection(config inventory.Config) *inventory.Connection {
	keys := h.keys
	return h.listed.Connection(config, inventory.Overrides{
		Settings: inventory.Settings{
			Transport: keys.Transport, Addr: keys.Addr, User: keys.User, Port: keys.Port,
			SSHKey: keys.SSHKey, SSHConfig: keys.SSHConfig, Sudo: keys.Sudo,
		},
		HasCommand: len(keys.Exec) > 0 || keys.isContainer(),
		IsLocal:    keys.isLocal(keys.Addr),
		Declares:   h.declares,
	})
}

func (r *reader) inventoryEndpoint(host *host) transport.Endpoint {
	keys := host.keys
	c := host.connection(host.listed.Config)
	keys.Transport, keys.Addr, keys.Port = c.Transport, c.Addr, c.Port
	keys.User, keys.SSHKey, keys.Sudo = c.User, c.SSHKey, c.Sudo

	endpoint := r.endpoint(host.listed.Name, &keys, host.at)
	if endpoint.Kind == transport.SSH {
		c.AddSSHOptions(&endpoint, r.dir)
		if strings.Contains(endpoint.Program, "/") {
			endpoint.Program = resolvePath(r.dir, endpoint.Program)
		}
	}
	if c.Refusal != "" {
		return endpoint.Refused(c.Refusal)
	}
	return endpoint
}

// forTemplates gives {{machine.addr}} and {{machine.user}} the host's own variables.
// That isn't always how the machine is reached, but the hashes of stored units rest on it.
// For that reason ansible.cfg has no say here.
func (h *host) forTemplates(machine Machine) *Machine {
	addr, user := h.listed.OwnLogin()
	withoutConfig := h.connection(inventory.Config{})
	if !h.declares("addr") {
		machine.Endpoint.Addr = cmp.Or(addr, h.listed.Name, machine.Name)
	}
	if !h.declares("user") {
		machine.Endpoint.User = cmp.Or(user, withoutConfig.User)
	}
	if machine.Endpoint.User == "" && withoutConfig.Refusal != "" {
		machine.Endpoint.User = "unknown" // nothing runs there, and the rest of the manifest must load
	}
	return &machine
}

// encryptedField says why a field of the machine can't be used, if it comes from a vault.
func (r *reader) encryptedField(m *Machine, field string) error {
	host := r.values[m].host
	if host.declares(field) || !host.listed.HidesLogin(field) {
		return nil
	}
	return fmt.Errorf("the %s of %s is encrypted, or may be: set %s under machines", field, m.Name, field)
}
