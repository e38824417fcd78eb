package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

var (
	cronVariable = regexp.MustCompile(`(?m)^\w+=.*`)
	cronJob      = regexp.MustCompile(`(?m)^(?:[\d*/,-]+\s+){5}(.*)`)
	cronLineEnd  = regexp.MustCompile(`([^\\])%.*`) // what follows is the job's input
)

// runCrontab runs each job once as cron would, and not as root. It returns what each would mail.
// /srv/infra stands for the project's folder, and /usr/local/bin for its bin.
func (p *project) runCrontab(crontab string) (mails []string) {
	p.t.Helper()
	if os.Geteuid() == 0 {
		p.shell("chown -R 65534:65534 .")
	}
	crontab = strings.NewReplacer("/srv/infra", p.dir, "/usr/local/bin", p.path("bin")).Replace(crontab)
	cron := &project{t: p.t, dir: p.path("home")}
	cron.env = append(cronVariable.FindAllString(crontab, -1), "HOME="+cron.dir, "LOGNAME=nobody", "SHELL=/bin/sh")
	for _, job := range cronJob.FindAllStringSubmatch(crontab, -1) {
		command := strings.ReplaceAll(cronLineEnd.ReplaceAllString(job[1], "$1"), `\%`, "%")
		running := cron.command(slices.Concat(testbed.AsNobody(p.t), []string{"/bin/sh", "-c", command})...)
		if err := running.Wait(); err != nil && running.output.String() == "" {
			p.t.Errorf("%s failed in silence: %v", command, err)
		}
		mails = append(mails, running.output.String())
	}
	return mails
}

func TestTheCrontabWorksWithoutRoot(t *testing.T) {
	t.Parallel()
	p := newSetUp(t, "resources: {flag: {type: file, path: $DIR/flag, assert: true}}")
	p.copyOfState()
	p.shell("mkdir home; touch flag")
	wantMails := func(want ...string) {
		t.Helper()
		mails := p.runCrontab(example(t, "cron/crontab"))
		fits := func(mail, text string) bool { return (mail == "") == (text == "") && strings.Contains(mail, text) }
		if !slices.EqualFunc(mails, want, fits) {
			t.Errorf("the mails are %q, want %q", mails, want)
		}
	}
	wantMails("adoption", "", "", "")
	wantMails("", "", "", "")
	p.shell("rm flag")
	wantMails("flag@localhost", "flag@localhost", "", "")
	wantMails("", "flag@localhost", "", "")
	p.shell(`state --db "$(ls -t home/state-backup-???.db | head -n 1)" query 'select verdict from units' | grep fail`)
}
