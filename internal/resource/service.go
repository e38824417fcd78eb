package resource

import (
	"cmp"
	"strings"

	"github.com/state/state/internal/transport"
)

// A Service is a systemd unit.
type Service struct {
	Name    string `json:"name" doc:"The systemd unit; by default the resource's name."`
	State   string `json:"state" enum:"running,stopped" doc:"By default running."`
	Enabled *bool  `json:"enabled,omitempty" doc:"Whether it starts at boot."`
	Reload  bool   `json:"reload,omitempty" doc:"Pay a trigger by reloading, not restarting."`
}

// Normalize implements Fields.
func (s *Service) Normalize() []Problem {
	s.Name, s.State = strings.TrimSuffix(s.Name, ".service"), cmp.Or(s.State, "running")
	if !isWord(s.Name) {
		return problem("name", "%q is not a systemd unit's name", s.Name)
	}
	return nil
}

func (s *Service) claims() []string { return []string{"service " + s.Name} }
func (s *Service) present() bool    { return s.State == "running" }

func (s *Service) systemctl(verb string) string {
	return "systemctl " + verb + " " + transport.Quote(s.Name) + "\n"
}

func (s *Service) probe() probe {
	return probe{script: s.systemctl("show --property=LoadState,ActiveState,SubState,UnitFileState")}
}

func (s *Service) judge(result transport.Result, ignored Ignored) Verdict {
	properties := map[string]string{}
	for line := range strings.Lines(result.Output) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		properties[key] = value
	}
	active, fileState := properties["ActiveState"], properties["UnitFileState"]
	if result.Code != 0 || active == "" { // in a chroot, systemctl exits 0 and shows nothing
		if verdict := couldNotLook(result); strings.HasPrefix(verdict.Detail, "permission") {
			return verdict
		}
		return unknown("no systemd: %s", cmp.Or(lastLine(result.Output), "systemctl showed nothing"))
	}
	d := differences{ignored: ignored}
	running := active == "active" || active == "reloading" || active == "refreshing"
	switch {
	case s.present() && !running && properties["LoadState"] == "not-found":
		return failed("no such unit")
	case s.present() && !running, !s.present() && active != "inactive" && active != "failed":
		d.add("state", "%s, want %s", strings.TrimSuffix(active+" ("+properties["SubState"]+")", " ()"), s.State)
	}
	if s.Enabled != nil {
		switch fileState {
		case "static", "generated", "indirect", "alias", "transient": // neither enable nor disable moves these
		default:
			if enabled := fileState == "enabled"; *s.Enabled && !enabled {
				d.add("enabled", "%s, want enabled", cmp.Or(fileState, "no unit file"))
			} else if !*s.Enabled && enabled {
				d.add("enabled", "enabled, want disabled")
			}
		}
	}
	return d.verdict()
}

func (s *Service) applyScript(change Change) string {
	script := "set -e\n"
	if change.Triggered {
		script += "systemctl daemon-reload\n" // the trigger may be its unit file
	}
	if s.Enabled != nil && *s.Enabled {
		script += s.systemctl("enable")
	} else if s.Enabled != nil {
		script += s.systemctl("disable")
	}
	switch {
	case !s.present():
		return script + s.systemctl("stop")
	case change.Triggered && s.Reload:
		return script + s.systemctl("reload-or-restart")
	case change.Triggered:
		return script + s.systemctl("restart")
	}
	return script + s.systemctl("start")
}

func (s *Service) removeScript(Removal) string {
	// Exit 5 is a unit that isn't there, and so isn't running.
	script := strings.TrimSpace(s.systemctl("stop")) + " || { [ $? = 5 ]; exit; }\n"
	if s.Enabled != nil && *s.Enabled {
		script += s.systemctl("disable")
	}
	return script
}
