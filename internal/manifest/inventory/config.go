package inventory

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Config is what ansible.cfg and the ANSIBLE_* variables say of connections. A host's variables beat it.
type Config struct {
	variables map[string]variable // by plugin and variable, as "ssh ansible_user"; or by variable alone
	refusal   string              // why it can't be known, if so
}

// A configSetting is the variable that would override a setting, and the setting's key in ansible.cfg.
type configSetting struct{ variable, key string }

// generalSettings are by the name that ansible-config prints.
var generalSettings = map[string]configSetting{
	"DEFAULT_TRANSPORT":        {"ansible_connection", "transport"},
	"DEFAULT_REMOTE_PORT":      {"ansible_port", "remote_port"},
	"DEFAULT_PRIVATE_KEY_FILE": {"ansible_private_key_file", "private_key_file"},
	"DEFAULT_EXECUTABLE":       {"ansible_shell_executable", "executable"},
	"DEFAULT_ASK_PASS":         {"ansible_pass", "ask_pass"},
	"CONNECTION_PASSWORD_FILE": {"ansible_password", "connection_password_file"},
	"DEFAULT_BECOME":           {"ansible_become", "become"},
	"DEFAULT_BECOME_METHOD":    {"ansible_become_method", "become_method"},
	"DEFAULT_BECOME_ASK_PASS":  {"ansible_sudo_pass", "become_ask_pass"},
	"BECOME_PASSWORD_FILE":     {"ansible_become_password", "become_password_file"},
}

// pluginOptions are the variables that override the options of the ssh, paramiko and sudo plugins.
var pluginOptions = map[string]string{
	"remote_user":     "ansible_user",
	"timeout":         "ansible_ssh_timeout",
	"ssh_args":        "ansible_ssh_args",
	"ssh_common_args": "ansible_ssh_common_args",
	"ssh_extra_args":  "ansible_ssh_extra_args",
	"ssh_executable":  "ansible_ssh_executable",
	"pkcs11_provider": "ansible_ssh_pkcs11_provider",
	"proxy_command":   "ansible_paramiko_proxy_command",
	"become_user":     "ansible_become_user",
	"become_exe":      "ansible_become_exe",
	"become_flags":    "ansible_become_flags",
	"become_pass":     "ansible_become_pass",
}

// ConfigFiles are the places where Ansible, run in dir, looks for its config.
func ConfigFiles(dir string) []string {
	files := []string{
		filepath.Join(dir, "ansible.cfg"), filepath.Join(os.Getenv("HOME"), ".ansible.cfg"), "/etc/ansible/ansible.cfg",
	}
	if named := namedConfig(); named != "" {
		files = append(files, named)
	}
	return files
}

// namedConfig is the file of ANSIBLE_CONFIG, whatever folder Ansible is run in.
func namedConfig() string {
	path := os.ExpandEnv(os.Getenv("ANSIBLE_CONFIG"))
	if path == "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	path, _ = filepath.Abs(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "ansible.cfg")
	}
	return path
}

// Environment lists Ansible's variables that bear on connections, vaults and values, without any password's value.
func Environment() []string {
	matters := regexp.MustCompile(`^ANSIBLE_(CONFIG=|REMOTE_(USER|PORT)|PRIVATE_KEY|SSH_|PARAMIKO_|PKCS11|TRANSPORT|` +
		`TIMEOUT|EXECUTABLE|BECOME|SUDO_|ASK_PASS|CONNECTION_PASSWORD|VAULT_|PLAYBOOK_DIR|HASH_BEHAVIOUR)`)
	var set []string
	for _, assignment := range os.Environ() {
		name, _, _ := strings.Cut(assignment, "=")
		if strings.HasSuffix(name, "_PASS") && !strings.Contains(name, "ASK") {
			assignment = name
		}
		if matters.MatchString(assignment) {
			set = append(set, assignment)
		}
	}
	slices.Sort(set)
	return set
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A dumpEntry is a setting that ansible-config prints, or the settings of all plugins of one type.
type dumpEntry struct {
	Name       string                   `json:"name"`
	Value      json.RawMessage          `json:"value"`
	Connection []map[string][]dumpEntry `json:"CONNECTION_PLUGINS"`
	Become     []map[string][]dumpEntry `json:"BECOME_PLUGINS"`
}

// text is the value as a variable would have it. It is empty for null and false.
func (e dumpEntry) text() string {
	var text string
	if json.Unmarshal(e.Value, &text) != nil && string(e.Value) != "false" {
		return string(e.Value)
	}
	return text
}

// ReadConfig asks ansible-config, run in dir.
func ReadConfig(dir string) Config {
	if !slices.ContainsFunc(ConfigFiles(dir), exists) && len(Environment()) == 0 {
		return Config{}
	}
	// What it says of a bad file stays out of the reason, since it quotes lines that may hold a password.
	dump, _, err := runAnsible(dir, nil, "ansible-config", "dump", "--type",
		"all", "--only-changed", "--format", "json")
	var entries []dumpEntry
	if err == nil {
		err = json.Unmarshal(dump, &entries)
	}
	if err != nil {
		return Config{refusal: fmt.Sprintf("ansible.cfg and the ANSIBLE_* variables can't be read (%v): "+
			"make `ansible-config dump --type all --format json` work, or set transport under machines", err)}
	}
	if info, err := os.Stat(dir); err == nil && info.Mode()&0o002 != 0 &&
		exists(filepath.Join(dir, "ansible.cfg")) && !exists(namedConfig()) {
		return Config{refusal: "ansible.cfg is in a folder that anyone can write to, so Ansible ignores it: " +
			"run chmod o-w on the folder, or name the file in ANSIBLE_CONFIG"}
	}
	config := Config{variables: map[string]variable{}}
	for _, entry := range entries {
		config.add(entry)
	}
	return config
}

func (c Config) add(entry dumpEntry) {
	if setting, ok := generalSettings[entry.Name]; ok {
		c.set(setting.variable, setting.key, entry.text())
	}
	for _, plugins := range slices.Concat(entry.Connection, entry.Become) {
		for plugin, options := range plugins {
			for _, option := range options {
				if name, ok := pluginOptions[option.Name]; ok {
					c.set(plugin+" "+name, option.Name, option.text())
				}
			}
		}
	}
}

func (c Config) set(name, key, text string) {
	if text == "" {
		return
	}
	v := variable{name: key + " of ansible.cfg (or its ANSIBLE_* variable)", text: text, isConfig: true}
	if HoldsJinja(text) {
		v.flaw = "is still a Jinja expression"
	}
	c.variables[name] = v
}

// variable returns the setting that any of the names would override, for a connection plugin.
func (c Config) variable(plugin string, names ...string) (variable, bool) {
	for _, name := range names {
		for _, key := range []string{plugin + " " + name, "sudo " + name, name} {
			if v, ok := c.variables[key]; ok {
				return v, true
			}
		}
	}
	return variable{}, false
}
