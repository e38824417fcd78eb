package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/testbed"
)

// ansibleProject writes a manifest and files, and returns their folder.
func ansibleProject(t *testing.T, text string, files ...string) string {
	testbed.Program(t, "ansible-inventory")
	t.Setenv("LC_ALL", "C.UTF-8")
	t.Setenv("HOME", t.TempDir())
	return filepath.Dir(project(t, text, files...))
}

func machineNamed(m *Manifest, name string) *Machine {
	return m.Machines[slices.IndexFunc(m.Machines, func(m *Machine) bool { return m.Name == name })]
}

func isCurrent(m *Manifest) bool {
	return !slices.ContainsFunc(m.Inputs, func(in Input) bool { same, _ := in.Recheck(); return !same })
}

func TestVaultFiles(t *testing.T) {
	dir := ansibleProject(t, "",
		"hosts", "usual ansible_host=a.invalid\nodd ansible_connection=local\nfar\n[web]\nusual",
		"ansible.cfg", "[defaults]\nvault_password_file = password",
		"password", "opens",
		"group_vars/all.yml", "{size: 1, token: changeme}",
		"group_vars/web/vars.yml", `{port: 80, pw: "{{ vault_pw }}", soft: "{{ vault_pw | default('x') }}"}`,
		"group_vars/web/vault.yml", "vault_pw: hunter2",
		"host_vars/odd/a.yml", "token: hunter2",
		"host_vars/odd/b.yml", "last: 2",
		"host_vars/far.yml", "ansible_host: hunter2",
		"secret.ini", "hunter2")
	t.Chdir(dir)
	testbed.Run(t, "ansible-vault", "encrypt",
		"group_vars/web/vault.yml", "host_vars/odd/a.yml", "host_vars/far.yml", "secret.ini")
	read := func(inventory string, uses []string) (*Manifest, error) {
		text := "inventory: " + inventory + "\nresources:\n"
		for i, use := range uses {
			machine, expression, _ := strings.Cut(use, ": ")
			key := fmt.Sprintf("content: '%s'", expression)
			if !strings.HasPrefix(expression, "{{machine") {
				key = fmt.Sprintf("template: %d.j2", i)
				testbed.Write(t, fmt.Sprintf("%s/%d.j2", dir, i), expression, 0o644)
			}
			text += fmt.Sprintf("  r%d: {type: file, path: r%d, machine: %s, %s}\n", i, i, machine, key)
		}
		testbed.Write(t, filepath.Join(dir, FileName), text, 0o644)
		return Read(filepath.Join(dir, FileName))
	}
	works := []string{"usual: {{machine.vars.port}}", "usual: {{ machine.vars.size }}", "odd: {{machine.vars.last}}"}
	refused := []string{
		"usual: {{machine.vars.vault_pw}}", "usual: {{machine.vars.pw}}", "usual: {{machine.vars.soft}}",
		"usual: {{ machine.vars.vault_pw | default('x', true) }}", "usual: {{ machine.vars | to_json }}",
		"usual: {{ vault_pw | default('x') }}", "usual: {{ soft }}", "odd: {{ hostvars.usual | to_json }}",
		"usual: {% if machine.vars.vault_pw is defined %}a{% endif %}",
		"odd: {{machine.vars.token}}", "far: {{machine.addr}}", "far: {{ machine.addr | default('x') }}",
	}
	for _, state := range []string{"open", "locked"} {
		m, err := read("hosts", works)
		testbed.Must(t, err)
		stored, err := json.Marshal(m.Machines)
		testbed.Must(t, err)
		far, usual := machineNamed(m, "far").Endpoint.Kind, machineNamed(m, "usual").Endpoint.Kind
		if strings.Contains(string(stored), "hunter2") || far != transport.Unsupported || usual != transport.SSH {
			t.Errorf("%s: got %s", state, stored)
		}
		_, err = read("hosts", refused)
		said := fmt.Sprint(err)
		if strings.Count(said, "encrypted") != len(refused) || strings.Contains(said, "hunter2") {
			t.Errorf("%s: want %d refusals, got %s", state, len(refused), said)
		}
		testbed.Must(t, os.RemoveAll("password"))
	}
	if _, err := read("secret.ini", works); !strings.Contains(fmt.Sprint(err), "it is encrypted") {
		t.Errorf("an encrypted inventory: got %v", err)
	}
}

