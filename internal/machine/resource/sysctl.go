package resource

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

var (
	//go:embed sh/sysctl_value.sh
	sysctlValueShell string
	//go:embed sh/sysctl.sh
	sysctlKeepShell string

	sysctlShell = sysctlValueShell + sysctlKeepShell
)

// A Sysctl is a setting of the kernel, now and after a boot.
type Sysctl struct {
	Name  string `json:"name" doc:"Such as vm.swappiness; by default the resource's name."`
	Value string `json:"value" is:"required" doc:"As sysctl -n prints it."`
}

func (s *Sysctl) traits() traits {
	can := traits{applier: s, remover: s, claimant: s, surveyor: s, name: &s.Name, makesNotes: true}
	can.prober = compared{func() string { return sysctlShell + s.settings() }}
	return can
}

// swapSeparators turns a name into a path and back. An interface called eth0.1 is eth0/1 in a name.
var swapSeparators = strings.NewReplacer(".", "/", "/", ".").Replace

// Normalize implements Fields.
func (s *Sysctl) Normalize() []Problem {
	if first := strings.IndexAny(s.Name, "./"); first >= 0 && s.Name[first] == '/' {
		s.Name = swapSeparators(s.Name)
	}
	s.Value = strings.Join(strings.Fields(s.Value), " ")
	parts := strings.Split(swapSeparators(s.Name), "/")
	isOdd := func(part string) bool {
		return !isWord(part) || strings.Trim(part, ".") == "" || strings.Contains(part, "=")
	}
	if len(parts) < 2 || slices.ContainsFunc(parts, isOdd) {
		return problem("name", "%q is not a setting's name, such as vm.swappiness", s.Name)
	}
	return nil
}

func (s *Sysctl) claim() Claim { return Claim{Kind: "sysctl", Name: s.Name} }

func (s *Sysctl) footprint() Footprint { return Footprint{Claims: []Claim{s.claim()}} }

// settings names our file so that it is read after 99-sysctl.conf.
func (s *Sysctl) settings() string {
	ours := "/etc/sysctl.d/99-z-state-" + strings.ReplaceAll(s.Name, "/", "_") + ".conf"
	return shell.Set("name", s.Name, "value", s.Value, "live", "/proc/sys/"+swapSeparators(s.Name), "ours", ours)
}

func (s *Sysctl) survey() string {
	return sysctlShell + s.settings() + surveyPart(Part{Claim: s.claim()}, "survey_sysctl")
}

func (s *Sysctl) startScript(preview bool) string {
	return unlessPreview(preview, differencesShell, editingShell, sysctlShell) + s.settings()
}

func (s *Sysctl) applyScript(change ApplyInput) string {
	return s.startScript(change.Preview) + setList("ignored", change.Untouched...) + "apply_sysctl\n"
}

func (s *Sysctl) removeScript(removal Removal) string {
	script := s.startScript(removal.Preview)
	for _, thing := range removal.Things {
		script += shell.Call("undo_sysctl", thing.Stamp)
	}
	return script
}
