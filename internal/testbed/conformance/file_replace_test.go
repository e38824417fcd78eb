package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// fileCopies is a line of shell that names the folder of root's copies.
const fileCopies = "\ncopies=/root/.local/state/state/copies\n"

const fileConf = `conf: {type: file, path: /srv/conf, content: ours}`

// TestFileKeeps rewrites a file and then writes back what it held, after which nothing else may differ.
func TestFileKeeps(t *testing.T) {
	t.Parallel()
	const capable = "setcap cap_net_bind_service=ep conf"
	const bound = "; mount -o bind conf conf"
	cases := []struct {
		name, prepare, declared string
		on                      []Host
		login                   Login
	}{
		{name: "its owner and mode", on: fileChroots, prepare: `chown 4242:audio conf; chmod 440 conf`},
		{name: "setuid and setgid", on: fileChroots, prepare: `chown deploy:audio conf; chmod 6755 conf`},
		{
			name:     "setuid under a declared owner",
			on:       fileChroots,
			prepare:  `chown deploy conf; chmod 4755 conf`,
			declared: ", owner: deploy",
		},
		{
			name:    "setuid for an ordinary user",
			on:      fileChroots,
			login:   Ordinary,
			prepare: `chown deploy:deploy . conf; chmod 4555 conf`,
		},
		{
			name:    "another's ownership for an ordinary user",
			on:      fileChroots,
			login:   Ordinary,
			prepare: `chown deploy .; chmod 666 conf`,
		},
		{
			name: "its ACL and attributes",
			on:   fileHosts,
			prepare: `
				chmod 640 conf
				setfacl -m u:deploy:rw,g:audio:r conf
				setfattr -n user.origin -v theirs conf`,
		},
		// busybox has nothing that could set them again.
		{name: "its capabilities", on: []Host{GNU, Rust}, prepare: capable, declared: ", owner: root"},
		{name: "its capabilities when bind-mounted", on: []Host{GNU, Rust}, prepare: capable + bound},
		{name: "its lack of the folder's default ACL", on: fileChroots, prepare: `setfacl -d -m u:deploy:rw .`},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			On(t, c.on, func(b *Box) {
				b.fileShellWithGNUTools("cd /srv; printf theirs >conf\n" + c.prepare)
				conf := "conf: {type: file, path: /srv/conf, content: %s" + c.declared + "}"
				b.Play(Scenario{
					Login:     c.login,
					Resources: fmt.Sprintf(conf, "ours"),
					Verdict:   Fail,
					Edits:     []Edit{{Resources: fmt.Sprintf(conf, "theirs"), Verdict: Fail}},
					Differs:   []string{Copies},
				})
			})
		})
	}
}

// fileShellWithGNUTools is Sh for a script that sets what busybox has no applet for.
func (b *Box) fileShellWithGNUTools(script string) {
	b.T.Helper()
	if b.Host == Busybox {
		b.host.(*testbed.Chroot).RunWithToolsOf(b.T, string(GNU), "/srv", script)
	} else {
		b.Sh(script)
	}
}

func TestFileInUse(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "bind-mounted",
		On:        fileHosts,
		Prepare:   `cd /srv; echo 'theirs, and longer' >real; echo hidden >conf; mount -o bind real conf`,
		Resources: fileConf,
		Verdict:   Fail,
		Applied:   `is ours cat /srv/real`,
		Differs:   []string{"/srv/conf", "/srv/real", Copies},
	}, {
		Name: "bind-mounted in a read-only folder",
		On:   fileChroots,
		Prepare: `
			echo theirs >/opt/real
			touch /srv/conf
			mount -o bind /srv /srv
			mount -o remount,bind,ro /srv
			mount -o bind /opt/real /srv/conf`,
		Resources: `conf: {type: file, path: /srv/conf, content: ours, mode: 600}`,
		Verdict:   Fail,
		Applied:   `is ours cat /opt/real; is 600 stat -c %a /opt/real`,
		Differs:   []string{"/srv/conf", "/opt/real", Copies},
	}, {
		Name:      "on a read-only disk",
		On:        fileChroots,
		Prepare:   `mount -t tmpfs disk /srv; echo theirs >/srv/conf; mount -o remount,ro /srv`,
		Resources: fileConf,
		Verdict:   Fail,
		Refused:   "ead-only",
	}, {
		Name: "a running program",
		On:   fileHosts,
		Prepare: `
			cp /bin/sh /srv/sh
			mkfifo /run/running
			/srv/sh -c 'echo $$ >/run/running; sleep 600; exit' </dev/null >/dev/null 2>&1 &
			cat /run/running >/run/pid`,
		Resources: `tool: {type: file, path: /srv/sh, content: "#!/bin/sh\necho ours"}`,
		Verdict:   Fail,
		Applied:   `is ours /srv/sh; ok kill -0 "$(cat /run/pid)"`,
		Differs:   []string{"/srv/sh", Copies},
	}, {
		// The other names may be a backup's or a package store's, and aren't declared.
		Name:      "with hard links",
		On:        fileChroots,
		Prepare:   `cd /srv; echo theirs >conf; chown deploy conf; chmod 640 conf; ln conf other`,
		Resources: fileConf,
		Verdict:   Fail,
		Applied:   `is theirs cat /srv/other; is '640 deploy' stat -c '%a %U' /srv/conf`,
		Differs:   []string{"/srv/conf", Copies},
	}})
}

