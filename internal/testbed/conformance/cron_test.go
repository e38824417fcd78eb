package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/machine/transport"
)

var cronHosts = []Host{GNU, Cronie, Busybox}

// cronNoise is what installing a crontab changes beside its lines, which the scenarios compare themselves.
var cronNoise = []string{"/var/spool/cron", "*/.cache"}

const (
	cronLabel = "# state: job"
	ourJob    = "0 6 * * * /bin/report"
	theirJob  = "30 2 * * * /bin/backup"
)

// cronJob is the resource of that name with these keys.
func cronJob(keys string) string { return "job: {type: cron, " + keys + "}" }

var (
	reportJob  = cronJob(`schedule: "0 6 * * *", command: /bin/report`)
	summaryJob = cronJob(`schedule: "0 7 * * *", command: /bin/summary`)
)

func printLines(lines []string) string { return `printf '%s\n' ` + transport.QuoteAll(lines) }

// setTable is a script that gives the user a crontab of these lines.
func setTable(user string, lines ...string) string {
	return printLines(lines) + " | crontab -u " + user + " - 2>/dev/null\n"
}

// wantTable asserts that the user's crontab is these lines to the byte, or that there is none.
func wantTable(user string, lines ...string) string {
	spool := "/var/spool/cron/crontabs/" + user
	if len(lines) == 0 {
		return "not test -e " + spool + "\n"
	}
	const debiansHeader = `1{/^# DO NOT EDIT/{N;N;d;};}`
	return fmt.Sprintf(`is "$(%s; echo .)" eval "sed '%s' %s; echo ."`+"\n", printLines(lines), debiansHeader, spool)
}

func runCron(t *testing.T, scenarios []Scenario) {
	for i := range scenarios {
		scenarios[i].Ignore = append(scenarios[i].Ignore, cronNoise...)
		if scenarios[i].On == nil {
			scenarios[i].On = cronHosts
		}
	}
	Run(t, scenarios)
}

