package conformance

import "testing"

// The virtual machine is slow, so it has the scenarios in which ssh or a real disk can matter.
var (
	fileChroots = []Host{GNU, Rust, Busybox}
	fileHosts   = []Host{GNU, Rust, Busybox, Systemd}
)

const fileOfEachKind = `
	conf: {type: file, path: /srv/app.conf, content: ours, mode: 640, owner: deploy, group: audio}
	data: {type: file, path: /srv/data, state: directory, mode: 2750, owner: deploy}
	link: {type: file, path: /srv/current, state: symlink, target: data, owner: deploy}
	stale: {type: file, path: /srv/stale, state: absent}`

const fileKindsAreRight = `
	is ours cat /srv/app.conf
	is '640 deploy:audio' stat -c '%a %U:%G' /srv/app.conf
	is '2750 deploy directory' stat -c '%a %U %F' /srv/data
	is data readlink /srv/current
	is deploy stat -c %U /srv/current
	not test -e /srv/stale`

const fileMakeKinds = `
	cd /srv
	printf ours >app.conf
	chown deploy:audio app.conf
	chmod 640 app.conf
	mkdir data
	ln -s data current
	chown -h deploy data current
	chmod 2750 data`

func TestFile(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "absent",
		On:        fileHosts,
		Resources: fileOfEachKind,
		Verdict:   Fail,
		Detail:    "conf@localhost missing",
		Applied:   fileKindsAreRight,
		Force:     true,
		Edits: []Edit{{
			Shell:   `cd /srv; chmod 600 app.conf; chmod g-s data; rm current`,
			Verdict: Fail,
			Detail:  "mode 0750, want 2750",
			Applied: fileKindsAreRight,
		}},
	}, {
		Name:      "right",
		On:        fileHosts,
		Prepare:   fileMakeKinds,
		Resources: fileOfEachKind,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "wrong owners and modes",
		On:        fileChroots,
		Prepare:   fileMakeKinds + "\nchown -h 4242:4242 *; chmod 4777 app.conf data",
		Resources: fileOfEachKind,
		Verdict:   Fail,
		Detail:    "owner 4242, want deploy",
		Applied:   fileKindsAreRight,
		Cleaned:   fileKindsAreRight,
		Differs:   []string{"/srv/app.conf", "/srv/data", "/srv/current"},
	}, {
		Name: "someone else's",
		On:   fileHosts,
		Prepare: `
			cd /srv
			echo theirs >app.conf
			mkdir data
			echo kept >data/db
			ln -s /etc current
			echo old >stale`,
		Resources: fileOfEachKind,
		Verdict:   Fail,
		Detail:    "content differs",
		Applied: fileKindsAreRight + fileCopies + `
			is theirs cat $copies/app.conf-*/*
			is /etc readlink $copies/current-*/*
			is old cat $copies/stale-*/*`,
		Cleaned: fileKindsAreRight,
		Differs: []string{"/srv/app.conf", "/srv/data", "/srv/current", "/srv/stale", Copies},
	}, {
		Name:    "a setgid folder loses the bit that isn't declared",
		On:      fileChroots,
		Prepare: `chmod 2775 /srv`,
		Resources: `
			plain: {type: file, path: /srv/plain, state: directory, mode: 755}
			empty: {type: file, path: /srv/empty}`,
		Verdict: Fail,
		Applied: `is 755 stat -c %a /srv/plain; is '644 0' stat -c '%a %s' /srv/empty`,
	}, {
		Name:  "odd names and bytes",
		Login: Root,
		On:    fileChroots,
		Resources: `
			quotes: {type: file, path: "/srv/it's $(odd) *", content: "a\tb\\n\r\n"}
			lines: {type: file, path: "/srv/two\nlines\\é", content: x, mode: 600}
			dash: {type: file, path: -f, content: x}
			link: {type: file, path: /srv/-l, state: symlink, target: "-n  b\\c"}`,
		Verdict: Fail,
		Applied: `is 7 stat -c %s /srv/it*; is x cat /srv/two*; is x cat ./-f; is '-n  b\c' readlink /srv/-l`,
		Force:   true,
	}, {
		Name:    "a link is replaced, and never followed",
		On:      fileChroots,
		Prepare: `cd /srv; mkdir dir; echo theirs >file; ln -s dir a; ln -s file b; ln -s dir c; ln -s dir d`,
		Resources: `
			a: {type: file, path: /srv/a, content: ours}
			b: {type: file, path: /srv/b, content: ours, mode: 600}
			c: {type: file, path: /srv/c, state: symlink, target: file}
			d: {type: file, path: /srv/d, state: absent}`,
		Verdict: Fail,
		Differs: []string{"/srv/a", "/srv/b", "/srv/c", "/srv/d", Copies},
	}, {
		Name:    "a FIFO and a device are replaced, and never read",
		On:      fileChroots,
		Prepare: `cd /srv; mkfifo a; mknod b c 1 5`,
		Resources: `
			a: {type: file, path: /srv/a, content: ours}
			b: {type: file, path: /srv/b, state: absent}`,
		Verdict: Fail,
		Detail:  "is a FIFO",
		Differs: []string{"/srv/a", "/srv/b", Copies},
	}, {
		Name:    "a folder is never replaced",
		On:      fileChroots,
		Prepare: `cd /srv; mkdir a b c; touch c/kept`,
		Resources: `
			a: {type: file, path: /srv/a, content: ours}
			b: {type: file, path: /srv/b, state: symlink, target: /etc}
			c: {type: file, path: /srv/c, state: absent}`,
		Verdict: Fail,
		Refused: "is a directory, which is never replaced",
	}, {
		Name:      "validate refuses",
		On:        fileChroots,
		Prepare:   `echo theirs >/srv/conf`,
		Resources: `conf: {type: file, path: /srv/conf, content: bad, validate: grep -q good %s}`,
		Verdict:   Fail,
		Refused:   "validate refused",
	}, {
		Name:      "an owner that doesn't exist",
		On:        fileChroots,
		Prepare:   `echo theirs >/srv/conf`,
		Resources: `conf: {type: file, path: /srv/conf, content: ours, owner: nemo}`,
		Verdict:   Fail,
		Refused:   "nemo",
		Ignore:    []string{Copies},
	}})
}

