package resource

import (
	"cmp"
	_ "embed"
	"path"
	"regexp"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/secret"
)

var (
	//go:embed sh/line.sh
	lineEditShell string
	//go:embed sh/line_sshd.sh
	lineSSHDShell string

	lineShell = sshdFunctions + shell.Compact(lineSSHDShell, lineEditShell)
)

// onlyComments fits a pattern that can fit nothing but a comment.
var onlyComments = regexp.MustCompile(`^\^[#;]([^?*{|][^|]*)?$`)

// A Line is one line of a file that is otherwise someone else's.
type Line struct {
	Path     string `json:"path" is:"required" doc:"The file, which must be there."`
	Line     string `json:"line,omitempty" is:"secret" doc:"The whole line. One with a secret needs match."`
	Match    string `json:"match,omitempty" doc:"A regular expression for the line to replace, or to remove."`
	Section  string `json:"section,omitempty" doc:"The section of an INI file that the line is in, without its brackets."`
	State    string `json:"state" enum:"present,absent" doc:"By default present."`
	Validate string `json:"validate,omitempty" is:"unchecked" doc:"A command that must accept the new file, %s, before it replaces the old."`
	Private  bool   `json:"private,omitempty"` // the line holds a secret
}

func (l *Line) traits() traits {
	can := traits{applier: l, makesNotes: true, wantsBash: l.Validate != ""}
	can.prober = compared{func() string { return shell.WhyMissing + lineShell + l.settings() }}
	if l.present() {
		can.claimant = l
		can.remover = l
		can.surveyor = l
	}
	return can
}

// Normalize implements Fields.
func (l *Line) Normalize() []Problem {
	l.Path = path.Clean(l.Path)
	l.State = cmp.Or(l.State, "present")
	l.Line = strings.TrimSuffix(l.Line, "\n") // as a block of YAML ends
	l.Private = secret.In(l.Line)
	l.Section = strings.Join(strings.Fields(l.Section), " ")
	if _, err := extendedPattern(l.Match); err != nil {
		return problem("match", "%v", err)
	}
	switch {
	case l.Line == "" && (l.present() || l.Match == ""):
		return problem("line", "line is missing")
	case strings.ContainsAny(l.Line, "\r\n"):
		return problem("line", "this is more than one line: give each a resource, as with for_each")
	case l.Private && l.Match == "":
		return problem("line", "a line with a secret needs match, to find it again once the secret has changed")
	case strings.HasPrefix(l.Section, "["):
		return problem("section", "give the section's name without its brackets, and in quotes if need be")
	case l.Section != "" && strings.Contains(l.Path, "sshd_config"):
		return problem("section", "section is for INI files, and sshd's config is none")
	case l.Validate != "" && !strings.Contains(l.Validate, "%s"):
		return problem("validate", "validate needs %%s where the new file goes")
	}
	return nil
}

func (l *Line) present() bool { return l.State != "absent" }

// claim goes by the pattern where there is one, so that a new value is the same line.
func (l *Line) claim() Claim { return l.claimOn(cmp.Or(l.Match, l.Line)) }

func (l *Line) claimOn(text string) Claim {
	if l.Section != "" {
		text += " in [" + l.Section + "]"
	}
	return Claim{Kind: LineClaim, Name: text + " in " + l.Path}
}

func (l *Line) footprint() Footprint {
	return Footprint{Claims: []Claim{l.claim()}, Paths: []string{l.Path}, Indivisible: []Claim{l.claimOn(l.Line)}}
}

// EditedPath is the file of which the spec wants one line. It is empty for any other spec.
func (s Spec) EditedPath() string {
	if line, isLine := s.Fields.(*Line); isLine && !s.Assert {
		return line.Path
	}
	return ""
}

// staysAboveSections reports whether it is a setting for all of sshd, which after a Match line it would not be.
func (l *Line) staysAboveSections() bool {
	isOfSection := strings.IndexAny(l.Line, " \t") == 0 || strings.HasPrefix(strings.ToLower(l.Line), "match ")
	return strings.Contains(l.Path, "sshd_config") && !isOfSection && l.present()
}

func (l *Line) settings() string {
	pattern, _ := extendedPattern(l.Match)
	return shell.SetWord("path", shellPath(l.Path)) + shell.Set("line", l.Line, "pattern", pattern,
		"absent", shell.Flag(!l.present()), "above_match", shell.Flag(l.staysAboveSections()), "section", l.Section,
		"matches_comments", shell.Flag(onlyComments.MatchString(l.Match)),
		"undoing", "", "spared", "", "configures_sshd", "", "holds_secret", shell.Flag(l.Private))
}

// survey takes a line that we replace for one that was there before us, so clean-up never leaves a setting out.
func (l *Line) survey() string {
	return differencesShell + shell.WhyMissing + locateShell + lineShell + l.settings() +
		surveyPart(Part{Claim: l.claim()}, "survey_line")
}

func (l *Line) startScript(preview bool) *script {
	s := new(script)
	s.add(unlessPreview(preview, differencesShell, shell.WhyMissing, editingShell, lineShell, sshdValidateShell))
	s.add(l.settings())
	if l.Validate != "" {
		s.set("validator", validator(l.Validate))
	}
	return s
}

func (l *Line) applyScript(change ApplyInput) string {
	s := l.startScript(change.Preview)
	s.add(setList("ignored", change.Untouched...), "apply_line")
	return s.String()
}

func (l *Line) removeScript(removal Removal) string {
	return l.startScript(removal.Preview).String() +
		cmp.Or(l.removing(removal, "apply_line"), shell.Call("note", "unchanged", l.Path))
}

// removing calls a function for each place where the line is to go.
func (l *Line) removing(removal Removal, function string) string {
	var s script
	s.set("ignored", "", "absent", shell.Flag(true), "undoing", shell.Flag(true))
	if l.Private { // the secret may have changed, or be unset by now
		s.set("line", "")
	} else {
		s.set("pattern", "")
	}
	// An edit of the section alone must not take away the line that it now wants.
	if now, isLine := removal.Wanted.Fields.(*Line); isLine && now.present() &&
		now.Path == l.Path && now.Line == l.Line && now.Section != l.Section {
		if now.Section == "" {
			return ""
		}
		s.set("spared", now.Section)
	}
	for _, thing := range removal.Things {
		if thing.Place != "" {
			s.set("path", thing.Place)
		}
		s.add(function)
	}
	return s.String()
}

func (l *Line) previewEdits(untouched Ignored, removal *Removal) string {
	start := shell.WhyMissing + lineShell + l.settings()
	if removal != nil {
		return start + l.removing(*removal, "preview_line")
	}
	return start + setList("ignored", untouched...) + "preview_line\n"
}