func TestCron(t *testing.T) {
	foreign := []string{
		"", "# caf\xe9", "MAILTO=''", " 1\t2  * * *  tr -d '\\r' ", "@daily a\r",
		theirJob, theirJob, "", "",
	}
	runCron(t, []Scenario{{
		Name:      "absent",
		On:        append(cronHosts, Rust),
		Resources: reportJob,
		Verdict:   Fail,
		Detail:    "no such entry",
		Applied:   wantTable("root", cronLabel, ourJob),
		Force:     true,
		Cleaned:   wantTable("root"),
	}, {
		Name:      "right, and aligned",
		Prepare:   setTable("root", " 0\t6  * * *\t /bin/report "),
		Resources: reportJob,
		Verdict:   Pass,
		Force:     true,
		Cleaned:   wantTable("root", " 0\t6  * * *\t /bin/report "),
	}, {
		Name:      "among foreign lines",
		Prepare:   setTable("root", foreign...),
		Resources: reportJob,
		Verdict:   Fail,
		Applied:   wantTable("root", append(foreign, cronLabel, ourJob)...),
		Cleaned:   wantTable("root", foreign...),
	}, {
		Name:      "wrong, and mended in its place",
		Resources: reportJob,
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:   setTable("root", "A=1", cronLabel, "5 5 * * * /bin/report", "A=2", theirJob),
			Verdict: Fail,
			Detail:  "schedule 5 5 * * *, want 0 6 * * *",
			Applied: wantTable("root", "A=1", cronLabel, ourJob, "A=2", theirJob),
		}, {
			Shell:   setTable("root", "A=1", cronLabel, "0\t6 * * *\t/bin/report -v", "A=2", theirJob),
			Verdict: Fail,
			Detail:  "command differs",
			Applied: wantTable("root", "A=1", cronLabel, "0\t6 * * *\t/bin/report", "A=2", theirJob),
		}, {
			Resources: summaryJob,
			Verdict:   Fail,
			Applied:   wantTable("root", "A=1", cronLabel, "0 7 * * * /bin/summary", "A=2", theirJob),
		}},
		Cleaned: wantTable("root", "A=1", "A=2", theirJob),
	}, {
		Name:      "someone else's beneath our label",
		Resources: reportJob,
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:   setTable("root", cronLabel, "0 6 * * * /bin/backup"),
			Verdict: Fail,
			Agrees:  "may be someone else's",
			Applied: wantTable("root", cronLabel, ourJob, "0 6 * * * /bin/backup"),
		}, {
			Shell:   setTable("root", cronLabel, "A=1", theirJob),
			Verdict: Fail,
			Applied: wantTable("root", cronLabel, ourJob, "A=1", theirJob),
		}, {
			Shell:   setTable("root", cronLabel, ourJob, ourJob),
			Verdict: Pass,
		}},
		Cleaned: wantTable("root", ourJob),
	}, {
		Name:      "someone else's line comes between",
		Resources: reportJob,
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:   setTable("root", cronLabel, theirJob, ourJob),
			Verdict: Fail,
			Applied: wantTable("root", theirJob, cronLabel, ourJob),
		}},
		Cleaned: wantTable("root", theirJob),
	}, {
		Name:    "declared absent",
		Prepare: setTable("root", ourJob, "# state: old", "@daily old", cronLabel, theirJob, " "+ourJob),
		Resources: `
			job: {type: cron, schedule: "0 6 * * *", command: /bin/report, state: absent}
			old: {type: cron, state: absent}`,
		Verdict: Fail,
		Applied: wantTable("root", theirJob),
	}, {
		Name:      "ignore_drift",
		Resources: cronJob(`schedule: "0 6 * * *", command: /bin/report, lifecycle: {ignore_drift: [schedule]}`),
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:   setTable("root", cronLabel, "9 9 * * * /bin/report"),
			Verdict: Pass,
			Force:   true,
		}, {
			Resources: cronJob(`schedule: "0 6 * * *", command: /bin/summary, lifecycle: {ignore_drift: [schedule]}`),
			Verdict:   Fail,
			Applied:   wantTable("root", cronLabel, "9 9 * * * /bin/summary"),
		}},
		Cleaned: wantTable("root"),
	}, {
		Name:      "a schedule that crontab refuses",
		On:        []Host{GNU, Cronie},
		Prepare:   setTable("root", theirJob),
		Resources: cronJob(`schedule: "61 6 * * *", command: /bin/report`),
		Verdict:   Fail,
		Refused:   "is unchanged",
		Cleaned:   wantTable("root", theirJob),
	}})
}

func TestCronOwnership(t *testing.T) {
	runCron(t, []Scenario{{
		Name:      "adopted, then edited",
		Prepare:   setTable("root", "0  6 * * *  /bin/report", theirJob),
		Resources: reportJob,
		Verdict:   Pass,
		Edits: []Edit{{
			Resources: summaryJob,
			Verdict:   Fail,
			Applied:   wantTable("root", cronLabel, "0 7 * * * /bin/summary", theirJob),
		}, {
			Resources: cronJob(`schedule: "0 7 * * *", command: /bin/summary, user: deploy`),
			Verdict:   Fail,
			Applied:   wantTable("root", theirJob),
		}},
		Cleaned: wantTable("deploy", cronLabel, "0 7 * * * /bin/summary"),
	}, {
		Name:      "another user and name",
		Resources: reportJob,
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: cronJob(`schedule: "0 6 * * *", command: /bin/report, user: deploy`),
			Verdict:   Fail,
			Applied:   wantTable("root") + wantTable("deploy", cronLabel, ourJob),
		}, {
			Resources: cronJob(`name: new, schedule: "0 7 * * *", command: /bin/summary, user: deploy`),
			Verdict:   Fail,
			Applied:   wantTable("deploy", "# state: new", "0 7 * * * /bin/summary"),
		}},
		Cleaned: wantTable("deploy"),
	}, {
		Name:      "a renamed resource",
		Resources: reportJob,
		Verdict:   Fail,
		Edits:     []Edit{{Resources: "re" + reportJob, Verdict: Pass, Applied: wantTable("root", ourJob)}},
		Cleaned:   wantTable("root"),
	}, {
		Name:      "edited into someone else's line",
		Resources: reportJob,
		Verdict:   Fail,
		Edits: []Edit{{
			Shell:     setTable("root", theirJob),
			Resources: cronJob(`schedule: "30 2 * * *", command: /bin/backup`),
			Verdict:   Pass,
		}},
		CleanUpSays: "may be someone else's",
		Cleaned:     wantTable("root", theirJob),
	}, {
		Name:      "another login",
		On:        []Host{GNU, Cronie},
		Login:     Ordinary,
		Resources: reportJob,
		Verdict:   Fail,
		Detail:    "no such entry",
		Applied:   wantTable("deploy", cronLabel, ourJob),
		Edits: []Edit{{
			Login:   Sudo,
			Verdict: Fail,
			Applied: wantTable("deploy") + wantTable("root", cronLabel, ourJob),
		}},
		Cleaned: wantTable("deploy") + wantTable("root"),
	}})
}

