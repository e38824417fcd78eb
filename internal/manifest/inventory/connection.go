package inventory

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Settings say how to reach a host. Each is a key of a machine in the manifest.
type Settings struct {
	Transport, Addr, User string
	Port                  int
	SSHKey, SSHConfig     string
	Sudo                  bool
}

// Overrides are what the manifest says of a host. They beat its variables, even those that can't be read.
type Overrides struct {
	Settings
	HasCommand bool                  // it is reached through exec or a container
	IsLocal    bool                  // by these settings alone it would be the controller
	Declares   func(key string) bool // whether the manifest gives a key, such as ssh_key
}

// A Connection is how to reach a host, as Ansible would.
type Connection struct {
	Settings        // the manifest's, completed from the variables
	Refusal  string // the first reason why state can't connect in that way

	host     *Host
	config   Config
	given    Overrides
	paramiko bool
	program  string
	options  []sshOption
}

// Connection works out how to reach the host.
func (h *Host) Connection(config Config, given Overrides) *Connection {
	c := &Connection{Settings: given.Settings, host: h, config: config, given: given}
	c.readTransport()
	if c.Transport == "ssh" {
		c.readSSH()
	} else if addr, ok := h.variable("ansible_ssh_host", "ansible_host"); ok && !given.Declares("addr") {
		c.Addr = addr.text // only to be shown
	}
	c.readBecome()
	c.readShell()
	c.refuseUnknownRoute()
	return c
}

// refuseUnknownRoute refuses a host that a file which can't be read may send elsewhere, unless the manifest says
// how to reach it.
func (c *Connection) refuseUnknownRoute() {
	if c.given.Transport != "" || c.given.HasCommand || c.Transport == "" {
		return
	}
	c.Refusal = cmp.Or(c.Refusal, c.config.refusal)
	if c.Transport == "ssh" && c.host.opaqueVault != "" {
		c.refuse(variable{name: c.host.opaqueVault}, "can't be opened, and may say how to reach the host",
			"give Ansible the vault's password, or set transport under machines")
	}
}

// variable returns the first of the names that the host has, or else the setting of ansible.cfg for them.
func (c *Connection) variable(names ...string) (variable, bool) {
	if v, ok := c.host.variable(names...); ok {
		return v, true
	}
	if c.paramiko {
		return c.config.variable("paramiko_ssh", names...)
	}
	return c.config.variable("ssh", names...)
}

// refuse names a variable and never its value, unless the problem does, since a value may be secret.
func (c *Connection) refuse(v variable, problem, remedy string) {
	if v.isConfig {
		remedy = strings.Replace(remedy, "in the inventory", "there", 1)
	}
	c.Refusal = cmp.Or(c.Refusal, fmt.Sprintf("%s %s: %s", v.name, problem, remedy))
}

// read returns a setting, if it is set and can be known. key is the manifest's key for it, if there is one.
// names are its variables, the strongest first.
func (c *Connection) read(key string, names ...string) (variable, bool) {
	v, ok := c.variable(names...)
	if !ok || c.given.Declares(key) {
		return variable{}, false
	}
	if v.flaw == "" {
		return v, true
	}
	remedy := "give it a plain value in the inventory"
	if key != "" {
		remedy += ", or set " + key + " under machines"
	}
	c.refuse(v, v.flaw, remedy)
	return variable{}, false
}

// readBoolean takes the words that Ansible takes.
func (c *Connection) readBoolean(key string, names ...string) (value, ok bool) {
	v, ok := c.read(key, names...)
	if !ok {
		return false, false
	}
	switch strings.ToLower(strings.TrimSpace(v.text)) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return true, true
	case "false", "f", "no", "n", "off", "0", "0.0":
		return false, true
	}
	c.refuse(v, "is neither true nor false", "correct it in the inventory")
	return false, false
}

// refuseSecret refuses a password or the like, unless it is empty.
func (c *Connection) refuseSecret(remedy string, names ...string) {
	if v, ok := c.variable(names...); ok && (v.text != "" || v.flaw != "") {
		c.refuse(v, "is set, and state neither stores nor types a secret to log in", remedy)
	}
}

// pluginName is a plugin's short name, if it comes with Ansible.
func pluginName(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

// readTransport takes ssh unless something says otherwise. So does Ansible, even for a listed host called localhost.
func (c *Connection) readTransport() {
	if c.Transport != "" || c.given.HasCommand {
		return
	}
	_, saysHow := c.host.variable("ansible_connection", "ansible_port", "ansible_ssh_port", "ansible_ssh_executable",
		"ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
	if !saysHow && c.given.IsLocal {
		return
	}
	c.Transport = "ssh"
	v, ok := c.read("transport", "ansible_connection")
	if !ok {
		return
	}
	switch pluginName(v.text) {
	case "ssh", "smart":
	case "paramiko", "paramiko_ssh":
		c.paramiko = true
	case "local":
		c.Transport = "local"
	default:
		c.refuse(v, "is "+strconv.Quote(v.text)+", which state can't use",
			"set transport, exec or container under machines")
	}
}

func (c *Connection) readBecome() {
	become, _ := c.readBoolean("sudo", "ansible_become")
	if !become {
		return
	}
	const remedy = "state only has sudo -n to root; set sudo under machines"
	user, named := c.read("sudo", "ansible_become_user", "ansible_sudo_user")
	target := cmp.Or(user.text, "root")
	if c.Transport == "ssh" && target == c.User { // Ansible doesn't become who it already is
		return
	}
	c.Sudo = true
	if v, ok := c.read("sudo", "ansible_become_method"); ok && pluginName(v.text) != "sudo" {
		c.refuse(v, "is "+strconv.Quote(v.text), remedy)
	}
	if named && target != "root" {
		c.refuse(user, "is "+strconv.Quote(target), remedy)
	}
	v, ok := c.read("sudo", "ansible_become_exe", "ansible_sudo_exe")
	if ok && !slices.Contains([]string{"", "sudo", "/usr/bin/sudo"}, v.text) {
		c.refuse(v, "names another program", remedy)
	}
	v, ok = c.read("sudo", "ansible_become_flags", "ansible_sudo_flags")
	if ok && strings.Trim(v.text, "-HSn ") != "" {
		c.refuse(v, "has flags other than -H, -S and -n", remedy)
	}
	c.refuseSecret("allow sudo without a password, and set sudo under machines",
		"ansible_sudo_pass", "ansible_become_pass", "ansible_become_password")
}

// readShell accepts any login shell that can start sh.
func (c *Connection) readShell() {
	const remedy = "state needs a POSIX sh; set exec under machines to a command that reaches one"
	v, ok := c.read("exec", "ansible_shell_type")
	family := strings.TrimPrefix(pluginName(v.text), "ansible.posix.")
	if ok && !slices.Contains([]string{"sh", "csh", "fish"}, family) {
		c.refuse(v, "is "+strconv.Quote(v.text), remedy)
	}
	v, ok = c.read("exec", "ansible_shell_executable")
	isShell := slices.Contains([]string{"sh", "ash", "bash", "dash", "ksh", "zsh"}, path.Base(v.text))
	if ok && (!isShell || strings.Contains(v.text, " ")) {
		c.refuse(v, "is not a plain shell", remedy)
	}
}
