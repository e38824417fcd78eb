package conformance

import "testing"

const ignoresSource = "lifecycle: {ignore_drift: [source]}"

var mountHosts = []Host{GNU, Busybox}

// mountTools take a point as mountinfo writes it.
const mountTools = `
	entries() { grep -F " $1 " /proc/self/mounts; }
	depth() { entries "$1" | wc -l; }
	has() { entries "$1" | tail -n 1 | grep -E "[ ,]$2[ ,]"; }
	line() { grep -F "$1" /etc/fstab; }
	hold() { sleep 600 <"$1" >/dev/null 2>&1 & echo $! >/run/holder; }
	release() { kill "$(cat /run/holder)"; sleep 1; }
	mkdir -p /mnt
	touch -a /etc/fstab
`

// runMounts gives each script the mountTools. Mount points stay after a clean-up, so /mnt isn't compared.
func runMounts(t *testing.T, scenarios []Scenario) {
	for i := range scenarios {
		s := &scenarios[i]
		s.Ignore = append(s.Ignore, "/mnt")
		if s.On == nil {
			s.On = mountHosts
		}
		scripts := []*string{&s.Prepare, &s.Applied, &s.Cleaned}
		for j := range s.Edits {
			scripts = append(scripts, &s.Edits[j].Shell, &s.Edits[j].Applied)
		}
		for _, script := range scripts {
			if *script != "" {
				*script = mountTools + *script
			}
		}
	}
	Run(t, scenarios)
}

