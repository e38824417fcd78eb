package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// A system is a mount namespace with its own /etc and /var/lib, in which the package's script has run.
// No systemd runs in it, so startService does what the unit asks for.
type system struct {
	*project
	enter []string
}

func newSystem(t *testing.T) *system {
	needMountNamespace(t)
	p := newSetUp(t, "")
	p.copyOfState()
	p.write("postinst", example(t, "../packaging/postinst"))
	p.write("doc/examples/systemd/state.yaml", example(t, "systemd/state.yaml"))
	p.env = append(p.env, "PATH="+p.path("bin")+":/usr/sbin:/usr/bin:/sbin:/bin")
	holder := p.command("unshare", "--mount", "sh", "-ec", `
		mkdir -m 755 etc
		cp -a /etc/passwd /etc/group /etc/login.defs /etc/hosts /etc/alternatives etc
		sed -i /^state:/d etc/passwd etc/group
		mount --bind etc /etc
		mount -t tmpfs -o mode=755 tmpfs /var/lib
		mount -t tmpfs tmpfs /var/log
		mkdir -m 755 /etc/state
		sh postinst configure
		touch installed
		exec sleep 600`)
	p.awaitFile("installed")
	enter := []string{testbed.Program(t, "nsenter"), "--mount", fmt.Sprint("--target=", holder.Process.Pid)}
	s := &system{p, slices.Clip(append(enter, "env", "--chdir=/etc/state"))}
	p.prefix = slices.Concat(s.enter, []string{"state"})
	return s
}

func (s *system) asRoot(script string) string {
	s.t.Helper()
	return strings.TrimSpace(s.command(append(s.enter, "sh", "-ec", script)...).ends(0))
}

func (s *system) startService(unit string) *process {
	setting := func(key string) string {
		return regexp.MustCompile(`(?m)^` + key + `=(.*)`).FindStringSubmatch(unit)[1]
	}
	script := fmt.Sprintf(`cd %s; home=~%s
		exec env -i PATH="$PATH" HOME="$home" \
			setpriv --reuid=%[2]s --regid=%[2]s --init-groups %s --listen 127.0.0.1:0`,
		setting("WorkingDirectory"), setting("User"), strings.TrimPrefix(setting("ExecStart"), "/usr/bin/"))
	service := s.command(append(s.enter, "sh", "-ec", script)...)
	service.awaitOutput("listening")
	return service
}

func (s *system) wantOneStoreOfTheService() {
	s.t.Helper()
	if strays := s.asRoot(`find /var/lib/state ! -user state; find /etc/state "$HOME" -name state.db`); strays != "" {
		s.t.Errorf("these belong to root, or are a second store:\n%s", strays)
	}
}

func TestTheServiceAndItsFolderShareOneStore(t *testing.T) {
	t.Parallel()
	s := newSystem(t)
	unit := example(t, "systemd/state.service")
	steps := regexp.MustCompile(`(?m)^#   (.*)`).FindAllStringSubmatch(unit, -1)
	s.asRoot(strings.Replace(steps[0][1], "/usr/share/doc/state", s.path("doc"), 1))
	s.run(0, "load") // root comes first
	service := s.startService(unit)
	s.await("select verdict from units", "pass")
	if status := s.asRoot(steps[2][1]); !strings.Contains(status, "1 current") {
		t.Error(status)
	}
	s.run(0, "prune --older-than 1d")
	for _, command := range []string{"observe", "plan --refresh", "apply --yes", "notify", "serve"} {
		s.run(1, command, "sudo -u state")
	}
	s.run(0, "hold localhost --for 1m --reason test")
	s.wantOneStoreOfTheService()
	asNobody := slices.Concat(s.enter, testbed.AsNobody(t), []string{"state", "status"})
	s.command(asNobody...).ends(1, "may not read the store /var/lib/state/state.db")

	s.asRoot("sed -i s,state.db,other.db, state.yaml")
	service.awaitOutput("another store")
	service.stop().ends(0, "store=/var/lib/state/state.db")
	s.run(1, "status", "other.db, which doesn't exist")
	s.asRoot("cd /var/lib/state; state --db state.db backup other.db; chown state: other.db; rm -r state.db*")
	s.startService(unit).stop().ends(0, "store=/var/lib/state/other.db")
}

func TestAServiceWithoutTheKeyKeepsItsStore(t *testing.T) {
	t.Parallel()
	s := newSystem(t)
	unit := example(t, "systemd/state.service")
	testbed.Run(t, "cp", released+"format-10/state.db", s.path("old.db"))
	s.asRoot("install -o state -g state -m 600 ~/old.db /var/lib/state/state.db")
	s.run(0, "status", "released") // with no manifest; and so it is root that migrates it
	s.wantOneStoreOfTheService()

	s.asRoot("rm -r /var/lib/state/*; echo '" + rootExists + "' >state.yaml")
	withFlag := strings.Replace(unit, "state serve", "state serve --db /var/lib/state/state.db", 1)
	service := s.startService(withFlag)
	s.await("select verdict from units", "pass")
	service.stop().ends(0)
	s.startService(unit).stop().ends(0, "store=/var/lib/state/state.db")
	s.wantOneStoreOfTheService()

	s.asRoot("mv /var/lib/state .state") // as for one who never used the service
	s.want("select verdict from units", "pass")
}
