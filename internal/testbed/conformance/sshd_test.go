package conformance

import (
	"strings"
	"testing"
)

// Only Systemd has an sshd. On the other hosts the same verdicts must come from reading the files.
var sshdHosts = []Host{Systemd, GNU, Busybox}

// inEffect SETTING: sshd has it, where there is one to ask.
const inEffect = `in_effect() {
	! command -v sshd >/dev/null || ok eval "sshd -T -f /srv/sshd_config | grep -qx '$1'"; };`

func TestLineOfSSHD(t *testing.T) {
	const image = `mkdir /srv/sshd_config.d; echo 'PasswordAuthentication yes' >/srv/sshd_config.d/50-image.conf
		printf '%s\n' ' x11forwarding=yes' 'Include /srv/sshd_config.d/*.conf' \
	'PasswordAuthentication no' >/srv/sshd_config
		: >/srv/sshd_config.d/60-ours.conf`
	noPasswords := func(file string) string {
		return `a: {type: line, path: /srv/` + file + `, match: ^PasswordAuthentication, ` +
			`line: PasswordAuthentication no}`
	}
	Run(t, []Scenario{{
		Name:      "goes above what would win",
		On:        sshdHosts,
		Prepare:   image,
		Resources: noPasswords("sshd_config") + "\nb: {type: line, path: /srv/sshd_config, line: X11Forwarding no}",
		Verdict:   Fail,
		Detail:    "passwordauthentication yes from /srv/sshd_config.d/50-image.conf line 1",
		Applied: holds + inEffect + `in_effect 'passwordauthentication no'; in_effect 'x11forwarding no'
			holds /srv/sshd_config 'X11Forwarding no' ' x11forwarding=yes' 'PasswordAuthentication no' \
				'Include /srv/sshd_config.d/*.conf'`,
		Differs: []string{"/srv/sshd_config", Copies + "/*"},
	}, {
		Name:      "a drop-in that sshd refuses",
		On:        []Host{Systemd},
		Resources: `a: {type: file, path: /etc/ssh/sshd_config.d/0.conf, content: "AuthorizedKeysCommand /bin/true"}`,
		Verdict:   Fail,
		Refused:   "without AuthorizedKeysCommandUser",
	}, {
		Name:      "loses to an earlier drop-in",
		On:        sshdHosts,
		Prepare:   image,
		Resources: noPasswords("sshd_config.d/60-ours.conf"),
		Verdict:   Fail,
		Refused:   "/srv/sshd_config.d/50-image.conf line 1",
		Ignore:    []string{"/srv/sshd_config.d/60-ours.conf", Copies + "/*"},
	}})
}

func TestKeysThatSSHDReads(t *testing.T) {
	ours, _ := newKey(t)
	theirs, _ := newKey(t)
	only := `k: {type: authorized_keys, user: deploy, exclusive: true, keys: ['` + ours + `']}`
	configure := func(text string) string {
		return `mkdir -p /etc/ssh/sshd_config.d /srv/keys; printf '` + text + `\n' >/etc/ssh/sshd_config.d/0.conf
			[ -e /etc/ssh/sshd_config ] || echo 'Include sshd_config.d/*.conf' >/etc/ssh/sshd_config
			echo '` + theirs + `' | tee /srv/keys/deploy >/srv/keys/all;`
	}
	Run(t, []Scenario{{
		Name:      "in a central folder",
		On:        []Host{GNU, Busybox},
		Prepare:   configure(`AuthorizedKeysFile /srv/keys/%%u`),
		Resources: only,
		Verdict:   Fail,
		Applied:   `is '` + ours + `' cat /srv/keys/deploy`,
		Differs:   []string{"/srv/keys/deploy", Copies + "/*"},
	}, {
		Name:      "by Match, with a token and a wildcard",
		On:        []Host{Systemd},
		Prepare:   configure(`Match User deploy\nAuthorizedKeysFile /srv/keys/%%u.new /srv/keys/d*y`),
		Resources: only,
		Verdict:   Fail,
		Applied:   `is '` + ours + `' cat /srv/keys/deploy.new; is '' cat /srv/keys/deploy`,
		Differs:   []string{"/srv/keys/deploy*", Copies + "/*"},
	}, {
		Name:      "in a file that also opens root",
		On:        []Host{GNU},
		Prepare:   configure(`AuthorizedKeysFile /srv/keys/all`),
		Resources: only,
		Verdict:   Fail,
		Refused:   "opens other accounts too",
	}, {
		Name:      "that StrictModes passes over",
		On:        []Host{GNU, Busybox},
		Prepare:   `mkdir -m 777 ~deploy/.ssh; echo '` + ours + `' >~deploy/.ssh/authorized_keys`,
		Resources: only,
		Verdict:   Fail,
		Detail:    "others can write /home/deploy/.ssh",
		Applied:   `is 755 stat -c %a ~deploy/.ssh`,
		Edits:     []Edit{{Shell: `chmod 777 ~deploy`, Verdict: Fail, Refused: "others can write /home/deploy,"}},
		Differs:   []string{"/home/deploy", "/home/deploy/.ssh"},
	}})
}

func TestReloadThatLocksUsOut(t *testing.T) {
	t.Parallel()
	On(t, []Host{Systemd}, func(b *Box) {
		b.Manifest(`a: {type: file, path: /etc/ssh/sshd_config.d/0.conf, content: "DenyUsers root"}
ssh: {type: service, reload: true, triggers: [a]}`)
		const want = "old config was put back and this step run again: authentication"
		if applied := b.Apply(); applied.Code == 0 || !strings.Contains(applied.Said, want) {
			b.T.Errorf("exit %d, want a failure with %q:\n%s", applied.Code, want, applied.Said)
		}
		b.Sh(`not test -e /etc/ssh/sshd_config.d/0.conf`)
	})
}