func TestMount(t *testing.T) {
	const data = "data: {type: mount, path: /mnt/data, source: tmpfs, fstype: tmpfs"
	const byHand = "mkdir /mnt/data; mount -t tmpfs -o size=1m,noexec tmpfs /mnt/data; echo kept >/mnt/data/file\n"
	const kept = "is kept cat /mnt/data/file\n"
	runMounts(t, []Scenario{{
		Name: "absent, with a space and a tight umask",
		Prepare: `
			echo 'umask 077' >/etc/login.sh
			printf '%s\n' '/dev/x /mnt/a/my\040disk/in ext4 noauto' >/etc/fstab`,
		Resources: `
			data: {type: mount, path: /mnt/a/my disk, source: tmpfs, fstype: tmpfs, options: "size=1m,nofail"}`,
		Verdict: Fail,
		Detail:  "not mounted",
		Applied: `
			ok has '/mnt/a/my\040disk' size=1024k
			is 755 stat -c %a /mnt/a
			is 'tmpfs /mnt/a/my\040disk tmpfs size=1m,nofail 0 0' head -n 1 /etc/fstab`,
		Force: true,
		Edits: []Edit{{Shell: `mount -o remount,ro '/mnt/a/my disk'`, Verdict: Fail, Detail: "read-only, want rw"}},
	}, {
		Name:      "right, however it is written",
		Prepare:   byHand + `printf 'none\t/mnt/data/\ttmpfs\tnoexec,defaults,size=1m\n' >/etc/fstab`,
		Resources: data + `, options: "size=1m,noexec"}`,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "mounted by hand",
		Prepare:   byHand,
		Resources: data + "}",
		Verdict:   Fail,
		Detail:    "not in /etc/fstab",
		Applied:   kept + `is 'tmpfs /mnt/data tmpfs noexec,size=1024k 0 0' line /mnt/data`,
		Cleaned:   kept,
	}, {
		Name:      "options come and go",
		Prepare:   `:`,
		Resources: data + `, options: "nosuid,noexec,noatime,size=1m"}`,
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:     `echo kept >/mnt/data/file; hold /mnt/data`,
			Resources: data + `, options: "nosuid,nodev,size=2m,ro"}`,
			Verdict:   Fail,
			Detail:    "mounted noexec, want exec",
			Applied:   kept + `ok has /mnt/data ro,nosuid,nodev,relatime,size=2048k`,
		}, {
			Resources: data + `, options: nosuid}`,
			Verdict:   Fail,
			Applied:   `ok has /mnt/data rw,nosuid,relatime; not has /mnt/data size=2048k`,
		}, {
			Shell:     `release`,
			Resources: data + "}",
			Verdict:   Pass,
			Applied:   kept + `not has /mnt/data nosuid; is 'tmpfs /mnt/data tmpfs defaults 0 0' line /mnt/data`,
		}},
	}, {
		Name: "someone else's fstab",
		Prepare: `
			printf '# tmpfs /mnt/data tmpfs old\n  tmpfs\t/mnt/data   tmpfs  nodev\t1  2 # why\nx /y z' >/etc/table
			chown 1500:1500 /etc/table; chmod 640 /etc/table; ln -sf table /etc/fstab; cp /etc/table /root/was`,
		Resources: data + "}",
		Verdict:   Fail,
		Applied:   `ok has /mnt/data nodev; ok cmp /etc/table /root/was`,
		Edits: []Edit{{
			Resources: data + ", options: noexec}",
			Verdict:   Fail,
			Agrees:    "kept a copy",
			Applied: `
				is "$(sed s/nodev/noexec/ /root/was)" cat /etc/table
				is table readlink /etc/fstab
				is '1500:1500 640' stat -c '%u:%g %a' /etc/table
				ok cmp /root/was /root/.local/state/state/copies/*/*`,
		}},
		Cleaned: `is 0 depth /mnt/data; ok line noexec`,
		Differs: []string{"/etc/table", Copies},
	}, {
		Name: "behind a symlink, and binds",
		Prepare: `
			mkdir -p /mnt/real /mnt/from; ln -s real /mnt/link
			mount -t tmpfs -o nodev tmpfs /mnt/from; echo one >/mnt/from/file`,
		Resources: `
			data: {type: mount, path: /mnt/link/data, source: tmpfs, fstype: tmpfs}
			folder: {type: mount, path: /mnt/bound, source: /mnt/from, options: "bind,ro"}
			file: {type: mount, path: /mnt/new/file, source: /mnt/from/file, options: bind}`,
		Verdict: Fail,
		Applied: `
			is 1 depth /mnt/real/data; is one cat /mnt/new/file
			ok has /mnt/bound ro; ok has /mnt/from rw`,
		Force: true,
		Edits: []Edit{{
			Shell:   `echo two >/mnt/from/next; mv /mnt/from/next /mnt/from/file`,
			Verdict: Fail,
			Detail:  "is not a bind of /mnt/from/file",
			Applied: `is two cat /mnt/new/file`,
		}, {
			Shell:   `sed -i s,/link/,/real/, /etc/fstab`,
			Verdict: Pass,
		}},
		Differs: []string{Copies},
	}, {
		Name:      "a wrong source",
		Prepare:   byHand + "mkdir /mnt/from; hold /mnt/data",
		Resources: `data: {type: mount, path: /mnt/data, source: /mnt/from, options: bind}`,
		Verdict:   Fail,
		Refused:   "can't unmount tmpfs from /mnt/data",
		Applied:   kept + "not line /mnt/data",
		Edits: []Edit{{
			Shell:     `release`,
			Resources: `data: {type: mount, path: /mnt/data, source: /dev/none, fstype: ext4, options: nofail}`,
			Verdict:   Fail,
			Refused:   "can't mount /dev/none",
			Applied:   kept + "not line /mnt/data",
		}, {
			Resources: `data: {type: mount, path: /mnt/data, source: /mnt/from, options: bind}`,
			Verdict:   Fail,
			Applied:   `ok test /mnt/data -ef /mnt/from; is 1 depth /mnt/data`,
		}},
		Differs: []string{"mount:/mnt/data"},
	}, {
		Name:      "a source whose drift is ignored",
		Prepare:   `mkdir /mnt/from /mnt/theirs /mnt/data; mount --bind /mnt/theirs /mnt/data`,
		Resources: `data: {type: mount, path: /mnt/data, source: /mnt/from, options: bind, ` + ignoresSource + `}`,
		Verdict:   Fail,
		Detail:    "not in /etc/fstab",
		Applied:   `ok test /mnt/data -ef /mnt/theirs`,
	}, {
		Name:      "one that can't be mounted",
		Prepare:   `:`,
		Resources: `data: {type: mount, path: /mnt/data, source: UUID=0b1c2d3e, fstype: ext4, options: nofail}`,
		Verdict:   Fail,
		Refused:   "can't mount UUID=0b1c2d3e",
		Applied:   `not line /mnt/data; not test -e /mnt/data`,
	}, {
		Name:      "a stack",
		Prepare:   byHand + "mount -t ramfs ramfs /mnt/data",
		Resources: data + "}",
		Verdict:   Fail,
		Detail:    "source ramfs, want tmpfs",
		Applied:   kept + "is 1 depth /mnt/data",
		Edits: []Edit{{
			Shell:     "mount -t ramfs ramfs /mnt/data",
			Resources: `data: {type: mount, path: /mnt/data, state: unmounted}`,
			Verdict:   Fail,
			Applied:   `is 0 depth /mnt/data; ok line /mnt/data`,
		}, {
			Resources: `data: {type: mount, path: /mnt/data, state: absent}`,
			Verdict:   Fail,
			Detail:    "is in /etc/fstab",
			Applied:   `not line /mnt/data`,
		}},
		Differs: []string{"mount:/mnt/data"},
	}, {
		Name: "hidden by a later mount",
		Prepare: `
			mkdir -p /mnt/data/in; mount -t tmpfs tmpfs /mnt/data/in
			mount -t tmpfs tmpfs /mnt/data; mkdir /mnt/data/in`,
		Resources: `data: {type: mount, path: /mnt/data/in}`,
		Verdict:   Fail,
		Refused:   "not mounted; this mount has no source",
	}, {
		Name:      "replaced by someone else",
		Prepare:   `:`,
		Resources: data + "}",
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:     `umount /mnt/data; mount -t ramfs ramfs /mnt/data`,
			Resources: NoResources,
			Verdict:   Pass,
			Agrees:    "now a mount of ramfs, which stays",
		}},
		Differs: []string{"mount:/mnt/data"},
	}, {
		Name:      "ignored options",
		Prepare:   byHand,
		Resources: data + ", options: nodev, lifecycle: {ignore_drift: [options]}}",
		Verdict:   Fail,
		Applied:   `ok has /mnt/data noexec; not has /mnt/data nodev`,
	}, {
		Name:      "what a remount can't change",
		Prepare:   byHand,
		Resources: data + `, options: "mode=700"}`,
		Verdict:   Fail,
		Refused:   "mode=1777, want mode=700: a remount can't change that",
		Applied:   kept,
		Differs:   []string{"mount:/mnt/data"},
	}})
}