// wrapCrontab is a script that has crontab run this line first.
func wrapCrontab(first string) string {
	return "mv /usr/bin/crontab /opt\n" +
		printLines([]string{"#!/bin/sh", first, `exec /opt/crontab "$@"`}) + " >/usr/bin/crontab\n" +
		"chmod 755 /usr/bin/crontab\n"
}

func TestCronWithoutATable(t *testing.T) {
	runCron(t, []Scenario{{
		Name:      "no such user",
		Resources: cronJob(`schedule: "@daily", command: a, user: nemo`),
		Verdict:   Fail,
		Refused:   "there is no user nemo",
	}, {
		Name:      "denied",
		On:        []Host{GNU, Cronie},
		Login:     Ordinary,
		Prepare:   setTable("deploy", ourJob) + "echo deploy >/etc/cron.deny",
		Resources: cronJob(`state: absent`),
		Verdict:   Unknown,
		Refused:   "can't read the crontab of deploy",
		Cleaned:   wantTable("deploy", ourJob),
	}, {
		Name: "unreadable, whatever crontab says",
		On:   []Host{GNU},
		Prepare: setTable("root", theirJob) +
			wrapCrontab(`[ $1 != -l ] || { echo no crontab for root >&2; exit 1; }`),
		Resources: reportJob,
		Verdict:   Unknown,
		Refused:   "can't read the crontab of root",
		Cleaned:   wantTable("root", theirJob),
	}, {
		Name:      "a warning",
		On:        []Host{GNU},
		Prepare:   setTable("root", theirJob) + wrapCrontab(`echo "# a warning" >&2`),
		Resources: reportJob,
		Verdict:   Fail,
		Applied:   wantTable("root", theirJob, cronLabel, ourJob),
		Cleaned:   wantTable("root", theirJob),
	}})
}

func TestCronWithASecret(t *testing.T) {
	t.Parallel()
	On(t, cronHosts, func(b *Box) {
		b.Manifest(cronJob(`schedule: "0 6 * * *", command: "send '{{secrets.KEY}}'"`))
		for _, value := range []string{"first-$value *", "second-value"} {
			b.Env = []string{"STATE_SECRET_KEY=" + value}
			b.Must("apply", "--refresh", "--yes")
			b.Sh(wantTable("root", cronLabel, "0 6 * * * send '"+value+"'"))
		}
		b.Env = []string{"STATE_SECRET_KEY=third-value\n@daily other-value"}
		if applied := b.Apply("--refresh"); applied.Code == 0 || !strings.Contains(applied.Said, "a line end") {
			b.T.Errorf("a secret of two lines: %+v", applied)
		}
		if stored := b.Query("select detail, output from applies"); strings.Contains(stored, "value") {
			b.T.Errorf("the store has %s", stored)
		}
		b.Env = nil
		b.Manifest(NoResources)
		b.Must("apply", "--yes")
		b.Sh(wantTable("root"))
	})
}

