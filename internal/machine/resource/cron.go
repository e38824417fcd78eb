package resource

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

var (
	//go:embed sh/cron_table.sh
	cronTableShell string
	//go:embed sh/cron_find.sh
	cronFindShell string
	//go:embed sh/cron_edit.sh
	cronEditShell string
)

// A Cron is one entry of a user's crontab. We write it beneath a comment with its name.
type Cron struct {
	Name     string `json:"name" doc:"Names the entry; by default the resource's name."`
	Schedule string `json:"schedule,omitempty" doc:"Five fields, or a word such as @daily."`
	Command  string `json:"command,omitempty" is:"secret,shell" doc:"One line. A % in it is escaped for you."`
	User     string `json:"user,omitempty" doc:"Whose crontab; by default that of whoever runs the check."`
	State    string `json:"state" enum:"present,absent" doc:"By default present."`
}

func (c *Cron) traits() traits {
	can := traits{prober: c, applier: c, claimant: c, name: &c.Name, makesNotes: true, replacesOwn: true}
	if c.present() {
		can.remover = c
		can.surveyor = c
	}
	return can
}

// Normalize implements Fields.
func (c *Cron) Normalize() []Problem {
	fields := strings.Fields(c.Schedule)
	c.Schedule = strings.Join(fields, " ")
	c.Command = strings.TrimSpace(c.Command)
	c.State = cmp.Or(c.State, "present")
	switch {
	case strings.ContainsAny(c.Name, "\r\n"):
		return problem("name", "the name must be one line")
	case strings.ContainsAny(c.Command, "\r\n"):
		return problem("command", "a cron command must be one line")
	case c.User != "" && !isWord(c.User):
		return problem("user", "%q is not a login name", c.User)
	case !c.present():
	case c.Command == "":
		return problem("", "a cron entry needs a command")
	case len(fields) != 5 && (len(fields) != 1 || c.Schedule[0] != '@'):
		return problem("schedule", "%q is not a schedule: give five fields, or a word such as @daily", c.Schedule)
	}
	return nil
}

func (c *Cron) present() bool { return c.State != "absent" }

func (c *Cron) label() string { return "# state: " + c.Name }

// part goes by the entry's name, since its command is edited, and may hold a secret.
func (c *Cron) part() Part { return Part{Claim: Claim{Kind: CronClaim, User: c.User, Name: c.Name}} }

// lineClaim shows that a unit with another name has the same entry.
func (c *Cron) lineClaim() Claim {
	return Claim{Kind: CronLineClaim, User: c.User, Name: c.Schedule + " " + escapePercents(c.Command)}
}

func (c *Cron) footprint() Footprint {
	claims := []Claim{c.part().Claim}
	if c.Command != "" {
		claims = append(claims, c.lineClaim())
	}
	return Footprint{Claims: claims, Parts: []Part{c.part()}}
}

// A cronSearch finds an entry among the lines of a crontab.
type cronSearch struct {
	declared *Cron
	recorded *Cron // nil if there is no record, or it isn't at hand
	ignored  Ignored
	secrets  secret.Values // for the recorded command
	preview  bool
}

// script defines what sh/cron_find.sh asks for.
func (search cronSearch) script() *script {
	c := search.declared
	old := cmp.Or(search.recorded, c)
	s := new(script)
	s.add(shell.Common, cronTableShell, cronFindShell)
	s.call("set_owner", c.User)
	s.set("label", c.label(), "old_label", old.label(), "schedule", c.Schedule, "old_schedule", old.Schedule)
	s.set("any_schedule", shell.Flag(search.ignored.Has("schedule")))
	s.set("any_command", shell.Flag(search.ignored.Has("command")))
	s.set("declared_patterns", patternLines(exactly(variants(c.Command))))
	s.set("recorded_patterns", patternLines(exactly(variants(search.recordedCommand()))))
	s.set("similar_patterns", patternLines(search.resemblances()))
	for _, d := range cronDialects {
		command, refusal := d.format(c.Command)
		s.set(string(d)+"_command", command, string(d)+"_refusal", refusal)
	}
	s.call("adapt_to_dialect")
	return s
}

// recordedCommand is empty where it needs a secret that is unset.
func (search cronSearch) recordedCommand() string {
	if search.recorded == nil {
		return ""
	}
	command, _ := search.secrets.Reveal(search.recorded.Command)
	return command
}

