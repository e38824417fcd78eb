package resource

import (
	"strings"
	"testing"

	"github.com/state/state/internal/secret"
)

// The conformance suite has the real daemons run commands like these.
func TestACommandIsFormattedForEachCron(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ command, cronie, debian, busybox string }{
		{`date +%F`, `date +\%F`, `date +\%F`, `date +%F`},
		{`date +\%F`, `date +\%F`, `date +\%F`, `date +\%F`},
		{`cp a "$(date +\%F)"`, `cp a "$(date +\%F)"`, `cp a "$(date +\%F)"`, `cp a "$(date +\%F)"`},
		{`echo "it's" \%`, `echo "it's" \%`, `echo "it's" \%`, `echo "it's" \%`},
		{`echo 50\\%`, `echo 50\\\%`, `echo 50\\\\\%`, `echo 50\\%`},
		{`find -exec a {} \;`, `find -exec a {} \;`, `find -exec a {} \;`, `find -exec a {} \;`},
		{`grep '\\'`, `grep '\\'`, `grep '\\\\'`, `grep '\\'`},
		{`date '+\%F'`, refused, refused, `date '+\%F'`},
		{`echo ${a%\%}`, refused, refused, `echo ${a%\%}`},
		{`a # why`, `a # why`, `a # why`, `a # why`},
		{`echo 'a #b'`, `echo 'a #b'`, `echo 'a #b'`, refused},
		{`echo a#b`, `echo a#b`, `echo a#b`, refused},
		{`echo a\`, `echo a\`, `echo a\`, refused},
		{"echo a\n@daily b", refused, refused, refused},
	} {
		for d, want := range map[cronDialect]string{cronie: c.cronie, debianCron: c.debian, busyboxCron: c.busybox} {
			got, refusal := d.format(c.command)
			if refusal != "" {
				got = refused
			}
			if got != want {
				t.Errorf("%s for %s: got %s, want %s", c.command, d, got, want)
			}
		}
	}
}

func TestACronEntrysPartOutlastsAnEditOfItsCommand(t *testing.T) {
	key := func(command string) string {
		parts := Spec{Type: "cron", Fields: &Cron{Name: "a", Schedule: "@daily", Command: command}}.Parts()
		if len(parts) != 1 {
			t.Fatalf("parts: %v", parts)
		}
		return parts[0].Key()
	}
	if key("old") != key("new") {
		t.Errorf("%q became %q", key("old"), key("new"))
	}
}

func TestThePreviewOfACronEntryHasNoSecret(t *testing.T) {
	spec := Spec{Type: "cron", Fields: &Cron{Name: "a", Schedule: "@daily", Command: "a " + secret.Reference("K")}}
	secrets := secret.Given(map[string]string{"K": "hunter2"})
	apply, applyErr := spec.ApplyJob(ApplyInput{Recorded: spec, Secrets: secrets, Preview: true})
	destroy, destroyErr := spec.DestroyJob(Removal{Secrets: secrets, Preview: true})
	if applyErr != nil || destroyErr != nil || strings.Contains(apply.Script+destroy.Script, "hunter2") {
		t.Errorf("%v, %v:\n%s%s", applyErr, destroyErr, apply.Script, destroy.Script)
	}
}
