package conformance

import "testing"

var shadowHosts = []Host{GNU, Rust}

// accountFiles differ once an account has been made, since clean-up only locks it.
var accountFiles = []string{"/etc/passwd", "/etc/*shadow", "/etc/group"}

var madeAccount = append([]string{"/etc/sub*id", "/home/al"}, accountFiles...)

// userAl is the resource of that name with these keys.
func userAl(keys string) string { return "al: {type: user, " + keys + "}" }

const (
	alIsLocked   = `ok grep -q '^al:!.*:1:$' /etc/shadow;`
	alHasProcess = `setpriv --reuid al sleep 600 >/dev/null 2>&1 &
		until [ "$(stat -c %U /proc/$!)" = al ]; do sleep 0.1; done`
)

func wantHome(home string) string {
	return `is ` + home + ` eval 'grep ^al: /etc/passwd | cut -d: -f6'; is al stat -c %U ` + home + ";"
}

func TestUser(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "absent",
		On:        shadowHosts,
		Resources: userAl(`uid: 4321, shell: /bin/bash, groups: [al, audio]`),
		Verdict:   Fail,
		Detail:    "no such user",
		Applied:   `is 4321 id -u al; is 'al audio' id -Gn al;` + wantHome("/home/al"),
		Force:     true,
		Cleaned:   alIsLocked,
		Differs:   madeAccount,
	}, {
		Name:      "right, but for a trailing slash",
		On:        append(shadowHosts, Busybox),
		Prepare:   `sed -i '/^audio:/s/$/games,deploy/' /etc/group`,
		Resources: `deploy: {type: user, uid: 1500, home: /home/deploy/, shell: /bin/sh, groups: [deploy, audio]}`,
		Verdict:   Pass,
		Force:     true,
	}, {
		Name:      "wrong, someone else's, and at work",
		On:        shadowHosts,
		Prepare:   `useradd -m -u 4321 -G video al; ` + alHasProcess,
		Resources: userAl(`uid: 4321, home: /home/al/, shell: /bin/bash, groups: [audio]`),
		Verdict:   Fail,
		Applied:   `is 'al audio video' id -Gn al`,
		Edits: []Edit{
			{Resources: userAl(`home: /srv/al`), Verdict: Fail, Refused: "process", Applied: wantHome("/home/al")},
			{Resources: userAl(`state: absent`), Verdict: Fail, Refused: "process"},
		},
		Differs: []string{"/etc/passwd"},
	}, {
		Name:      "a group of its name",
		On:        shadowHosts,
		Prepare:   `groupadd al`,
		Resources: userAl(``),
		Verdict:   Fail,
		Agrees:    "primary group",
		Applied:   `is al id -Gn al`,
		Differs:   []string{"/etc/passwd", "/etc/shadow", "/etc/sub*id", "/home/al"},
	}, {
		Name:      "no such group",
		On:        append(shadowHosts, Busybox),
		Resources: userAl(`groups: [nope]`) + "\ndeploy: {type: user, shell: /bin/bash, groups: [audio, nope]}",
		Verdict:   Fail,
		Refused:   "there is no group nope",
	}, {
		Name:      "a uid that is taken",
		On:        append(shadowHosts, Busybox),
		Resources: userAl(`uid: 1500`),
		Verdict:   Fail,
		Refused:   "the uid 1500 is that of deploy",
	}, {
		Name:      "another uid",
		On:        []Host{GNU},
		Prepare:   `useradd -m al; ` + setTable("al", theirJob),
		Resources: userAl(`uid: 4321`),
		Verdict:   Fail,
		Applied:   `is al stat -c %U /var/spool/cron/crontabs/al;` + wantHome("/home/al"),
		Differs:   []string{"/etc/passwd", "/home/al", "/var/spool/cron/crontabs/al"},
	}, {
		Name:      "declared absent",
		On:        shadowHosts,
		Prepare:   `useradd -m al`,
		Resources: userAl(`state: absent`),
		Verdict:   Fail,
		Applied:   `not id al`,
		Differs:   append([]string{"/etc/sub*id"}, accountFiles...),
	}, {
		Name:      "ignore_drift",
		On:        shadowHosts,
		Prepare:   `useradd -m -s /bin/dash al`,
		Resources: userAl(`shell: /bin/bash, home: /srv/al, groups: [audio], lifecycle: {ignore_drift: [shell, home]}`),
		Verdict:   Fail,
		Force:     true,
	}, {
		Name:      "without usermod",
		On:        []Host{Busybox},
		Resources: `deploy: {type: user, shell: /bin/false}`,
		Verdict:   Fail,
		Refused:   "without usermod",
	}})
}