// The machine is slow, so one scenario has all that needs a block device or a boot.
// Both subvolumes say compress, since the first to be mounted at a boot decides that for all.
func TestMountDisks(t *testing.T) {
	const uuid = "0b1c2d3e-1111-4222-8333-444455556666"
	const lasting = `
		label: {type: mount, path: /mnt/link/my disk, source: LABEL=my disk}
		image: {type: mount, path: /mnt/image, source: /var/disk.img, fstype: ext4, options: "loop,ro"}
		bound: {type: mount, path: /mnt/bound, source: /opt, options: "bind,ro"}
		two: {type: mount, path: /mnt/two, source: LABEL=pool, fstype: btrfs, options: "subvol=two,ro,compress=zstd"}`
	const byUUID = "\n\t\tuuid: {type: mount, path: /mnt/uuid, source: UUID=" + uuid + ", fstype: ext4, options: "
	const pool = "\n\t\tpool: {type: mount, path: /mnt/pool, source: /dev/vde, options: "
	runMounts(t, []Scenario{{
		Name: "tags, subvolumes and an image",
		On:   []Host{Systemd},
		Prepare: `
			mkfs.ext4 -q -U ` + uuid + ` /dev/vdc
			mkfs.ext4 -q -L 'my disk' /dev/vdd
			mkfs.btrfs -q -L pool /dev/vde
			mkfs.ext4 -q /mnt/disk.img 8M; mv /mnt/disk.img /var
			udevadm settle
			mkdir /mnt/real /mnt/uuid /mnt/pool; ln -s real /mnt/link
			mount /dev/vde /mnt/pool; btrfs -q subvolume create /mnt/pool/one /mnt/pool/two; umount /mnt/pool
			echo 'LABEL=gone /mnt/pool ext4 nofail 0 2' >/etc/fstab
			systemctl daemon-reload
			mount /dev/vdc /mnt/uuid; hold /mnt/uuid`,
		Resources: lasting + byUUID + `"nosuid,commit=30"}` + pool + `"subvol=one,compress=zstd"}`,
		Verdict:   Fail,
		Applied: `
			ok has /mnt/uuid nosuid; ok has /mnt/uuid commit=30
			ok has /mnt/pool rw; ok has /mnt/two ro; ok has /mnt/image ro; ok has /mnt/bound ro
			is '/dev/vde /mnt/pool auto subvol=one,compress=zstd 0 2' line /mnt/pool
			is /etc/fstab systemctl show -P SourcePath mnt-image.mount`,
		Reboot: true,
		Edits: []Edit{{
			Shell:     `hold /mnt/uuid`,
			Resources: lasting + byUUID + `nodev}` + pool + `"subvolid=5"}`,
			Verdict:   Fail,
			Detail:    "source /dev/vde[/one]",
			Applied:   `ok has /mnt/uuid rw,nodev,relatime; not has /mnt/uuid commit=30; ok test -d /mnt/pool/one`,
		}},
		Cleaned: `is 1 depth /mnt/uuid; is '' losetup --list; is 1 grep -c . /etc/fstab`,
		Differs: []string{"/etc/fstab", "mount:/mnt/uuid", Copies},
		Ignore:  []string{"unit:systemd-fsck@*"},
	}})
}
