package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/testbed"
)

// inventoryOf takes one host's variables as the inside of a YAML mapping.
func inventoryOf(name, variables string) string {
	return fmt.Sprintf("{_meta: {hostvars: {%s: {%s}}}}", name, variables)
}

func endpointOf(t *testing.T, name, inventory, keys string) transport.Endpoint {
	t.Helper()
	text := fmt.Sprintf("{inventory: hosts, machines: {%s: {%s}}, resources: {}}", name, keys)
	m := mustRead(t, text, "hosts", inventory)
	return m.Machines[slices.IndexFunc(m.Machines, func(m *Machine) bool { return m.Name == name })].Endpoint
}

// sshCases have lines that `ssh -G` prints for the arguments that Ansible gives it.
var sshCases = []struct{ name, variables, want string }{
	{"localhost", "", "hostname localhost"},
	{"loopback", "ansible_host: 127.0.0.1, ansible_connection: ansible.builtin.ssh", "hostname 127.0.0.1"},
	{"container", "ansible_connection: smart", "hostname container"},
	{
		"synonyms",
		"ansible_ssh_host: a.invalid, ansible_host: b.invalid, ansible_ssh_user: a, ansible_user: b, " +
			"ansible_ssh_port: 1, ansible_port: 2, ansible_ssh_host_key_checking: no, ansible_host_key_checking: yes",
		"hostname a.invalid; user a; port 1; stricthostkeychecking false",
	},
	{"nulls", "ansible_ssh_user: null, ansible_user: b, ansible_ssh_timeout: 3", "user b; connecttimeout 3"},
	{
		"args-first",
		"ansible_ssh_args: '-Cp3 -o \"User a\" -oConnectTimeout=4', ansible_user: b, ansible_port: 2",
		"user a; port 3; connecttimeout 4; compression yes",
	},
	{
		"common-last",
		"ansible_user: a, ansible_ssh_common_args: '-l b -o port=4 -o HostName=c.invalid', " +
			"ansible_ssh_extra_args: '-p 5 -o HostName=d.invalid -J gate.invalid -o ServerAliveInterval=7'",
		"user a; port 4; hostname c.invalid; proxyjump gate.invalid; serveraliveinterval 7",
	},
	{
		"quotes",
		`ansible_ssh_common_args: '-o ProxyCommand="nc \"%h\" \d"\ a#b'' c'' "" -A'`,
		`proxycommand nc "%h" \d a#b c; forwardagent yes`,
	},
}

// settingsRecorder is an ssh that connects to nothing, and notes the settings that it would have used.
func settingsRecorder(t *testing.T) (program string) {
	program = filepath.Join(t.TempDir(), "ssh")
	script := "#!/bin/sh\nexec " + testbed.Program(t, "ssh") + ` -F /dev/null -G "$@" >"$0.settings"`
	testbed.Write(t, program, script, 0o755)
	return program
}

func wantSettings(t *testing.T, recorder, want string) {
	t.Helper()
	settings, err := os.ReadFile(recorder + ".settings")
	testbed.Must(t, err)
	for line := range strings.SplitSeq(want, "; ") {
		if !slices.Contains(strings.Split(string(settings), "\n"), line) {
			t.Errorf("no %q in\n%s", line, settings)
		}
	}
}

func TestInventorySettingsReachSSH(t *testing.T) {
	for _, c := range sshCases {
		t.Run(c.name, func(t *testing.T) {
			recorder := settingsRecorder(t)
			inventory := inventoryOf(c.name, "ansible_ssh_executable: "+recorder+", "+c.variables)
			_ = transport.NewHost(endpointOf(t, c.name, inventory, "")).Connect(t.Context(), false)
			wantSettings(t, recorder, c.want)
		})
	}
}

func TestAnsibleAgreesOnSettings(t *testing.T) {
	if _, err := exec.LookPath("ansible"); err != nil {
		t.Skip("this needs ansible: apt-get install ansible-core")
	}
	dir := t.TempDir()
	inventory := "all:\n  hosts:\n"
	recorders := map[string]string{}
	for _, c := range sshCases {
		recorders[c.name] = settingsRecorder(t)
		inventory += fmt.Sprintf("    %s: {ansible_ssh_executable: %s, %s}\n", c.name, recorders[c.name], c.variables)
	}
	testbed.Write(t, dir+"/hosts.yaml", inventory, 0o644)
	testbed.Write(t, dir+"/ansible.cfg", "[ssh_connection]\ncontrol_path_dir = "+dir, 0o644)
	t.Setenv("ANSIBLE_CONFIG", dir+"/ansible.cfg")
	t.Setenv("ANSIBLE_HOME", dir)
	t.Setenv("LC_ALL", "C.UTF-8")
	testbed.Run(t, "ansible", "-i", dir+"/hosts.yaml", "all", "-m", "raw", "-a", "true")
	for _, c := range sshCases {
		wantSettings(t, recorders[c.name], c.want)
	}
}

