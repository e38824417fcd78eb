package conformance

import (
	"strings"
	"testing"
)

const (
	rootLogin = `root: {type: line, path: /srv/sshd_config, match: '^#?PermitRootLogin\s', line: PermitRootLogin no}`
	hostsLine = `db: {type: line, path: /srv/hosts, line: '10.0.0.1 db \n & $x'}`
)

// holds FILE LINE...: it has just those.
const holds = `holds() { holds_file=$1; shift; is "$(printf '%s\n' "$@")" cat "$holds_file"; };`

func TestLine(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "added, in a file with another owner and no last newline",
		On:        taskHosts,
		Prepare:   `printf first >/srv/hosts; chown deploy /srv/hosts; chmod 640 /srv/hosts`,
		Resources: hostsLine + "\n" + `web: {type: line, path: /srv/hosts, line: web, depends_on: [db]}`,
		Verdict:   Fail,
		Detail:    "the line is missing",
		Applied:   holds + `holds /srv/hosts first '10.0.0.1 db \n & $x' web; is deploy:640 stat -c %U:%a /srv/hosts`,
		Force:     true,
		Cleaned:   `is first cat /srv/hosts`,
		Differs:   []string{"/srv/hosts", Copies + "/*"},
	}, {
		Name: "replaced wherever sshd would heed it",
		On:   taskHosts,
		Prepare: `printf '%s\n' '#PermitRootLogin x' 'PermitRootLogin yes' 'PermitRootLogin	yes' 'Match User a' \
			'PermitRootLogin yes' >/srv/real; ln -s real /srv/sshd_config`,
		Resources: rootLogin + "\n" + `port: {type: line, path: /srv/sshd_config, match: '(?i)^port\b', line: Port 22}`,
		Verdict:   Fail,
		Agrees:    "kept a copy",
		Applied: holds + `ok test -L /srv/sshd_config
			holds /srv/real '#PermitRootLogin x' 'PermitRootLogin no' 'Port 22' 'Match User a' 'PermitRootLogin yes'`,
		Edits: []Edit{
			{Shell: `sed -i '1iPermitRootLogin yes' /srv/real`, Verdict: Fail, Detail: "line 1 matches too"},
		},
		Cleaned: holds + `
			holds /srv/real '#PermitRootLogin x' 'PermitRootLogin no' 'Match User a' 'PermitRootLogin yes'`,
		Differs: []string{"/srv/real", Copies + "/*"},
	}, {
		Name:      "someone else's, in a file from Windows",
		On:        taskHosts,
		Prepare:   `printf 'PermitRootLogin no\r\n' >/srv/sshd_config`,
		Resources: rootLogin,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "refused by validate, or without its file",
		On:        []Host{GNU, Busybox},
		Prepare:   `echo first >/srv/conf`,
		Resources: `a: {type: line, path: /srv/conf, line: bad, validate: '! grep bad %s'}`,
		Verdict:   Fail,
		Refused:   "validate refused",
		Edits:     []Edit{{Resources: hostsLine, Verdict: Fail, Refused: "/srv/hosts is missing"}},
	}, {
		Name:      "absent",
		On:        []Host{GNU, Busybox},
		Prepare:   `printf '%s\n' 'a]=1' keep '#a]=3' 'a]=22' >/srv/conf`,
		Resources: `a: {type: line, path: /srv/conf, match: 'a[\]^-]=\d{1,2}$', state: absent}`,
		Verdict:   Fail,
		Applied:   holds + `holds /srv/conf keep '#a]=3'`,
		Edits: []Edit{{
			Resources: `a: {type: line, path: /srv/conf, match: '^#a', state: absent}`,
			Verdict:   Fail,
			Applied:   `is keep cat /srv/conf`,
		}},
		Differs: []string{"/srv/conf", Copies + "/*"},
	}, {
		Name:      "a match that fits more than one setting",
		On:        taskHosts,
		Prepare:   `printf '%s\n' 'ssl = off' 'ssl_key = k' '[a]' check=0 '[b]' check=1 >/srv/conf`,
		Resources: `a: {type: line, path: /srv/conf, match: ^ssl, line: ssl = on}`,
		Verdict:   Fail,
		Refused:   "1 (ssl = off), 2 (ssl_key = k)",
		Edits: []Edit{
			{Resources: `a: {type: line, path: /srv/conf, match: ^ssl, state: absent}`,
				Verdict: Fail, Refused: "ssl_key"},
			{
				Resources: `a: {type: line, path: /srv/conf, match: ^check=0, line: check=1}`,
				Verdict:   Fail,
				Refused:   "4 (check=0), 6 (check=1)",
			},
		},
	}, {
		Name:    "in a section",
		On:      taskHosts,
		Prepare: `printf '%s\n' '[a]' check=0 '' '[b] ; note' check=0 on=1 >/srv/conf`,
		Resources: `a: {type: line, path: /srv/conf, section: b, match: ^check, line: check=1}
b: {type: line, path: /srv/conf, section: a, line: on=1, depends_on: [a]}
c: {type: line, path: /srv/conf, section: c, line: on=1, depends_on: [b]}`,
		Verdict: Fail,
		Applied: holds + `holds /srv/conf '[a]' check=0 on=1 '' '[b] ; note' check=1 on=1 '[c]' on=1`,
		Force:   true,
		Cleaned: holds + `holds /srv/conf '[a]' check=0 '' '[b] ; note' check=1 on=1 '[c]'`,
		Differs: []string{"/srv/conf", Copies + "/*"},
	}, {
		Name:      "given a section later",
		On:        []Host{GNU},
		Prepare:   `printf '%s\n' '[a]' '[b]' >/srv/conf`,
		Resources: `a: {type: line, path: /srv/conf, line: on=1}`,
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: `a: {type: line, path: /srv/conf, section: a, line: on=1}`,
			Verdict:   Fail,
			Applied:   holds + `holds /srv/conf '[a]' on=1 '[b]'`,
		}},
		Ignore: []string{Copies + "/*"},
	}, {
		Name:      "unreadable",
		On:        []Host{GNU},
		Login:     Ordinary,
		Resources: `a: {type: line, path: /etc/shadow, match: '^x', state: absent}`,
		Verdict:   Unknown,
		Refused:   "permission",
	}})
}

