package main

import (
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// ansibleExample is a copy of the example.
func ansibleExample(t *testing.T) *project {
	testbed.Program(t, "ansible-playbook")
	p := newProject(t, "")
	testbed.Run(t, "cp", "-R", repository+"/examples/from-ansible/.", p.dir)
	p.shell("rm -rf shop .state watcher/.state")
	home := p.path(".ansible")
	p.env = append(p.env, "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+home, "ANSIBLE_REMOTE_TMP="+home)
	return p
}

func (p *project) playbook() string { return p.shell("ansible-playbook -i inventory.ini site.yml") }

// shopTree has the mode and the content of all that the example makes.
func (p *project) shopTree() string {
	return p.shell(`find shop -printf '%p %m\n' | sort; grep -r . shop | sort`)
}

func TestTheRoleAndItsManifestDoTheSame(t *testing.T) {
	t.Parallel()
	theirs, ours := ansibleExample(t), ansibleExample(t)
	runBoth := func(wantReloads string) {
		theirs.playbook()
		ours.run(0, "apply --yes")
		if got, want := ours.shopTree(), theirs.shopTree(); got != want {
			t.Errorf("state made\n%s\nand Ansible\n%s", got, want)
		}
		ours.wantFile("shop/web2/reloads.log", wantReloads)
	}
	runBoth("reloaded\n")
	if again := ours.playbook(); strings.Count(again, "changed=0") != 2 {
		t.Errorf("Ansible changed what state made:\n%s", again)
	}

	for _, p := range []*project{theirs, ours} {
		p.write("inventory.ini", strings.Replace(p.read("inventory.ini"), "9090", "9191", 1))
	}
	runBoth("reloaded\nreloaded\n")
	ours.wantFile("shop/web1/reloads.log", "reloaded\n")
}

func TestTheExampleOnADebianAndADnfHost(t *testing.T) {
	t.Parallel()
	p := ansibleExample(t)
	debian, rocky := testbed.StartChroot(t, "gnu", ""), testbed.StartChroot(t, "dnf", "")
	p.onHost(rocky, asRocky)
	p.editManifest("\nresources:", "\nmachines:\n"+
		"  web1: {"+debian.Machine(t, "root")+"}\n  web2: {"+rocky.Machine(t, "root")+"}\nresources:")
	p.run(0, "apply --yes")
	p.run(0, "plan --refresh --exit-code")

	workers := p.rows("select 2 * value from facts where machine = 'web1' and name = 'cpus'")
	for host, want := range map[*testbed.Chroot]string{
		debian: "port = 8080\nworkers = " + workers + "\nuser = www-data\npeer = web2\n",
		rocky:  "port = 9090\nworkers = " + workers + "\nuser = apache\npeer = web1\n",
	} {
		if got := p.onHost(host, "cat shop/*/conf/shop.conf"); got != want {
			t.Errorf("the config is\n%s\nwant\n%s", got, want)
		}
	}
}

func TestComingFromAnsible(t *testing.T) {
	t.Parallel()
	r := learner{project: ansibleExample(t)}
	text := page(t, "docs/ansible.md")
	shown := []string{
		"roles/shop/tasks/main.yml", "roles/shop/handlers/main.yml", "roles/shop/templates/shop.conf.j2",
		"inventory.ini", "state.yaml", "roles/shop/defaults/main.yml", "watcher/state.yaml",
	}
	for _, file := range shown {
		if !strings.Contains(text, r.read(file)) {
			t.Errorf("the page doesn't show %s as it is", file)
		}
	}
	r.follow(text)
	r.wantCommands(6)
}
