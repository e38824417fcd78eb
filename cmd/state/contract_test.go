package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/poll"
	"github.com/state/state/queries"
)

// Scripts are written against every line of this file, so a release may only add to it.
func TestContract(t *testing.T) {
	var text strings.Builder
	fmt.Fprintf(&text, "exit error %d\nexit found %d\nexit unobserved %d\n", exitError, exitFound, exitUnobserved)
	writeCommands(&text, newParser(&cli{}).Model.Node)
	for _, view := range queries.Views() {
		for _, column := range view.Columns {
			fmt.Fprintf(&text, "column %s.%s\n", view.Name, column.Name)
		}
	}
	writeSavedQueries(t, &text)
	for _, result := range jsonResults {
		writeJSONFields(&text, "json "+result.command+" ", reflect.TypeOf(result.value))
	}
	testbed.Golden(t, "testdata/contract.txt", text.String())
}

// jsonResults are what each command prints with --format json.
var jsonResults = []struct {
	command string
	value   any
}{
	{"init", service.InitResult{}},
	{"load", load.Result{}},
	{"observe", poll.Observation{}},
	{"observe--changes", []report.Change{}},
	{"plan", service.PlanResult{}},
	{"plan--show-sql", service.PlanSQL{}},
	{"apply", apply.Summary{}},
	{"record", service.RecordResult{}},
	{"hold", service.HoldResult{}},
	{"notify", service.NotifyResult{}},
	{"(a receiver)", notify.Message{}},
	{"status", report.Status{}},
	{"why", report.Why{}},
	{"graph", report.Graph{}},
	{"landed", service.LandedResult{}},
	{"query--list", []queries.Query{}},
	{"schema", []queries.View{}},
	{"prune", upkeep.Pruned{}},
	{"retire", service.RetireResult{}},
	{"backup", service.BackupResult{}},
	{"doctor", service.Diagnosis{}},
	{"version", versionResult{}},
}

func writeCommands(text *strings.Builder, node *kong.Node) {
	path := strings.TrimSpace("state " + node.Path())
	fmt.Fprintln(text, "command", path, formatsOf(node.Target.Addr().Interface()))
	for _, flag := range node.Flags {
		names, _, _ := strings.Cut(flag.Summary(), "=")
		fmt.Fprintln(text, "flag", path, names, flag.Envs)
	}
	for _, child := range node.Children {
		writeCommands(text, child)
	}
}

// writeSavedQueries runs each one on a project of one unit and one app, for the names of its columns.
func writeSavedQueries(t *testing.T, text *strings.Builder) {
	p := newProject(t, "resources: {x: {type: task, command: x}}")
	p.write("apps.json", testbed.Listing(testbed.NewApp("x")))
	p.run(0, "load")
	p.run(0, "observe cd --from apps.json --stale-after 0")
	for _, q := range queries.Catalogue("") {
		args := []string{"query", "-o", "csv", q.Name}
		for _, parameter := range q.Parameters {
			fmt.Fprintln(text, "parameter", q.Name, parameter.Name, parameter.Type)
			if parameter.Required && parameter.Of == queries.OfSubject {
				args = append(args, "-p", parameter.Name+"=x")
			} else if parameter.Required {
				args = append(args, "-p", parameter.Name+"=*")
			}
		}
		header, _, _ := strings.Cut(p.start(args...).ends(0), "\n")
		fmt.Fprintln(text, "query", q.Name, header)
	}
}

func writeJSONFields(text *strings.Builder, path string, of reflect.Type) {
	switch of.Kind() {
	case reflect.Pointer:
		writeJSONFields(text, path, of.Elem())
	case reflect.Slice:
		writeJSONFields(text, path+"[]", of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous {
				writeJSONFields(text, path, field.Type)
			} else if field.IsExported() && name != "-" {
				writeJSONFields(text, path+"."+name, field.Type)
			}
		}
	default:
		fmt.Fprintln(text, path, strings.TrimSuffix(of.Kind().String(), "64"))
	}
}

func TestReferenceIsMadeFromTheDescriptions(t *testing.T) {
	var text strings.Builder
	text.WriteString("# Reference\n\n")
	text.WriteString("This page is generated from what `state schema` and `state query --list` print.\n")
	text.WriteString("It has [views](#views), [saved queries](#saved-queries) and [keys](#manifest-keys).\n")
	text.WriteString("[Querying](querying.md) says how to ask, and [Concepts](concepts.md) explains the words.\n")
	text.WriteString("\n## Views\n")
	for _, view := range queries.Views() {
		fmt.Fprintf(&text, "\n### %s\n\n%s\n\n| Column | Meaning |\n|---|---|\n", view.Name, view.Description)
		for _, column := range view.Columns {
			fmt.Fprintf(&text, "| `%s` | %s |\n", column.Name, column.Description)
		}
	}
	text.WriteString("\n## Saved queries\n")
	for _, q := range queries.Catalogue("") {
		fmt.Fprintf(&text, "\n### %s\n\n%s\n\n", q.Name, strings.TrimSpace(q.Description+" "+q.Notes))
		text.WriteString("| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n")
		for _, p := range q.Parameters {
			fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", p.Name, p.Type, defaultInWords(p), p.Description)
		}
	}
	writeManifestKeys(t, &text)
	testbed.Golden(t, "../../docs/reference.md", text.String())
}

func defaultInWords(p queries.Parameter) string {
	switch {
	case p.Default != nil:
		return "`" + *p.Default + "`"
	case p.Required:
		return "required"
	}
	return "none"
}