func TestDiffShowsEachLineThatComesOrGoes(t *testing.T) {
	t.Parallel()
	key, _ := newKey(t)
	theirs, _ := newKey(t)
	On(t, []Host{GNU, Busybox}, func(b *Box) {
		wantDiff := func(lines ...string) {
			t := b.T
			t.Helper()
			before := b.Snapshot()
			shown := b.Must("plan", "--refresh", "--diff")
			b.WantOnly(before.Differences(b.Snapshot()))
			for _, line := range lines {
				if strings.Count(shown, line+"\n") != 1 {
					t.Errorf("want %q once in:\n%s", line, shown)
				}
			}
			if strings.Contains(shown, "password") {
				t.Errorf("a line that stays is shown:\n%s", shown)
			}
			b.Must("apply", "--yes")
		}
		b.Sh(`printf '%s\n' a=1 password=x a=2 >/srv/conf
			mkdir ~deploy/.ssh; echo '` + theirs + `' >~deploy/.ssh/authorized_keys`)
		b.Manifest(`a: {type: line, path: /srv/conf, match: ^a=, line: a=3}
b: {type: line, path: /srv/conf, line: b=1}
k: {type: authorized_keys, user: deploy, exclusive: true, keys: ['` + key + `']}`)
		wantDiff("-a=1", "-a=2", "+a=3", "+b=1", "-"+theirs, "+"+key)
		b.Manifest(`b: {type: line, path: /srv/conf, line: b=2}`)
		wantDiff("-b=1", "+b=2", "-"+key)
	})
}

func TestAssert(t *testing.T) {
	const secretFile = `key: {type: file, path: /srv/key, content: a, mode: "0600"`
	Run(t, []Scenario{{
		Name: "nothing is made or mended",
		On:   []Host{GNU},
		Resources: `audit:
			type: composite
			assert: true
			resources:
				key: {type: file, path: /srv/key, mode: "0600"}
				hosts: {type: file, path: /etc/hosts, mode: "0600"}
				al: {type: user}
				bash: {type: package, packages: [bash], state: absent}
				task: {type: task, command: touch /srv/ran, completion_check: "false", destroy: touch /srv/ran}`,
		Verdict: Fail,
		Refused: "mode 0644, want 0600",
	}, {
		Name:      "what we made stays once it is only asserted",
		On:        []Host{GNU},
		Resources: secretFile + "}",
		Verdict:   Fail,
		Edits: []Edit{
			{Shell: "chmod 644 /srv/key", Resources: secretFile + ", assert: true}", Verdict: Fail, Refused: "mode"},
		},
		Differs: []string{"/srv/key"},
	}})
}

// A chroot shares the kernel, but has its own copy of kernel.msgmax and kernel.sem.
func TestSysctl(t *testing.T) {
	const msgmax = `kernel.msgmax: {type: sysctl, value: 9000}`
	Run(t, []Scenario{{
		Name:      "set, edited and put back",
		On:        taskHosts,
		Prepare:   `mkdir -p /etc/sysctl.d; echo 8000 >/proc/sys/kernel/msgmax`,
		Resources: msgmax + "\n" + `sem: {type: sysctl, name: kernel/sem, value: "250  32000 32 128"}`,
		Verdict:   Fail,
		Detail:    "is 8000, want 9000",
		Applied:   `is 9000 cat /proc/sys/kernel/msgmax`,
		Force:     true,
		Edits:     []Edit{{Resources: `kernel.msgmax: {type: sysctl, value: 9001}`, Verdict: Fail}},
		Cleaned:   `is 8000 cat /proc/sys/kernel/msgmax`,
	}, {
		Name: "kept by someone else",
		On:   []Host{GNU},
		Prepare: `mkdir -p /etc/sysctl.d; echo 9000 >/proc/sys/kernel/msgmax
			echo kernel/msgmax=9000 >/etc/sysctl.d/1.conf`,
		Resources: msgmax,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "undone by a file that is read later",
		On:        []Host{GNU},
		Prepare:   `mkdir -p /etc/sysctl.d; printf '# mine\nkernel.msgmax = 1\n' >/etc/sysctl.conf`,
		Resources: msgmax,
		Verdict:   Fail,
		Detail:    "/etc/sysctl.conf sets it to 1",
		Applied:   holds + `holds /etc/sysctl.conf '# mine' 'kernel.msgmax = 9000'`,
		Differs:   []string{"/etc/sysctl.conf", Copies + "/*"},
	}, {
		Name:      "refused by the kernel",
		On:        []Host{GNU},
		Resources: `kernel.msgmax: {type: sysctl, value: many}`,
		Verdict:   Fail,
		Refused:   "the kernel refused",
	}, {
		Name:      "over a reboot",
		On:        []Host{Systemd},
		Prepare:   `systemctl unmask systemd-sysctl.service`,
		Resources: `vm.swappiness: {type: sysctl, value: 7}`,
		Verdict:   Fail,
		Reboot:    true,
		Ignore:    []string{"unit:*"},
	}})
}
