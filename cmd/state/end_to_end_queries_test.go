package main

import (
	"encoding/json"
	"strings"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/queries"
)

// savedQueries has each query's parameters, and a text that its rows hold once the story is over.
var savedQueries = map[string]struct{ parameters, want string }{
	"app":                   {"name=failing", "Failed"},
	"as-of":                 {"", "conf@db\tfail"},
	"blast-radius":          {"id=account", "reload@db"},
	"blind-spots":           {"", "lost"},
	"changes":               {"", "custom.release"},
	"cluster-skew":          {"", "api"},
	"differences":           {"a=db b=web", "shop"},
	"dora":                  {"", "default"},
	"drift":                 {"", "conf@db"},
	"expiring-certificates": {"within=3650d", "/srv/shop.pem"},
	"exposed-ports":         {}, // tests listen only on loopback
	"failed-syncs":          {"", "hook <failed>"},
	"flapping":              {"", "conf@db"},
	"manual-deploys":        {"", "admin"},
	"outliers":              {"", "db"},
	"package":               {"name=dpkg", "db\t"},
	"pending-updates":       {}, // the host has no lists of packages
	"problems":              {"", "broken@db"},
	"promotion":             {"", "api"},
	"stuck-apps":            {"longer_than=0s", "failing"},
	"suspects":              {"subject=conf@db", "itself"},
	"uptime":                {"", "api"},
	"vulnerable":            {"", "dpkg"},
	"exposure":              {"cve=CVE-2026-0001", "db\tdpkg"},
	"unhealthy-apps":        {"", "Degraded"},
	"where-is":              {"image=shop/web:1", "api"},
	"who-can-log-in":        {"machine=db", "ssh-ed25519"},
}

// listed decodes what a command prints as JSON.
func listed[T any](s *story, args ...string) []T {
	var items []T
	testbed.Must(s.t, json.Unmarshal([]byte(s.start(append(args, "-o", "json")...).ends(0)), &items))
	if len(items) == 0 {
		s.t.Fatalf("state %s lists nothing", args)
	}
	return items
}

// stdoutOf leaves out warnings, which name the same machines as rows do.
func (s *story) stdoutOf(arguments string) string {
	s.t.Helper()
	return s.shell("state " + arguments + " 2>stderr || { cat stderr; exit 1; }")
}

func (s *story) runSavedQueries() {
	for _, query := range listed[queries.Query](s, "query", "--list") {
		entry, ok := savedQueries[query.Name]
		if !ok {
			s.t.Errorf("savedQueries lacks %s", query.Name)
			continue
		}
		arguments := "query -o raw " + query.Name
		for parameter := range strings.FieldsSeq(entry.parameters) {
			arguments += " -p " + parameter
		}
		if rows := s.stdoutOf(arguments); !strings.Contains(rows, entry.want) {
			s.t.Errorf("the rows of %s lack %q:\n%s", query.Name, entry.want, rows)
		}
	}
}

func (s *story) selectFromViews() {
	for _, view := range listed[queries.View](s, "schema") {
		if s.stdoutOf("query -o raw 'select * from "+view.Name+"'") == "" {
			s.t.Errorf("the story leaves no row in %s", view.Name)
		}
	}
}