// resemblances are patterns for what our command may have become, or have been.
func (search cronSearch) resemblances() []string {
	if search.ignored.Has("command") {
		return []string{"*"}
	}
	var patterns []string
	for _, command := range append(variants(search.declared.Command), variants(search.recordedCommand())...) {
		patterns = append(patterns, literalPattern(command+" ")+"*") // someone has added to it
	}
	if search.recorded != nil {
		return append(patterns, withAnySecrets(search.recorded.Command)...)
	}
	// With no record of what we wrote, the same program has to do.
	if words := strings.Fields(search.declared.Command); len(words) > 0 {
		patterns = append(patterns, literalPattern(words[0]), literalPattern(words[0]+" ")+"*")
	}
	return patterns
}

func (c *Cron) probe(check checking) probe {
	search := cronSearch{declared: c}
	if c.present() {
		search.ignored = check.ignored
	}
	s := search.script()
	s.call("check_entry")
	return probe{script: s.String()}
}

func (c *Cron) judge(result transport.Result, _ checking) Judgement {
	if result.Code != 0 || lastLine(result.Output) != "end" {
		return CouldNotLook(result)
	}
	facts := map[string]string{}
	for line := range strings.Lines(result.Output) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		facts[name] = cmp.Or(value, name)
	}
	switch {
	case !c.present() && facts["traces"] != "":
		return failed("exists, want absent")
	case !c.present(), facts["in-place"] != "":
		return Judgement{Verdict: Pass}
	case facts["refusal"] != "":
		return failed("%s", facts["refusal"])
	}
	var d differences
	d.compare("schedule", cmp.Or(facts["schedule"], c.Schedule), c.Schedule)
	if facts["command"] != "" {
		d.add("command", commandDiffers)
	}
	if len(d.found) == 0 {
		return failed("no such entry")
	}
	return d.verdict()
}

func (c *Cron) survey() string {
	s := cronSearch{declared: c}.script()
	s.add(surveyPart(c.part(), "survey_entry"))
	return s.String()
}

// editing is the start of a script that changes the entry. A preview has the entry in place of how it is sought.
func (search cronSearch) editing() *script {
	c := search.declared
	if search.preview {
		s := new(script)
		s.call("set_owner", c.User)
		s.set("label", c.label(), "schedule", c.Schedule, "command", c.Command)
		return s
	}
	s := search.script()
	s.add(cronEditShell)
	return s
}

// applyScript stamps an entry that we made with the name of its crontab's owner.
func (c *Cron) applyScript(change ApplyInput) string {
	recorded, _ := change.Recorded.Fields.(*Cron)
	search := cronSearch{declared: c, recorded: recorded, secrets: change.Secrets, preview: change.Preview}
	if !c.present() {
		return search.purgeScript()
	}
	search.ignored = change.Untouched
	s := search.editing()
	s.set("part", c.part().Key(), "adopted", shell.Flag(len(change.Stamps) == 0))
	s.call("apply_entry", c.formerOwners(recorded, change.Stamps)...)
	return s.String()
}

// formerOwners are the users whose crontab the entry may have been in. An empty name is the login.
func (c *Cron) formerOwners(recorded *Cron, stamps []string) []string {
	switch {
	case recorded == nil || !recorded.present():
		return nil
	case recorded.User == "" && len(stamps) > 0:
		return stamps
	case recorded.User != c.User:
		return []string{recorded.User}
	}
	return nil
}

// purgeScript is for an entry that is declared absent, which its duplicates must be too.
func (search cronSearch) purgeScript() string {
	s := search.editing()
	if search.declared.Command == "" && (search.recorded == nil || search.recorded.Command == "") {
		s.call("drop_all", "label", "stranger") // its name is all that we know of it
	} else {
		s.call("purge_entry")
	}
	return s.String()
}

func (c *Cron) removeScript(removal Removal) string {
	search := cronSearch{declared: c, recorded: c, secrets: removal.Secrets, preview: removal.Preview}
	s := search.editing()
	for _, thing := range removal.Things {
		s.call("set_owner", cmp.Or(thing.Place, c.User))
		if slices.Contains(removal.Kept, c.lineClaim()) {
			s.callOrExit("drop_all", "label") // a live unit has adopted this very line under another name
		} else {
			s.set("adopted", shell.Flag(thing.Stamp == ""))
			s.callOrExit("take_entry")
		}
	}
	return s.String()
}
