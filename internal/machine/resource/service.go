package resource

import (
	"cmp"
	_ "embed"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	//go:embed sh/service_check.sh
	serviceCheckShell string
	//go:embed sh/service_apply.sh
	serviceApplyShell string
)

const (
	runningAspect = "running"
	enabledAspect = "enabled"
)

// A Service is a systemd unit.
type Service struct {
	Name    string `json:"name" doc:"The systemd unit; by default the resource's name."`
	State   string `json:"state" enum:"running,stopped" doc:"By default running."`
	Enabled *bool  `json:"enabled,omitempty" doc:"Whether it starts at boot."`
	Reload  bool   `json:"reload,omitempty" doc:"Pay a trigger by reloading, not restarting."`
}

func (s *Service) traits() traits {
	can := traits{prober: s, applier: s, claimant: s, name: &s.Name, restarts: true, makesWay: true}
	if s.present() || s.wantsEnabled() {
		can.remover = s
		can.surveyor = s
	}
	return can
}

// Normalize implements Fields.
func (s *Service) Normalize() []Problem {
	s.Name = strings.TrimSuffix(s.Name, ".service")
	s.State = cmp.Or(s.State, "running")
	if !isWord(s.Name) {
		return problem("name", "%q is not a systemd unit's name", s.Name)
	}
	if strings.HasSuffix(s.Name, "@") {
		return problem("name", "%q is a template: name an instance of it, such as %smain", s.Name, s.Name)
	}
	return nil
}

func (s *Service) present() bool { return s.State == "running" }

func (s *Service) wantsEnabled() bool { return s.Enabled != nil && *s.Enabled }

func (s *Service) claim() Claim { return Claim{Kind: "service", Name: s.Name} }

func (s *Service) part(aspect string) Part { return Part{Claim: s.claim(), Aspect: aspect} }

func (s *Service) footprint() Footprint {
	footprint := Footprint{Claims: []Claim{s.claim()}}
	if s.present() {
		footprint.Parts = append(footprint.Parts, s.part(runningAspect))
	}
	if s.wantsEnabled() {
		footprint.Parts = append(footprint.Parts, s.part(enabledAspect))
	}
	return footprint
}

// variables pass what is declared to the scripts.
func (s *Service) variables(ignored Ignored) string {
	var enabled string
	if s.Enabled != nil {
		enabled = strconv.FormatBool(*s.Enabled)
	}
	var lines script
	lines.add(
		shell.Set("name", s.Name),
		shell.Set("state", s.State),
		shell.Set("enabled", enabled),
		setList("ignored", ignored...))
	return lines.String()
}

func (s *Service) probe(check checking) probe {
	return probe{script: differencesShell + serviceCheckShell + s.variables(check.ignored) + "compare\n"}
}

func (s *Service) judge(result transport.Result, _ checking) Judgement {
	if result.Code == 0 {
		return judgeDifferences(result.Output)
	}
	if judgement := CouldNotLook(result); strings.HasPrefix(judgement.Detail, "permission") {
		return judgement
	}
	return unknown("no systemd: %s", cmp.Or(lastLine(result.Output), "systemctl showed nothing"))
}

// survey takes a unit that is on its way up or down as running: someone has started it.
func (s *Service) survey() string {
	var lines script
	lines.add(shell.Common, serviceCheckShell, s.variables(nil), "read_unit")
	if s.present() {
		lines.add(surveyPart(s.part(runningAspect), "survey_running"))
	}
	if s.wantsEnabled() {
		lines.add(surveyPart(s.part(enabledAspect), "survey_enabled"))
	}
	return lines.String()
}

func (s *Service) applyScript(change ApplyInput) string {
	var onTrigger string
	switch {
	case change.Triggered && s.Reload:
		onTrigger = "reload-or-restart"
	case change.Triggered:
		onTrigger = "restart"
	}
	var lines script
	if !change.Preview {
		lines.add(differencesShell, serviceCheckShell, serviceApplyShell)
	}
	lines.add("set -e", s.variables(change.Untouched), shell.Set("on_trigger", onTrigger))
	lines.add("apply_service # systemctl start or stop, and enable or disable, as far as they differ")
	return lines.String()
}

func (s *Service) removeScript(removal Removal) string {
	var lines script
	if !removal.Preview {
		lines.add(differencesShell, serviceCheckShell, serviceApplyShell)
	}
	lines.add("set -e", s.variables(nil))
	if removal.takes(runningAspect) {
		lines.add("take_running # systemctl stop")
	}
	if removal.takes(enabledAspect) {
		lines.add("take_enabled # systemctl disable")
	}
	return lines.String()
}
