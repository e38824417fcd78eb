package bench

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

var (
	machineNames = []string{"m1", "m2", "m3", "m4"}
	packageNames = []string{"bash", "coreutils", "dpkg", "sed", "tar"}
)

// work is the same claims as a manifest's resources and as a playbook's tasks.
func work(root string, files, others int) (resources, tasks string) {
	for i := range files {
		content := fmt.Sprintf(`content: "line %d\n", mode: "0644"`, i)
		path := fmt.Sprintf("%s/{{machine.name}}/f%d", root, i)
		resources += fmt.Sprintf("  f%d: {type: file, machine: all, path: %q, %s}\n", i, path, content)
		tasks += fmt.Sprintf("  - copy: {dest: \"%s/{{inventory_hostname}}/f%d\", %s}\n", root, i, content)
	}
	for i, name := range packageNames[:others] {
		resources += fmt.Sprintf("  p%d: {type: package, machine: all, packages: [%s]}\n", i, name)
		resources += fmt.Sprintf("  c%d: {type: task, machine: all, completion_check: test -d /}\n", i)
		tasks += fmt.Sprintf("  - apt: {name: %s}\n", name)
		tasks += "  - {command: test -d /, check_mode: false, changed_when: false}\n"
	}
	return "resources:\n" + resources, "- hosts: all\n  gather_facts: false\n  tasks:\n" + tasks
}

// sshFleet returns a project of four machines behind one sshd, and Ansible set up for the same work.
func sshFleet(b *testing.B, files, others int) (dir string, sshd *testbed.SSHD, ansible job) {
	sshd = testbed.StartSSHD(b, "")
	dir = testbed.Dir(b)
	manifest := "machines:\n"
	for _, name := range machineNames {
		manifest += fmt.Sprintf("  %s: {ssh_config: %s}\n", name, sshd.Config)
	}
	resources, tasks := work(filepath.Join(dir, "hosts"), files, others)
	testbed.Write(b, filepath.Join(dir, "work.yaml"), manifest+resources, 0o644)
	testbed.Write(b, filepath.Join(dir, "state.yaml"),
		fmt.Sprintf("includes: [work.yaml]\njournal: %s/hosts/journal\nresources: {}\n", dir), 0o644)
	testbed.Write(b, filepath.Join(dir, "play.yaml"), tasks, 0o644)
	ansible = peer(b, dir, "ansible-playbook", "-i", strings.Join(machineNames, ","), "play.yaml")
	ansible.env = []string{
		"ANSIBLE_PIPELINING=1",
		"ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		"ANSIBLE_REMOTE_TEMP=" + dir + "/remote",
		"ANSIBLE_LOCAL_TEMP=" + dir + "/local",
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + dir + "/control",
		"ANSIBLE_SSH_TRANSFER_METHOD=piped",
		"ANSIBLE_SSH_ARGS=-F " + sshd.Config + " -o ControlMaster=auto -o ControlPersist=5s",
	}
	return dir, sshd, ansible
}

func BenchmarkChecksOverSSH(b *testing.B) {
	dir, sshd, ansible := sshFleet(b, 40, 5)
	state(b, dir, "apply", "--yes", "f*").run(b)
	ours := state(b, dir, "observe").expect(b, "200 pass")
	const logInToEach = `for m in m1 m2 m3 m4; do ssh -F "$0" $m true & done; wait`
	bare := job{dir: dir, command: []string{"sh", "-c", logInToEach, sshd.Config}}
	costs := medians(b, 15, ours, bare)
	compare("4 machines × 50 checks, against ssh true to each at once", costs[0].wall, costs[1].wall, "1.5 times")
	ansible.command = append(ansible.command, "--check")
	compare("the same, against ansible-playbook --check", costs[0].wall, ansible.run(b).wall, "50 times less")
}

func BenchmarkApplyOverSSH(b *testing.B) {
	dir, _, ansible := sshFleet(b, 50, 0)
	empty := func() {
		remove(b, dir, ".state")()
		remove(b, dir, "hosts")()
		for _, name := range machineNames {
			testbed.Write(b, filepath.Join(dir, "hosts", name, ".keep"), "", 0o644)
		}
	}
	first := state(b, dir, "apply", "--yes")
	first.before = empty
	ansible.before = empty
	theirs := ansible.run(b)
	ours := medians(b, 7, first.expect(b, "200 done"))[0]
	compare("first apply of 50 files to 4 machines, against Ansible", ours.wall, theirs.wall, "40 times less")

	second := state(b, dir, "apply", "--yes").expect(b, "Nothing to do")
	costs := medians(b, 15, second, state(b, dir, "observe", "hosts"))
	compare("second apply, against observe hosts", costs[0].wall, costs[1].wall, "1.2 times")
}

func BenchmarkLocalChecks(b *testing.B) {
	files := "resources:\n"
	commands := "resources:\n"
	dir := testbed.Dir(b)
	for i := range 1000 {
		content := strings.Repeat(fmt.Sprintf("line %03d ", i), 10)
		path := fmt.Sprint(dir, "/files/f", i)
		testbed.Write(b, path, content, 0o644)
		files += fmt.Sprintf("  f%d: {type: file, path: %s, content: %q, mode: \"0644\"}\n", i, path, content)
		commands += fmt.Sprintf("  c%d: {type: task, completion_check: test %[1]d -ge 0}\n", i)
	}
	// Without a PATH, any process that it tried to start would cost a verdict.
	ours := state(b, project(b, files), "observe")
	ours.env = []string{"PATH=/nonexistent"}
	const statAndHash = `stat -c '%a %U %G %n' "$0"/files/* && sha256sum "$0"/files/*`
	batched := job{dir: dir, command: []string{"sh", "-c", statAndHash, dir}}
	costs := medians(b, 31, ours.expect(b, "1000 pass"), batched)
	compare("1,000 local file checks, against stat and sha256sum", costs[0].wall, costs[1].wall, "2 times")

	loop := job{dir: dir, command: []string{"bash", "-c", `for i in {0..999}; do bash -c "test $i -ge 0"; done`}}
	costs = medians(b, 5, state(b, project(b, commands), "observe").expect(b, "1000 pass"), loop)
	compare("1,000 local command checks, against a loop of shells", costs[0].wall, costs[1].wall, "1 time")
}

func BenchmarkManyMachines(b *testing.B) {
	root := testbed.Dir(b)
	resources, _ := work(root, 40, 5)
	resources = strings.ReplaceAll(resources, "{{machine.name}}/", "")
	for i := range 40 {
		testbed.Write(b, fmt.Sprint(root, "/f", i), fmt.Sprintf("line %d\n", i), 0o644)
	}
	observe := func(machines int) job {
		dir := project(b, execMachines(machines)+resources)
		return state(b, dir, "observe").expect(b, fmt.Sprint(50*machines, " pass"))
	}
	many := observe(500)
	costs := medians(b, 1, many, observe(50))
	compare("500 machines × 50 checks through exec, against 50", costs[0].wall, costs[1].wall, "12 times")
	figure("500 machines", many.peakMiB(b), "MiB", "200")
}

func BenchmarkQuietPolls(b *testing.B) {
	dir := project(b, `resources:
  root: {type: file, path: /, state: directory}
  gone: {type: file, path: /nonexistent}
`)
	medians(b, 1000, state(b, dir, "observe"))
	count := state(b, dir, "query", "-o", "raw", "select count(*) from check_history").output(b)
	rows, err := strconv.ParseFloat(count, 64)
	testbed.Must(b, err)
	figure("1,000 polls of 2 units with nothing changing", rows, "rows in check_history", "2")
}