func TestFileCopies(t *testing.T) {
	var drifts []Edit
	for i := range 11 {
		drifts = append(drifts, Edit{Shell: fmt.Sprintf("echo drift %d >/srv/conf", i), Verdict: Fail})
	}
	const isKeptPrivately = fileCopies + `
		is theirs cat $copies/conf-*/*
		is '700 700 600' echo $(stat -c %a $copies $copies/conf-* $copies/conf-*/*)`
	const named = "kept a copy of what was there as /root/.local/state/state/copies/conf-"
	Run(t, []Scenario{{
		Name:      "under a symlink",
		On:        fileChroots,
		Prepare:   `echo theirs >/srv/conf; chmod 4777 /srv/conf`,
		Resources: `conf: {type: file, path: /srv/conf, state: symlink, target: /etc/hosts}`,
		Verdict:   Fail,
		Agrees:    named,
		Applied:   isKeptPrivately,
		Differs:   []string{"/srv/conf", Copies},
	}, {
		Name:      "under absent",
		On:        fileChroots,
		Prepare:   `echo theirs >/srv/conf`,
		Resources: `conf: {type: file, path: /srv/conf, state: absent}`,
		Verdict:   Fail,
		Agrees:    named,
		Applied:   isKeptPrivately,
		Differs:   []string{"/srv/conf", Copies},
	}, {
		Name:  "for an ordinary user",
		On:    fileChroots,
		Login: Ordinary,
		Prepare: `
			echo theirs >/srv/conf
			chown deploy /srv/conf
			echo 'export XDG_STATE_HOME=/tmp/xdg' >/etc/login.sh`,
		Resources: fileConf,
		Verdict:   Fail,
		Agrees:    "/tmp/xdg/state/copies/conf-",
		Applied:   `is '600 deploy' stat -c '%a %U' /tmp/xdg/state/copies/*/*`,
		Ignore:    []string{"/tmp/xdg"},
		Differs:   []string{"/srv/conf"},
	}, {
		Name:      "where sudo keeps the caller's home",
		On:        []Host{GNU, Rust},
		Login:     Sudo,
		Prepare:   `echo theirs >/srv/conf; echo 'Defaults env_keep += "HOME"' >/etc/sudoers.d/home`,
		Resources: fileConf,
		Verdict:   Fail,
		Applied:   isKeptPrivately + "\nnot test -e /home/deploy/.local/state/state/copies",
		Differs:   []string{"/srv/conf", Copies},
	}, {
		Name:      "the first and the nine newest",
		On:        fileChroots,
		Prepare:   `echo theirs >/srv/conf`,
		Resources: fileConf,
		Verdict:   Fail,
		Edits:     drifts,
		Cleaned:   fileCopies + `is "$(echo theirs; seq 2 10 | sed 's/^/drift /')" cat $copies/conf-*/*`,
		Differs:   []string{"/srv/conf", Copies},
	}, {
		Name: "none of what we wrote",
		On:   fileChroots,
		Env:  []string{"STATE_SECRET_KEY=hunter2"},
		Resources: fileConf + `
key: {type: file, path: /srv/key, content: "{{secrets.key}}"}
link: {type: file, path: /srv/link, state: symlink, target: a}`,
		Verdict: Fail,
		Applied: `is 600 stat -c %a /srv/key`,
		Edits: []Edit{{
			Resources: `
				conf: {type: file, path: /srv/conf, state: symlink, target: b}
				key: {type: file, path: /srv/key, content: "key={{secrets.key}}"}
				link: {type: file, path: /srv/link, content: ours}`,
			Verdict: Fail,
		}},
	}})
}

func TestFileThatWasEditedIsCopiedByCleanUp(t *testing.T) {
	t.Parallel()
	On(t, fileChroots, func(b *Box) {
		b.Manifest(fileConf)
		b.Must("apply", "--yes")
		b.Sh(`echo edited >/srv/conf`)
		b.Manifest(NoResources)
		b.Must("apply", "--yes")
		b.Sh(fileCopies + `not test -e /srv/conf; is edited cat $copies/conf-*/*`)
	})
}

func TestFileOnAFullDisk(t *testing.T) {
	const fill = "\nnot dd if=/dev/zero of=filler bs=1k 2>/dev/null\n"
	large := `conf: {type: file, path: /srv/conf, content: ` + strings.Repeat("x", 20_000) + "}"
	Run(t, []Scenario{{
		Name:      "the old content stays",
		On:        fileChroots,
		Prepare:   `mount -t tmpfs -o size=64k disk /srv; cd /srv; echo theirs >conf` + fill,
		Resources: large,
		Verdict:   Fail,
		Refused:   "No space left",
	}, {
		Name:      "a real one",
		On:        []Host{Systemd},
		Prepare:   `mkfs.ext4 -q /dev/vdc 2M; mount /dev/vdc /srv; cd /srv; echo theirs >conf` + fill,
		Resources: large,
		Verdict:   Fail,
		Refused:   "No space left",
		Ignore:    []string{"unit:*"},
	}, {
		Name: "also when it is written in place",
		On:   fileChroots,
		Prepare: `
			mount -t tmpfs -o size=64k disk /opt
			cd /opt
			echo theirs >real
			touch /srv/conf
			mount -o bind real /srv/conf` + fill,
		Resources: large,
		Verdict:   Fail,
		Refused:   "No space left",
		Differs:   []string{Copies},
	}, {
		Name: "no room for the copy",
		On:   fileChroots,
		Prepare: `
			echo theirs >/srv/conf` + fileCopies + `
			mkdir -p $copies
			mount -t tmpfs -o size=64k,mode=700 disk $copies
			cd $copies` + fill,
		Resources: fileConf,
		Verdict:   Fail,
		Refused:   "can't keep a copy",
		Ignore:    []string{Copies},
	}})
}