func TestUsersHome(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "changed",
		On:        shadowHosts,
		Prepare:   `useradd -m al; echo work >/home/al/work`,
		Resources: userAl(`home: /srv/homes/al/`),
		Verdict:   Fail,
		Agrees:    "its old home /home/al stays",
		Applied:   wantHome("/srv/homes/al") + `is al stat -c %U /srv/homes/al/.profile; is 755 stat -c %a /srv/homes`,
		Edits: []Edit{{
			Shell:   `rm -r /srv/homes/al`,
			Verdict: Fail,
			Detail:  "is missing",
			Applied: wantHome("/srv/homes/al"),
		}},
		Differs: []string{"/etc/passwd", "/srv/homes"},
	}, {
		Name:      "someone else's folder",
		On:        shadowHosts,
		Prepare:   `useradd -m al`,
		Resources: userAl(`home: /home/deploy`),
		Verdict:   Fail,
		Agrees:    "keeps its owner",
		Differs:   []string{"/etc/passwd"},
	}, {
		Name:      "one that can't be made",
		On:        shadowHosts,
		Resources: `games: {type: user, home: /etc/hostname}`,
		Verdict:   Fail,
		Refused:   "is not a folder",
		Edits: []Edit{{
			Resources: `games: {type: user, home: /etc/hostname/games}`,
			Verdict:   Fail,
			Refused:   "the home is still /usr/games",
		}},
	}, {
		Name:      "a system user's",
		On:        shadowHosts,
		Resources: userAl(`system_user: true, home: /nonexistent`),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: userAl(`system_user: true, home: /var/lib/al`),
			Verdict:   Fail,
			Applied:   wantHome("/var/lib/al") + `is '' ls -A /var/lib/al`,
		}},
		Differs: append([]string{"/var/lib/al"}, accountFiles...),
	}})
}

func TestUsersLock(t *testing.T) {
	wantShadow := func(fields string) string {
		return `is '` + fields + `' eval 'grep ^al: /etc/shadow | cut -d: -f2,8'`
	}
	Run(t, []Scenario{{
		Name:      "someone else's",
		On:        shadowHosts,
		Prepare:   `useradd -m -p hash al; usermod -L -e 1 al`,
		Resources: userAl(`shell: /bin/bash`),
		Verdict:   Fail,
		Force:     true,
		Differs:   []string{"/etc/passwd"},
	}, {
		Name:      "ours",
		On:        shadowHosts,
		Resources: userAl(``),
		Verdict:   Fail,
		Edits: []Edit{
			{Shell: `usermod -p hash -e 40000 al`, Resources: NoResources, Verdict: Pass, Applied: alIsLocked},
			{Resources: userAl(``), Verdict: Fail, Detail: "is locked", Applied: wantShadow("hash:40000")},
			{Shell: `usermod -L al`, Resources: NoResources, Verdict: Pass, Applied: alIsLocked},
			{Resources: userAl(``), Verdict: Fail, Applied: wantShadow("!hash:40000")},
		},
		Cleaned: alIsLocked,
		Differs: madeAccount,
	}})
}

func TestAUserWhoWasThereStaysSoAfterADestroy(t *testing.T) {
	t.Parallel()
	On(t, shadowHosts, func(b *Box) {
		b.Sh(`useradd -m -p hash al`)
		found := b.Snapshot()
		b.Manifest(userAl(``))
		b.Check()
		b.Must("apply", "destroy", "al", "--yes")
		b.Sh(alIsLocked)
		b.Must("apply", "--yes")
		b.Manifest(NoResources)
		b.Must("apply", "--yes")
		b.WantOnly(found.Differences(b.Snapshot()))
	})
}
