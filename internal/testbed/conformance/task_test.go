package conformance

import "testing"

const (
	markTask = `mark:
		type: task
		command: echo once >>/srv/mark; echo done
		completion_check: test -e /srv/mark
		destroy: rm /srv/mark`
	ranOnce = `is once cat /srv/mark`
	// fill FOLDER...: each becomes a file system with no room left.
	fill = `fill() {
		for folder; do
			mkdir -p $folder
			mount -t tmpfs -o size=64k tmpfs $folder
			cat /dev/zero >$folder/all 2>/dev/null || :
		done
	}
	`
)

var taskHosts = []Host{GNU, Rust, Busybox}

func TestTask(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "absent",
		On:        taskHosts,
		Resources: markTask,
		Verdict:   Fail,
		Applied:   ranOnce,
	}, {
		Name:      "someone else's",
		On:        taskHosts,
		Prepare:   `mkdir -p /srv; echo once >/srv/mark`,
		Resources: markTask,
		Verdict:   Pass,
		Cleaned:   ranOnce,
	}, {
		Name:      "undone by hand",
		On:        taskHosts,
		Resources: markTask,
		Verdict:   Fail,
		Edits:     []Edit{{Shell: `rm /srv/mark`, Verdict: Fail, Applied: ranOnce}},
	}, {
		Name: "a secret in env",
		On:   taskHosts,
		Env:  []string{`STATE_SECRET_WORD=it's "a" $(b) \c`},
		Resources: `say:
			type: task
			env: {WORD: "{{secrets.word}}"}
			command: printf %s "$WORD" >/srv/word
			completion_check: test -e /srv/word
			destroy: rm /srv/word`,
		Verdict: Fail,
		Applied: `is 'it'\''s "a" $(b) \c' cat /srv/word`,
	}, {
		Name:      "a full temporary folder",
		On:        []Host{GNU, Busybox},
		Prepare:   fill + `fill /srv/full; echo 'export TMPDIR=/srv/full' >/etc/login.sh`,
		Resources: markTask,
		Verdict:   Fail,
		Applied:   ranOnce,
	}})
}