func TestFileThatCannotBeSeen(t *testing.T) {
	Run(t, []Scenario{{
		Name:    "missing",
		On:      fileChroots,
		Login:   Ordinary,
		Prepare: `cd /srv; touch file; ln -s nowhere dangling`,
		Resources: `
			plain: {type: file, path: /srv/none, state: absent}
			deep: {type: file, path: /srv/no/such/folder, state: absent}
			in-a-file: {type: file, path: /srv/file/none, state: absent}
			behind-a-link: {type: file, path: /srv/dangling/none, state: absent}`,
		Verdict: Pass,
	}, {
		Name:      "in a forbidden folder",
		On:        fileChroots,
		Login:     Ordinary,
		Resources: `conf: {type: file, path: /root/deep/conf, state: absent}`,
		Verdict:   Unknown,
		Detail:    "permission",
		Refused:   "permission",
	}, {
		Name:      "forbidden to read",
		On:        fileChroots,
		Login:     Ordinary,
		Resources: `conf: {type: file, path: /etc/shadow, content: ours}`,
		Verdict:   Unknown,
		Detail:    "permission",
		Refused:   "permission",
	}, {
		Name:      "behind a loop of links",
		On:        fileChroots,
		Prepare:   `cd /srv; ln -s a b; ln -s b a`,
		Resources: `conf: {type: file, path: /srv/a/conf, content: ours}`,
		Verdict:   Unknown,
		Detail:    "unreadable",
		Refused:   "unreadable",
	}})
}

func TestFileFolders(t *testing.T) {
	Run(t, []Scenario{{
		Name:    "under umask 077",
		On:      fileChroots,
		Prepare: `echo 'umask 077' >/etc/login.sh`,
		Resources: `
			conf: {type: file, path: /srv/a/b/conf, content: ours}
			data: {type: file, path: /srv/c/data, state: directory}`,
		Verdict: Fail,
		Applied: `cd /srv; is '755 755 644 755 755' echo $(stat -c %a a a/b a/b/conf c c/data)`,
		Cleaned: `not test -e /srv/a/b/conf; not test -e /srv/c/data`,
		Differs: []string{"/srv/a", "/srv/c"},
	}, {
		Name:    "in a user's home",
		On:      fileHosts,
		Prepare: `echo 'ann:x:1600:1601::/home/ann:/bin/sh' >>/etc/passwd`,
		Resources: `
			keys: {type: file, path: /home/deploy/.ssh/authorized_keys, content: key, owner: deploy}
			conf: {type: file, path: /home/deploy/.config/app/conf, content: ours}
			unmade: {type: file, path: /home/ann/bin/tool, content: ours}`,
		Verdict: Fail,
		Applied: `
			cd /home
			is '700 1500:1500' stat -c '%a %u:%g' deploy/.ssh
			is '1500:1500 1500:1500' echo $(stat -c %u:%g deploy/.config deploy/.config/app)
			is '1600:1601 1600:1601' echo $(stat -c %u:%g ann ann/bin)`,
		Differs: []string{"/home/deploy/.ssh", "/home/deploy/.config", "/home/ann"},
	}, {
		Name:    "in a system account's home",
		On:      fileChroots,
		Prepare: `mkdir /var/www; ok grep -q ':/var/www:' /etc/passwd; ok grep -q ':/bin:' /etc/passwd`,
		Resources: `
			page: {type: file, path: /var/www/site/index.html, content: ours, owner: www-data}
			tool: {type: file, path: /bin/extra/tool, content: ours, owner: bin}`,
		Verdict: Fail,
		Applied: `is '0:0 0:0' echo $(stat -c %u:%g /var/www/site /bin/extra)`,
		Differs: []string{"/var/www/site", "/usr/bin/extra"},
	}, {
		Name:      "a system account's home that is yet to be made",
		On:        fileChroots,
		Resources: `page: {type: file, path: /var/www/site/index.html, content: ours, owner: www-data}`,
		Verdict:   Fail,
		Applied:   `is '0:0 0:0' echo $(stat -c %u:%g /var/www /var/www/site)`,
		Differs:   []string{"/var/www"},
	}})
}

// What was made for deploy is cleaned up in deploy's home, and root's files of the same names stay.
func TestFileIsCleanedUpWhereItWasMade(t *testing.T) {
	t.Parallel()
	On(t, fileHosts, func(b *Box) {
		b.Sh(`printf ours >tilde; printf ours >relative; mkdir folder`)
		found := b.Snapshot()
		b.Login = Ordinary
		b.Manifest(`
			tilde: {type: file, path: ~/tilde, content: ours}
			relative: {type: file, path: relative, content: ours}
			folder: {type: file, path: ~/folder, state: directory}`)
		b.Must("apply", "--yes")
		b.Sh(`cd /home/deploy; is oursours cat tilde relative; ok test -d folder`)

		b.Login = Root
		b.Manifest(NoResources)
		b.Must("apply", "--yes")
		b.WantOnly(found.Differences(b.Snapshot()))
	})
}
