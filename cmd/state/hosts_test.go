package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func sshProject(t *testing.T, resources string) (*project, *testbed.SSHD) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, "")
	const manifest = `
machines: {web: {ssh_config: %s}}
resources:
  on: {type: composite, machine: web, resources: {%s}}`
	return newProject(t, fmt.Sprintf(manifest, sshd.Config, resources)), sshd
}

func TestObservingARealHost(t *testing.T) {
	p, sshd := sshProject(t, `
    root: {type: task, completion_check: "[ -d / ]", command: "false"},
    conf: {type: file, path: $DIR/conf, mode: 644}`)
	p.write("conf", "")
	p.run(2, "plan --exit-code", "on/root@web")
	p.run(0, "plan --refresh --exit-code", "Nothing to do")
	p.want("select condition, origin, applied_at is null from units where type = 'task'", "current|observed|1")
	if sshd.Logins() != 1 {
		t.Errorf("%d logins for one observation", sshd.Logins())
	}

	testbed.Must(t, os.Chmod(p.path("conf"), 0o600))
	p.run(0, "plan --refresh", "~ update   on/conf@web  drifted: mode 0600, want 0644\n\nPlan: 1 to update.")

	sshd.Stop()
	p.run(3, "observe hosts", "unreachable")
	p.want("select condition, verdict from units order by id", "drifted|unknown; current|unknown")
	p.run(3, "apply --yes", "blocked")
	p.want("select condition from units order by id", "drifted; current")
}

// A stock sshd drops connections once more than ten have yet to log in.
func TestManyMachinesBehindOneSSHD(t *testing.T) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, "", "MaxStartups 10:100:10")
	manifest := "resources: {root: {type: file, machine: all, path: /, state: directory}}\nmachines:\n"
	for i := range 24 {
		manifest += fmt.Sprintf("  m%d: {ssh_config: %s}\n", i, sshd.Config)
	}
	newProject(t, manifest).run(0, "observe", "24 pass")
}

func TestOneSlowMachineHoldsUpNoOtherAndIsNotCheckedTwiceAtOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
machines: {slow: {exec: [env]}}
resources:
  wait: {type: task, machine: slow, completion_check: "touch began; until [ -e go ]; do sleep 0.05; done"}
  quick: {type: task, completion_check: "true"}`)
	first := p.start("observe")
	p.awaitFile("began")
	p.await("select id from units where verdict = 'pass'", "quick@localhost")
	p.run(0, "observe hosts", "note: another run is still at work on slow", "1 pass")
	p.run(3, "observe hosts --exit-code")
	p.run(3, "status --exit-code", "wait@slow", "some of the rest is unseen")
	p.write("go", "")
	first.ends(0, "2 pass")
	p.want("select distinct outcome from runs", "ok")
	p.run(0, "status --exit-code")
}

// converges shows that each unit is applied, is alone repaired once it is broken, and is gone once destroyed.
func converges(p *project, breaks map[string]string, allGone string) {
	p.t.Helper()
	p.run(0, "apply --yes", fmt.Sprint(len(breaks), " done"))
	p.run(0, "plan --refresh --exit-code")
	for id, script := range breaks {
		p.shell(script)
		p.run(0, "apply --refresh --yes", "Plan: 1 to update", "1 done")
		p.want("select id from applies where run = (select max(run) from runs)", id)
	}
	p.run(0, "plan --refresh --exit-code")
	p.run(0, "apply destroy --all --yes")
	p.shell(allGone)
	p.want("select distinct condition from units", "undeployed")
}

func TestFilesAndTasksConvergeOverSSH(t *testing.T) {
	p, sshd := sshProject(t, `
    dir: {type: file, path: $DIR/d, state: directory, mode: 750},
    text: {type: file, path: "$DIR/d/it's $(odd)\n", content: "no newline \\ '", mode: 4755, depends_on: [dir]},
    binary: {type: file, path: $DIR/d/binary, source: source, depends_on: [dir]},
    link: {type: file, path: $DIR/link, state: symlink, target: /},
    absent: {type: file, path: $DIR/stale, state: absent},
    task: {type: task, working_dir: $DIR, output_artifacts: [made], command: touch made, destroy: rm made}`)
	p.write("source", strings.Repeat("\x00\xff\r\n", 50_000))
	p.write("stale", "")
	converges(p, map[string]string{
		"on/dir@web":    "chmod g+s d",
		"on/text@web":   `for f in d/it*; do echo >> "$f"; done`,
		"on/binary@web": "cmp source d/binary; rm d/binary",
		"on/link@web":   "ln -sfn /etc link",
		"on/absent@web": "ln -s nowhere stale",
		"on/task@web":   "rm made",
	}, "[ ! -e d ] && [ ! -L link ] && [ ! -e made ]")
	before := sshd.Logins()
	p.run(0, "apply --yes")
	if sshd.Logins() != before+1 {
		t.Errorf("%d logins for one refresh and one apply", sshd.Logins()-before)
	}
}

func TestFilesConvergeOnBusybox(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
machines: {localhost: {exec: [env, PATH=`+testbed.Userland(t, "busybox")+`]}}
resources:
  dir: {type: file, path: d, state: directory, mode: 750}
  file: {type: file, path: d/-f, content: a, mode: 600, lifecycle: {ignore_drift: [content]}, depends_on: [dir]}
  link: {type: file, path: link, state: symlink, target: -d}`)
	converges(p, map[string]string{
		"dir@localhost":  "chmod 2750 d",
		"file@localhost": "chmod 644 d/-f",
		"link@localhost": "rm link",
	}, "[ ! -e d ] && [ ! -L link ]")
	p.run(0, "apply --yes")
	p.shell("printf theirs > d/-f; chmod 644 d/-f")
	p.run(0, "apply --refresh --yes", "1 done")
	p.wantFile("d/-f", "theirs")
}