func TestInventoryRoutes(t *testing.T) {
	for _, c := range []struct{ variables, keys, want string }{
		{"ansible_host: 127.0.0.1", "", "ssh 127.0.0.1"},
		{"ansible_host: 127.0.0.1", "transport: local", "local"},
		{"ansible_host: 10.0.0.1", "addr: localhost", "local"},
		{"ansible_connection: ssh", "addr: localhost", "ssh localhost"},
		{"ansible_connection: ansible.builtin.local, ansible_user: '{{ x }}', ansible_password: x", "", "local"},
		{"ansible_connection: docker", "container: {name: c}", "exec docker exec -i c"},
		{"ansible_connection: winrm", "transport: ssh", "ssh h"},
		{"ansible_connection: paramiko, ansible_paramiko_host: p, ansible_ssh_args: -J gate", "", "ssh p"},
		{"ansible_ssh_args: -C -o ControlMaster=auto -o StrictHostKeyChecking=no -tt", "", "ssh h"},
		{"ansible_ssh_common_args: -J gate", "", "ssh h via proxyjump=gate"},
		{"ansible_ssh_extra_args: -o ProxyJump=gate -F a", "ssh_config: b", "ssh h via b proxyjump=gate"},
		{"ansible_ssh_executable: bin/tunnel, ansible_ssh_args: -p 23", "port: 24", "ssh h:24 via bin/tunnel"},
		{"ansible_ssh_user: a, ansible_user: '{{ x }}', ansible_become_user: '{{ x }}'", "", "ssh h"},
		{"ansible_user: {__ansible_unsafe: '{{ x }}'}", "", "ssh h"},
		{"ansible_host: '{{ x }}', ansible_port: '{{ x }}'", "addr: a, port: 2", "ssh a:2"},
		{"ansible_password: x, ansible_private_key_file: id", "", "ssh h"},
		{"ansible_become: y, ansible_become_method: ansible.builtin.sudo, ansible_shell_type: fish", "", "ssh h, sudo"},
		{"ansible_become: true, ansible_become_user: a, ansible_user: a", "", "ssh h"},
		{"ansible_become: true, ansible_become_user: a, ansible_become_pass: x", "sudo: true", "ssh h, sudo"},
	} {
		endpoint := endpointOf(t, "h", inventoryOf("h", c.variables), c.keys)
		got := endpoint.Route() + endpoint.Reason
		if endpoint.Sudo {
			got += ", sudo"
		}
		if got != c.want {
			t.Errorf("%s with {%s}: got %s, want %s", c.variables, c.keys, got, c.want)
		}
	}
}

// The last variable of each is at fault.
var refusedVariables = []string{
	"ansible_host: 127.0.0.1, ansible_connection: winrm",
	"ansible_connection: community.docker.docker",
	"ansible_host: localhost, ansible_connection: '{{ how }}'",
	"ansible_host: '{{ hunter2 }}'",
	"ansible_ssh_host: ''",
	"ansible_host: {__ansible_vault: hunter2}",
	"ansible_user: {__ansible_vault: hunter2}",
	"ansible_user: [a]",
	"ansible_port: '{% if a %}22{% endif %}'",
	"ansible_port: 70000",
	"ansible_ssh_private_key_file: '{{ dir }}/id'",
	"ansible_ssh_executable: '{{ ssh }}'",
	"ansible_ssh_common_args: '-J {{ gate }}'",
	"ansible_ssh_args: '-o \"open'",
	"ansible_ssh_args: other.invalid",
	"ansible_ssh_args: -p",
	"ansible_ssh_extra_args: -CN",
	"ansible_ssh_extra_args: -o RemoteForward=1",
	"ansible_ssh_common_args: '-o ProxyCommand=\"sshpass -p hunter2 ssh -W %h:%p gate\"'",
	"ansible_host_key_checking: maybe",
	"ansible_password: hunter2",
	"ansible_ssh_pass: {__ansible_vault: hunter2}",
	"ansible_become: '{{ x }}'",
	"ansible_become: true, ansible_become_method: su",
	"ansible_become: true, ansible_become_exe: doas",
	"ansible_become: true, ansible_become_flags: -i",
	"ansible_become: true, ansible_become_password: hunter2",
	"ansible_connection: local, ansible_become: true, ansible_become_user: postgres",
	"ansible_shell_type: powershell",
	"ansible_shell_executable: 'chroot /a /bin/sh'",
}