func TestCronRunsACommandAsAShellWould(t *testing.T) {
	t.Parallel()
	words := []string{
		`50%`, `50\%`, `50\\%`, `50\\\%`, `'50\\%'`, `'%%'`, `"$(echo a\%b)"`,
		`'a\b'`, `'a\\b'`, `'a\\\b'`, `a\\\\b`, `"a  	b"`, `'é'`, `'{{secrets.KEY}}'`,
	}
	const key = `a%b\\c $d`
	On(t, cronHosts, func(b *Box) {
		schedule := "@reboot"
		if b.Host == Busybox {
			schedule = "* * * * *"
		}
		var resources, comparisons string
		for i, word := range words {
			command := fmt.Sprintf("printf '[%%s]' %s >/tmp/got%d # a comment", word, i)
			resources += fmt.Sprintf("job%d: {type: cron, schedule: %q, command: %q}\n", i, schedule, command)
			comparisons += fmt.Sprintf(`wait_for /tmp/got%d; is "$(printf '[%%s]' %s)" cat /tmp/got%[1]d`+"\n",
				i, strings.ReplaceAll(word, "{{secrets.KEY}}", key))
		}
		b.Env = []string{"STATE_SECRET_KEY=" + key}
		b.Manifest(resources)
		b.Must("apply", "--yes")
		b.Sh(`$(command -v crond || command -v cron) -f >/dev/null 2>&1 &
			wait_for() { for _ in $(seq 700); do [ -s "$1" ] || sleep 0.1; done; }
			` + comparisons)
	})
}

func TestCronRefusesWhatItWouldRunOtherwise(t *testing.T) {
	runCron(t, []Scenario{{
		Name:      "a quoted backslash before a percent sign",
		On:        []Host{GNU, Cronie},
		Resources: cronJob(`schedule: "@daily", command: 'date "+\%F"'`),
		Verdict:   Fail,
		Refused:   "write % alone",
		Edits:     []Edit{{Shell: setTable("root", cronLabel, `@daily date "+\%F"`), Verdict: Pass}},
	}, {
		Name:      "a hash sign",
		On:        []Host{Busybox},
		Resources: cronJob(`schedule: "@daily", command: 'echo "a#b"'`),
		Verdict:   Fail,
		Refused:   "would cut the command",
	}, {
		Name:      "a word that crashes crond",
		On:        []Host{Busybox},
		Resources: cronJob(`schedule: "@reboot", command: a`),
		Verdict:   Fail,
		Refused:   "would crash",
		Edits: []Edit{{
			Resources: cronJob(`schedule: "@daily", command: a`),
			Verdict:   Fail,
			Applied:   wantTable("root", cronLabel, "0 0 * * * a"),
		}},
		Cleaned: wantTable("root"),
	}})
}

func TestCronRenamed(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU}, func(b *Box) {
		apply := func(name, schedule string) string {
			b.Manifest(cronJob("name: " + name + `, schedule: "` + schedule + `", command: /bin/report`))
			said := b.Must("apply", "--refresh", "--yes")
			b.Sh(wantTable("root", "# state: "+name, schedule+" /bin/report"))
			return said
		}
		apply("a", "1 1 * * *")
		if said := apply("b", "1 1 * * *"); strings.Contains(said, "REMOVES") {
			b.T.Errorf("a new label removes no job:\n%s", said)
		}
		apply("b", "2 2 * * *")
		if said := apply("c", "3 3 * * *"); !strings.Contains(said, "REMOVES the cron entry b") {
			b.T.Errorf("the plan doesn't say that the old entry goes:\n%s", said)
		}
		b.Manifest("other: {type: task, command: 'true'}")
		b.Must("apply", "--yes")
		b.Sh(wantTable("root"))
	})
}