// debianProject has a Debian folder at root, whose apt knows two small packages and no network.
func debianProject(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, "")
	testbed.Must(t, os.Symlink(testbed.DebianRoot(t), p.path("root")))
	testbed.Program(t, "dpkg-deb")
	p.shell(`
mkdir root/repo
for name in tiny other; do
	mkdir -p $name/DEBIAN $name/etc
	echo setting > $name/etc/$name.conf
	echo /etc/$name.conf > $name/DEBIAN/conffiles
	printf '%s\n' "Package: $name" 'Version: 1.0' 'Architecture: all' 'Maintainer: test' 'Description: test' \
		> $name/DEBIAN/control
	dpkg-deb -Znone -b $name root/repo/$name.deb
	cat $name/DEBIAN/control
	size=$(wc -c < root/repo/$name.deb)
	digest=$(sha256sum < root/repo/$name.deb | cut -c-64)
	printf 'Filename: ./%s.deb\nSize: %s\nSHA256: %s\n\n' $name $size $digest
done | grep -v ^dpkg-deb > root/repo/Packages
echo 'deb [trusted=yes] file:/repo ./' > root/etc/apt/sources.list`)
	return p
}

func TestPackagesUsersAndCronConvergeInDebian(t *testing.T) {
	p := debianProject(t)
	const machine = "machines: {localhost: {exec: [chroot, $DIR/root, env, TMPDIR=/tmp]}}\nresources:\n"
	const resources = `
  pkg: {type: package, packages: [tiny, other], version: 1.0}
  alice: {type: user, uid: 4321, shell: /bin/bash, groups: [audio]}
  job: {type: cron, schedule: "0 3 * * *", command: "date +%F '$x'", user: alice, depends_on: [alice]}`
	p.manifest(machine + resources)
	p.shell("echo '@daily theirs' | chroot root crontab -")
	converges(p, map[string]string{
		"pkg@localhost":   "chroot root dpkg -r tiny",
		"alice@localhost": "chroot root gpasswd -d alice audio",
		"job@localhost":   "chroot root crontab -u alice -l | sed 's/^0/#0/' | chroot root crontab -u alice -",
	}, `! chroot root dpkg -s tiny | grep 'ok installed' &&
		grep '^alice:!.*:1:$' root/etc/shadow &&
		[ "$(chroot root crontab -u alice -l | grep -v ^#)" = "" ]`)

	p.run(0, "apply --yes", "3 done") // the locked user is unlocked, not adopted
	p.shell("chroot root apt-mark hold tiny")
	p.run(0, "plan --refresh --exit-code")

	// Packages are claimed one by one, and a renamed cron entry is neither lost nor doubled.
	renamed := strings.NewReplacer("pkg:", "renamed:", ", other", "", "job:", "moved:").Replace(resources)
	p.manifest(machine + renamed + "\n  svc: {type: service, name: cron}")
	p.run(0, "apply renamed moved pkg job --yes")
	p.shell(`
		chroot root dpkg -s tiny | grep 'ok installed'
		chroot root dpkg -s other | grep config-files
		[ $(chroot root crontab -u alice -l | grep -c ^0) = 1 ]`)
	p.run(3, "observe", "3 pass", "no systemd")

	// An account that was there before us only leaves the group that we put it in.
	p.manifest(machine + "  games: {type: user, groups: [audio]}")
	p.run(0, "apply games --yes", "1 done")
	p.manifest(machine + "  {}")
	p.run(0, "apply games --yes")
	p.shell(`! chroot root id games | grep audio && grep '^games:\*:.*::$' root/etc/shadow`)
	if got := p.shell("chroot root crontab -l"); got != "@daily theirs" {
		t.Errorf("root's own crontab is now %q", got)
	}
}

