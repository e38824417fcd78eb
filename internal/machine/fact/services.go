package fact

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strings"
)

//go:embed sh/services.sh
var servicesShell string

var services = Kind{Name: "services", script: fixed(servicesShell), read: readServices}

type service struct {
	Active  string `json:"active,omitempty"`
	Enabled string `json:"enabled,omitempty"`
}

func readServices(l *Listing, all lines) {
	if all.has("no_systemd") {
		l.Absent = "systemd isn't running there"
		return
	}
	units := map[string]service{}
	for fields := range all.each("file", 3) {
		units[fields[0]] = service{Active: "inactive", Enabled: fields[1]}
	}
	for fields := range all.each("unit", 3) {
		name := fields[0]
		isOnlyNamed := fields[1] == "not-found" && fields[2] == "inactive"
		if isOnlyNamed {
			delete(units, name)
			continue
		}
		units[name] = service{Active: steadyState(fields[2]), Enabled: units[name].Enabled}
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		name, isService := strings.CutSuffix(unit, ".service")
		isTemplate := strings.HasSuffix(name, "@")
		if isService && !isTemplate && units[unit].Enabled != "alias" {
			l.add(units[unit].row(name))
		}
	}
}

func steadyState(active string) string {
	if active == "reloading" || active == "refreshing" {
		return "active"
	}
	return active
}

// row keeps out of history what timers, sockets and logins start and stop. A failure is always kept.
func (s service) row(name string) Row {
	row := Row{Key: name, Name: name, Columns: columnsOf(s)}
	isOnDemand := slices.Contains([]string{"static", "indirect", "transient"}, cmp.Or(s.Enabled, "transient"))
	if !isOnDemand || s.Active == "failed" {
		return row
	}
	row.Columns = columnsOf(service{Enabled: s.Enabled})
	row.Moving = columnsOf(service{Active: s.Active})
	row.Fleeting = strings.Contains(name, "@") || s.Enabled == "transient" || s.Enabled == ""
	return row
}