func TestWhatCannotBeHonouredNeverConnects(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // so that a mistake here reaches no host
	for _, variables := range refusedVariables {
		name, _, _ := strings.Cut(variables[strings.LastIndex(variables, "ansible_"):], ":")
		if name == "ansible_vault" {
			name, _, _ = strings.Cut(variables, ":")
		}
		stored, err := json.Marshal(endpointOf(t, "h", inventoryOf("h", variables), ""))
		testbed.Must(t, err)
		if strings.Contains(string(stored), "hunter2") {
			t.Errorf("%s is stored as %s", variables, stored)
		}
		var endpoint transport.Endpoint
		testbed.Must(t, json.Unmarshal(stored, &endpoint))
		host := transport.NewHost(endpoint)
		result := host.Check(t.Context(), false, []transport.Job{{Script: "true", Timeout: time.Minute}})[0]
		_, failure := host.Contact()
		if result.Failure == nil || failure == nil || !strings.HasPrefix(failure.Error(), "unsupported: "+name+" ") {
			t.Errorf("%s: got %+v and %v", variables, result, failure)
		}
	}
}

func TestGroupVariables(t *testing.T) {
	const inventory = `
_meta: {hostvars: {h: {ansible_host: own}}}
all: {children: [z], vars: {ansible_host: all, ansible_user: all, ansible_ssh_common_args: -J gate}}
z: {children: [a, b], vars: {ansible_user: shallow}}
a: {hosts: [h], vars: {ansible_user: deep, ansible_port: 2, ansible_group_priority: 2}}
b: {hosts: [h], vars: {ansible_port: 3}}`
	endpoint := endpointOf(t, "h", inventory, "")
	if endpoint.Route() != "ssh own:2 via proxyjump=gate" || endpoint.User != "deep" {
		t.Errorf("got %+v", endpoint)
	}
}

func TestConnectionVariablesMoveNoHash(t *testing.T) {
	const text = "{inventory: hosts, resources: {a: {type: task, machine: h, command: '%s'}}}"
	for variables, want := range map[string]string{
		"ansible_host: a, ansible_ssh_host: b, ansible_ssh_user: c, ansible_user: d": "b d",
		"ansible_host: '{{ a }}', ansible_user: b, ansible_connection: winrm":        "{{ a }} b",
		"ansible_user: a, ansible_ssh_args: -l b":                                    "h a",
		"ansible_host: a, ansible_user: b, ansible_connection: local":                "a b",
	} {
		inventory := inventoryOf("h", variables)
		templated := mustRead(t, fmt.Sprintf(text, "{{machine.addr}} {{machine.user}}"), "hosts", inventory)
		if hashes(templated) != hashes(mustRead(t, fmt.Sprintf(text, want), "hosts", inventory)) {
			t.Errorf("%s: got %s", variables, templated.Instances[0].Spec.Canonical())
		}
	}
}

func TestJumpHostAndLogin(t *testing.T) {
	gate := testbed.StartSSHD(t, "")
	target := testbed.StartSSHD(t, "")
	me, err := user.Current()
	testbed.Must(t, err)
	gateConfig, err := os.ReadFile(gate.Config)
	testbed.Must(t, err)
	config := filepath.Join(gate.Dir, "both")
	testbed.Write(t, config, "Host gate\n"+string(gateConfig)+"Host !gate *\nInclude "+target.Config+"\n", 0o644)

	for logins, c := range []struct{ variables, want string }{
		{"ansible_ssh_user: " + me.Username + ", ansible_user: no-such-user", ""},
		{"ansible_ssh_user: no-such-user, ansible_user: " + me.Username, transport.Authentication},
	} {
		variables := "ansible_host: 127.0.0.1, ansible_ssh_common_args: -J gate -F " + config + ", " + c.variables
		host := transport.NewHost(endpointOf(t, "h", inventoryOf("h", variables), ""))
		result := host.Check(t.Context(), false, []transport.Job{{Script: "echo $HOME", Timeout: time.Minute}})[0]
		host.Close()
		if c.want == "" && result.Output != target.Dir+"\n" {
			t.Errorf("%s: got %q and %v", c.variables, result.Output, result.Failure)
		}
		if c.want != "" && (result.Failure == nil || result.Failure.Cause != c.want) {
			t.Errorf("%s: got %v, want %s", c.variables, result.Failure, c.want)
		}
		if gate.Logins() != logins+1 || target.Logins() != 1 {
			t.Errorf("%s: %d logins at the gate, and %d behind it", c.variables, gate.Logins(), target.Logins())
		}
	}
}
