package resource

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// A Task is the user's own check and command.
type Task struct {
	CompletionCheck  string            `json:"completion_check,omitempty" is:"secret,shell" doc:"A command that exits 0 when the task is done."`
	Command          string            `json:"command,omitempty" is:"secret,shell,unchecked" doc:"What apply runs. Without one the task is an assertion."`
	Destroy          string            `json:"destroy,omitempty" is:"secret,shell" doc:"What undoes the task."`
	WorkingDir       string            `json:"working_dir,omitempty" doc:"The folder that its commands start in."`
	Env              map[string]string `json:"env,omitempty" is:"secret" doc:"Variables for its commands. A secret in one arrives byte for byte."`
	OutputArtifacts  []string          `json:"output_artifacts,omitempty" doc:"Paths that all exist when it is done; the check, when there is no other."`
	UnknownExitCodes []int             `json:"unknown_exit_codes,omitzero" doc:"Exit codes that mean the check could not look, in place of 2 and 126."`
	RerunOnChange    bool              `json:"rerun_on_change,omitempty" doc:"Run again after an edit even if the check passes."`
	ExpectExit       int               `json:"expect_exit,omitempty"` // set by an entry of checks
}

var (
	//go:embed sh/task_check.sh
	taskCheckShell string
	//go:embed sh/task_start.sh
	taskStartShell string
	//go:embed sh/task_destroy.sh
	taskDestroyShell string

	noteStart = shell.Compact(noteShell, taskStartShell) + shell.Call("note_start")
)

// taskNote starts a line by which sh/task_check.sh reports.
const taskNote = "state: "

func (t *Task) traits() traits {
	can := traits{
		claimant:       t,
		remover:        t,
		wantsBash:      true,
		undoneByUser:   true,
		notesItsStart:  true,
		catchUp:        t.withVariablesOf,
		rerunsOnChange: t.RerunOnChange,
		workKeys:       taskWorkKeys,
	}
	if t.hasCheck() {
		can.prober = t
	}
	if t.Command != "" {
		can.applier = t
	}
	return can
}

// A task whose check alone was reworded is still the work that we did.
var taskWorkKeys = []string{"command", "working_dir", "env"}

// Normalize implements Fields.
func (t *Task) Normalize() []Problem {
	if strings.TrimSpace(t.CompletionCheck) == "" {
		t.CompletionCheck = "" // a blank command exits 0, which would be a check that can't fail
	}
	if t.Command == "" && !t.hasCheck() {
		return problem("", "a task needs a command, a completion_check or output_artifacts")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		if !syntax.ValidName(name) {
			return problem("env", "%q is not a variable's name: use letters, digits and _", name)
		}
	}
	slices.Sort(t.UnknownExitCodes)
	for _, code := range t.UnknownExitCodes {
		if code < 1 || code > 255 {
			return problem("unknown_exit_codes", "%d is not an exit code from 1 to 255", code)
		}
	}
	t.OutputArtifacts = sortedSet(t.OutputArtifacts)
	return nil
}

func (t *Task) hasCheck() bool { return t.CompletionCheck != "" || len(t.OutputArtifacts) > 0 }

func (t *Task) footprint() Footprint {
	footprint := Footprint{Claims: []Claim{t.identity()}}
	for _, artifact := range t.OutputArtifacts {
		if !path.IsAbs(artifact) && !strings.HasPrefix(artifact, "~") {
			artifact = path.Join(t.WorkingDir, artifact)
		}
		artifact = path.Clean(artifact)
		footprint.Paths = append(footprint.Paths, artifact)
		// Its destroy can't be run for only some of its artifacts.
		footprint.Indivisible = append(footprint.Indivisible,
			Claim{Kind: PathClaim, Name: artifact}, Claim{Kind: FolderClaim, Name: artifact})
	}
	return footprint
}

// identity recognizes the task after it is renamed.
func (t *Task) identity() Claim {
	where := ""
	if t.WorkingDir != "" {
		where = " in " + t.WorkingDir
	}
	// One check with other values for its variables looks at something else.
	if mentioned := t.variablesIn(cmp.Or(t.CompletionCheck, t.Command)); len(mentioned) > 0 {
		where += " with " + assignments(mentioned)
	}
	switch {
	case t.CompletionCheck != "":
		return Claim{Kind: CheckClaim, Name: strings.TrimSpace(t.CompletionCheck) + where}
	case t.hasCheck():
		return Claim{Kind: ArtifactsClaim, Name: transport.QuoteAll(t.OutputArtifacts) + where}
	}
	return Claim{Kind: CommandClaim, Name: strings.TrimSpace(t.Command) + where}
}

