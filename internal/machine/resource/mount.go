package resource

import (
	"cmp"
	_ "embed"
	"path"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	//go:embed sh/mount_table.sh
	mountTableShell string
	//go:embed sh/mount_source.sh
	mountSourceShell string
	//go:embed sh/mount_options.sh
	mountOptionsShell string
	//go:embed sh/mount_check.sh
	mountCheckShell string
	//go:embed sh/mount_fstab.sh
	mountFstabShell string
	//go:embed sh/mount_apply.sh
	mountApplyShell string
)

// fstabAspect is a mount's line of /etc/fstab.
const fstabAspect = "fstab"

// A Mount is a mounted file system. Applying it also keeps its line of /etc/fstab.
type Mount struct {
	Path    string `json:"path" is:"required" doc:"The mount point."`
	Source  string `json:"source,omitempty" doc:"A device, UUID=…, LABEL=…, host:/export, or a folder to bind."`
	FSType  string `json:"fstype,omitempty" doc:"The file system's type."`
	Options string `json:"options,omitempty" doc:"As for mount -o."`
	State   string `json:"state" enum:"mounted,unmounted,absent" doc:"By default mounted; absent is unmounted and out of /etc/fstab."`
}

func (m *Mount) traits() traits {
	can := traits{prober: m, applier: m, claimant: m, makesNotes: true}
	if m.present() {
		can.remover = m
		can.surveyor = m
		can.restarts = true // a wrong mount goes before the right one comes
		// With no options the check compares none, so only an apply can drop the last of them.
		can.rerunsOnChange = m.Options == "" && m.Source != ""
	}
	if m.Source == "" {
		can.lacks = "source"
	}
	return can
}

// Normalize implements Fields.
func (m *Mount) Normalize() []Problem {
	m.Path = path.Clean(m.Path)
	m.State = cmp.Or(m.State, "mounted")
	m.Options = strings.Join(m.options(), ",")
	switch {
	case !path.IsAbs(m.Path):
		return problem("path", "a mount point must be an absolute path")
	case strings.HasPrefix(m.Source, "-"):
		return problem("source", "%q is not something to mount", m.Source)
	}
	return nil
}

func (m *Mount) options() []string {
	return strings.FieldsFunc(m.Options, func(r rune) bool { return r == ',' || r == ' ' })
}

func (m *Mount) present() bool { return m.State == "mounted" }

func (m *Mount) part(aspect string) Part {
	return Part{Claim: Claim{Kind: "mount", Name: m.Path}, Aspect: aspect}
}

func (m *Mount) footprint() Footprint {
	mount := m.part("")
	return Footprint{
		Claims: []Claim{mount.Claim},
		Parts:  []Part{mount, m.part(fstabAspect)},
		Paths:  []string{m.Path},
	}
}

// listOptions puts spaces between options. They are written as fstab has them, so their backslashes stay.
var listOptions = strings.NewReplacer("\t", `\011`, "\n", `\012`, ",", " ")

func mountReadingShell() string {
	return differencesShell + shell.WhyMissing + locateShell +
		mountTableShell + mountSourceShell + mountOptionsShell + mountCheckShell
}

func mountChangingShell() string {
	return mountReadingShell() + keepCopyShell + makeFoldersShell + stagedShell + replaceFileShell +
		mountFstabShell + mountApplyShell
}

// variables pass what is declared to the scripts.
func (m *Mount) variables(ignored Ignored) string {
	var s script
	s.add("set -f",
		shell.Set("point", m.Path),
		shell.Set("source", m.Source),
		shell.Set("fstype", m.FSType),
		shell.Set("declared_options", listOptions.Replace(m.Options)),
		setList("recorded_options"),
		shell.Set("state", m.State),
		setList("ignored", ignored...))
	return s.String()
}

func (m *Mount) probe(check checking) probe {
	return probe{script: mountReadingShell() + m.variables(check.ignored) + "compare\n"}
}

func (m *Mount) judge(result transport.Result, _ checking) Judgement {
	if result.Code != 0 {
		return CouldNotLook(result)
	}
	return judgeDifferences(result.Output)
}

// survey takes any mount at the point, and any line for it, as being there: one that we replace is never ours.
func (m *Mount) survey() string {
	return mountReadingShell() + m.variables(nil) + shell.Call("read_mount_state") +
		surveyPart(m.part(""), "survey_mount") + surveyPart(m.part(fstabAspect), "survey_fstab")
}

func (m *Mount) applyScript(change ApplyInput) string {
	var s script
	if !change.Preview {
		s.add(mountChangingShell())
	}
	s.add("set -e", m.variables(change.Untouched), setList("stamps", change.Stamps...))
	if recorded, was := change.Recorded.Fields.(*Mount); was && recorded.Path == m.Path {
		s.add(shell.Set("recorded_options", listOptions.Replace(recorded.Options)))
	}
	s.add("apply_mount # mount, remount or umount, and /etc/fstab, as far as they differ")
	return s.String()
}

// removeScript goes by the order of the parts, so a mount that is busy keeps its line.
func (m *Mount) removeScript(removal Removal) string {
	var s script
	if !removal.Preview {
		s.add(mountChangingShell())
	}
	s.add("set -e", m.variables(nil))
	for _, thing := range removal.Things {
		s.add(setList("point", cmp.Or(thing.Place, m.Path)))
		if thing.Aspect == fstabAspect {
			s.add(shell.Set("stamps", thing.Stamp), "take_line # out of /etc/fstab")
		} else {
			s.add("take_mount # umount")
		}
	}
	return s.String()
}
