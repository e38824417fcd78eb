package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/transport"
)

// readSSH gathers options in the order in which Ansible hands them to ssh, which takes the first value of each.
func (c *Connection) readSSH() {
	if v, ok := c.read("addr", c.variableNames("host")...); ok {
		c.Addr = v.text
		if v.text == "" {
			c.refuse(v, "is empty", "give it a value in the inventory, or set addr under machines")
		}
	}
	if c.paramiko {
		c.readParamikoProxy()
	} else {
		c.readProgram()
		c.options = c.readArguments("ansible_ssh_args")
	}
	if checks, ok := c.readBoolean("", c.variableNames("host_key_checking")...); ok && !checks {
		c.addSetting("StrictHostKeyChecking", "no")
	}
	if v, ok := c.read("port", c.variableNames("port")...); ok {
		c.addNumber("Port", v)
	}
	if v, ok := c.read("user", c.variableNames("user")...); ok && v.text != "" {
		c.options = append(c.options, sshOption{flag: 'l', argument: v.text})
	}
	if v, ok := c.read("", "ansible_ssh_timeout"); ok {
		c.addNumber("ConnectTimeout", v)
	}
	if !c.paramiko {
		c.options = append(c.options, c.readArguments("ansible_ssh_common_args")...)
		c.options = append(c.options, c.readArguments("ansible_ssh_extra_args")...)
	}
	c.takeUserAndPort()
	c.readCredentials()
}

// variableNames are the variables of one setting, the strongest first.
func (c *Connection) variableNames(setting string) []string {
	names := []string{"ansible_ssh_" + setting, "ansible_" + setting}
	if c.paramiko {
		return append([]string{"ansible_paramiko_" + setting}, names...)
	}
	return names
}

func (c *Connection) addSetting(keyword, value string) {
	c.options = append(c.options, sshOption{flag: 'o', argument: keyword + "=" + value})
}

func (c *Connection) addNumber(keyword string, v variable) {
	number := strings.TrimSpace(v.text)
	if !isPositiveShort(number) {
		c.refuse(v, "is not a number from 1 to 65535", "correct it in the inventory")
		return
	}
	c.addSetting(keyword, number)
}

func isPositiveShort(text string) bool {
	number, err := strconv.ParseUint(text, 10, 16)
	return err == nil && number > 0
}

func (c *Connection) readProgram() {
	v, ok := c.read("", "ansible_ssh_executable")
	if ok && v.text != "ssh" {
		c.program = v.text
	}
}

func (c *Connection) readArguments(name string) []sshOption {
	v, ok := c.read("", name)
	if !ok {
		return nil
	}
	options, err := parseSSHOptions(v.text)
	if err != nil {
		c.refuse(v, err.Error(), "correct it in the inventory, or set exec under machines")
	}
	return options
}

// readParamikoProxy takes the one thing that paramiko takes from ssh's arguments.
func (c *Connection) readParamikoProxy() {
	if v, ok := c.read("", "ansible_paramiko_proxy_command"); ok && v.text != "" {
		c.refuse(v, "is set", "give ProxyCommand in ansible_ssh_common_args instead")
	}
	for _, name := range []string{"ansible_ssh_extra_args", "ansible_ssh_common_args", "ansible_ssh_args"} {
		for _, option := range c.readArguments(name) {
			if keyword, _ := option.setting(); keyword == "proxycommand" {
				c.options = append(c.options, option)
			}
		}
	}
}

// takeUserAndPort moves them from the options to the settings, where the rest of state sees them.
func (c *Connection) takeUserAndPort() {
	var others []sshOption
	for _, option := range c.options {
		switch keyword, value := option.setting(); {
		case keyword == "user":
			c.User = cmp.Or(c.User, value)
		case keyword == "port":
			port, _ := strconv.Atoi(value)
			c.Port = cmp.Or(c.Port, port)
		case option.flag == 'F' && c.SSHConfig != "": // of two, ssh would take the last
		default:
			others = append(others, option)
		}
	}
	c.options = others
}

// readCredentials passes over a password where there is a key, which ssh would try first.
func (c *Connection) readCredentials() {
	if v, ok := c.read("ssh_key", c.variableNames("private_key_file")...); ok {
		c.SSHKey = v.text
	}
	if c.SSHKey != "" || c.SSHConfig != "" {
		return
	}
	const remedy = "log in with a key, and set ssh_key or ssh_config under machines"
	c.refuseSecret(remedy, slices.Concat(c.variableNames("pass"), c.variableNames("password"))...)
	c.refuseSecret(remedy, c.variableNames("private_key")...)
	c.refuseSecret(remedy, "ansible_ssh_pkcs11_provider") // which takes a PIN
}

// AddSSHOptions gives an endpoint its ssh program and options. Any that may lead to another host join its route.
func (c *Connection) AddSSHOptions(endpoint *transport.Endpoint, dir string) {
	var via []string
	if c.program != "" && c.program != "/usr/bin/ssh" {
		via = append(via, c.program)
	}
	endpoint.Program = c.program
	for _, option := range c.options {
		endpoint.Options = append(endpoint.Options, option.words()...)
		if keyword, value := option.setting(); slices.Contains(routingKeywords, keyword) {
			via = append(via, keyword+"="+value)
		}
	}
	if len(via) > 0 {
		endpoint.Via = strings.TrimSpace(endpoint.Via + " " + strings.Join(via, " "))
	}
	if len(c.options) > 0 {
		endpoint.Dir = dir // for the relative paths in them
	}
}