// variablesIn leaves out those with a secret: a credential does not identify the work.
func (t *Task) variablesIn(command string) map[string]string {
	mentioned := maps.Clone(t.Env)
	maps.DeleteFunc(mentioned, func(name, value string) bool {
		return secret.In(value) || !strings.Contains(command, "$"+name) && !strings.Contains(command, "${"+name)
	})
	return mentioned
}

func assignments(variables map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		words = append(words, name+"="+transport.Quote(variables[name]))
	}
	return strings.Join(words, " ")
}

// exports is built into the shell, so no value is in any process's arguments.
func (t *Task) exports() string {
	if len(t.Env) == 0 {
		return ""
	}
	return "export " + assignments(t.Env) + " || exit 126\n"
}

func (t *Task) inWorkingDir(script string) string {
	script = t.exports() + script
	if t.WorkingDir == "" {
		return script
	}
	dir := shellPath(t.WorkingDir)
	return fmt.Sprintf("cd %s || exit\n%s", dir, script)
}

func (t *Task) probe(checking) probe {
	var s script
	if t.WorkingDir != "" || t.CompletionCheck == "" {
		s.add(shell.Compact(shell.WhyMissing, taskCheckShell))
	}
	if t.WorkingDir != "" {
		s.add(shell.CallWords("enter_working_dir", shellPath(t.WorkingDir)))
	}
	if t.CompletionCheck != "" {
		return probe{script: s.String() + t.exports() + t.CompletionCheck, users: true}
	}
	for _, artifact := range t.OutputArtifacts {
		s.add(shell.CallWords("check_artifact", shellPath(artifact), transport.Quote(artifact)))
	}
	return probe{script: s.String()}
}

func (t *Task) judge(result transport.Result, check checking) Judgement {
	if note, ours := strings.CutPrefix(strings.TrimSpace(result.Output), taskNote); ours && result.Code == 125 {
		if what, missing := strings.CutPrefix(note, "missing: "); missing {
			return failed("%s is missing", what)
		}
		return unknown("%s", note)
	}
	if result.Code == t.ExpectExit {
		return Judgement{Verdict: Pass}
	}
	judgement := Judgement{Verdict: Fail, Detail: fmt.Sprintf("exit %d", result.Code), Output: result.Output}
	if t.ExpectExit != 0 {
		judgement.Detail += fmt.Sprintf(", want %d", t.ExpectExit)
	}
	switch {
	case result.Code >= 129 && result.Code <= 192:
		judgement.Verdict = Unknown
		judgement.Detail = fmt.Sprintf("killed by signal %d", result.Code-128)
	case slices.Contains(t.UnknownExitCodes, result.Code):
		judgement.Verdict = Unknown
		judgement.Detail += " (in unknown_exit_codes)"
	case t.UnknownExitCodes == nil && (result.Code == 2 || result.Code == 126):
		judgement.Verdict = Unknown
		judgement.Detail += " (set unknown_exit_codes if this means no, as from grep or ls on a missing file)"
	}
	// Masking comes first: a secret with several lines is no longer whole in the last one.
	if line := lastLine(check.secrets.Mask(result.Output)); line != "" {
		judgement.Detail += ": " + line
	}
	return judgement
}

func (t *Task) applyScript(change ApplyInput) string {
	if change.Preview {
		return t.inWorkingDir(t.Command)
	}
	return t.inWorkingDir(noteStart + t.Command)
}

// removeScript runs with the home that the task ran with, since ~ and a login's relative paths start there.
func (t *Task) removeScript(removal Removal) string {
	var s script
	for _, thing := range removal.Things {
		if thing.Place != "" {
			s.add(unlessPreview(removal.Preview, taskDestroyShell))
			s.call("use_home", thing.Place)
		}
	}
	return s.String() + t.inWorkingDir(removal.Command)
}

// withVariablesOf adds those that only a later spec has, since the destroy command is always the latest one.
func (t *Task) withVariablesOf(later Spec) Fields {
	laterTask, isTask := later.Fields.(*Task)
	if !isTask || len(laterTask.Env) == 0 {
		return t
	}
	merged := *t
	merged.Env = maps.Clone(laterTask.Env)
	maps.Copy(merged.Env, t.Env)
	return &merged
}