func TestAnInventoryWithoutHostsIsAnError(t *testing.T) {
	for _, text := range []string{"", "[web]\n# web1", `{"_meta": {"hostvars": {}}}`} {
		dir := ansibleProject(t, "{inventory: hosts, resources: {}}", "hosts", text)
		if _, err := Read(filepath.Join(dir, FileName)); !strings.Contains(fmt.Sprint(err), "has no host") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAnsibleAgreesOnItsConfig(t *testing.T) {
	plain, own := settingsRecorder(t), settingsRecorder(t)
	dir := ansibleProject(t, "{inventory: hosts, resources: {}}",
		"hosts", "plain\nown ansible_user=me ansible_port=3 ansible_ssh_args=-C ansible_ssh_executable="+own,
		"ansible.cfg", "[defaults]\nremote_user = deploy\nremote_port = 1\n[ssh_connection]\n"+
			"ssh_args = -J gate.invalid\nssh_extra_args = -A\nssh_executable = "+plain)
	t.Chdir(dir)
	t.Setenv("ANSIBLE_REMOTE_PORT", "2")
	wantBoth := func() {
		wantSettings(t, plain, "user deploy; port 2; proxyjump gate.invalid; forwardagent yes")
		wantSettings(t, own, "user me; port 3; compression yes; forwardagent yes")
	}
	m, err := Read(filepath.Join(dir, FileName))
	testbed.Must(t, err)
	for _, name := range []string{"plain", "own"} {
		_ = transport.NewHost(machineNamed(m, name).Endpoint).Connect(t.Context(), false)
	}
	wantBoth()
	testbed.Run(t, "ansible", "-i", "hosts", "all", "-m", "raw", "-a", "true")
	wantBoth()

	before := isCurrent(m)
	t.Setenv("ANSIBLE_REMOTE_PORT", "4")
	afterVariable := isCurrent(m)
	t.Setenv("ANSIBLE_REMOTE_PORT", "2")
	testbed.Write(t, "ansible.cfg", "", 0o644)
	if !before || afterVariable || isCurrent(m) {
		t.Errorf("current: %v at first, %v after a variable, %v after an edit", before, afterVariable, isCurrent(m))
	}
}

func TestAnsibleConfigIsHonouredOrRefused(t *testing.T) {
	const text = "{inventory: hosts, resources: {a: {type: file, path: a, machine: h, template: t.j2}}}"
	files := []string{"hosts", inventoryOf("h", ""), "t.j2", "{{ machine.user | default('x') }}"}
	want := hashes(mustRead(t, text, files...))
	for config, route := range map[string]string{
		"[defaults]\nremote_user = a\n[privilege_escalation]\nbecome = yes": "ssh h true",
		"[privilege_escalation]\nbecome = yes\nbecome_user = postgres":      "become_user of ansible.cfg",
		"[defaults]\ntransport = winrm":                                     "transport of ansible.cfg",
		"no section":                                                        "ansible.cfg and",
	} {
		m, err := Read(filepath.Join(ansibleProject(t, text, append(files, "ansible.cfg", config)...), FileName))
		testbed.Must(t, err)
		e := machineNamed(m, "h").Endpoint
		if got := fmt.Sprintf("%s%s %v", e.Reason, e.Route(), e.Sudo); !strings.HasPrefix(got, route) {
			t.Errorf("%q: got %s, want %s", config, got, route)
		}
		if hashes(m) != want {
			t.Errorf("%q moved a hash", config)
		}
	}
}