func TestMountConvergesInANamespace(t *testing.T) {
	p := debianProject(t)
	testbed.Program(t, "unshare")
	const hold = "mount -t proc proc root/proc && touch ready && exec sleep 600"
	holder := p.command("unshare", "--mount", "--propagation", "private", "sh", "-c", hold)
	p.awaitFile("ready")
	enter := fmt.Sprintf("nsenter -m -t %d chroot %s/root ", holder.Process.Pid, p.dir)
	p.manifest(`
machines: {localhost: {exec: [` + strings.ReplaceAll(enter, " ", ", ") + `env, TMPDIR=/tmp]}}
resources:
  scratch: {type: mount, path: /mnt/my disk, source: tmpfs, fstype: tmpfs, options: 'size=1m,noexec'}`)
	converges(p, map[string]string{
		"scratch@localhost": "grep 'my.040disk' root/etc/fstab; " + enter + "mount -o remount,ro '/mnt/my disk'",
	}, "! grep disk root/etc/fstab && ! "+enter+"grep disk /proc/mounts")
}

func TestAnotherSSHConfigIsAnotherAddress(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	sshd := testbed.StartSSHD(t, "")
	p.shell("cp " + sshd.Config + " staging; cp staging prod")
	const resources = `resources:
  conf: {type: file, machine: web, path: $DIR/conf, content: x}
  other: {type: task, machine: web, completion_check: 'true'}`
	p.manifest("machines: {web: {ssh_config: staging}}\n" + resources)
	p.run(0, "apply conf --yes")
	p.run(0, "record deployed other")
	p.manifest("machines: {web: {ssh_config: prod}}\n" + resources)
	p.run(0, "plan", "web: has a new address, where 2 units must still be observed")
	p.manifest("resources: {}")
	p.run(0, "apply --yes")
	p.wantFile("conf", "x")
}

func TestDriftShowsOnceATriggersEditIsTakenBack(t *testing.T) {
	t.Parallel()
	const manifest = `resources:
  conf: {type: file, path: my conf, content: %s, validate: "test -s '%%s'"}
  run: {type: task, command: touch up, completion_check: test -f up, triggers: [conf]}`
	p := newProject(t, fmt.Sprintf(manifest, "one"))
	p.run(0, "apply --yes")
	p.shell("rm up")
	p.manifest(fmt.Sprintf(manifest, "two"))
	p.run(0, "observe")
	p.want("select condition from units order by id", "changed; changed")
	p.manifest(fmt.Sprintf(manifest, "one"))
	p.run(0, "load")
	p.want("select condition from units order by id", "current; drifted")
}

func TestFactsTakeOneConnectionAndNoManifest(t *testing.T) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, "")
	p := newProject(t, "")
	gather := "observe facts --kind facts,users --host web1 --ssh-config " + sshd.Config
	p.run(0, gather+" --host web2", "facts of 2 machines")
	if logins := sshd.Logins(); logins != 2 {
		t.Errorf("%d logins", logins)
	}
	const count = "select count(*) from fact"
	before := p.rows(count)
	sshd.Stop()
	p.run(3, gather, "facts, users of web1  unreachable")
	p.want(count, before)
	p.want("select kind, subject, caused_by from problems", "unreachable|web1|; facts|web1/facts,users|web1")
}
