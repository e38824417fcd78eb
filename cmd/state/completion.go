package main

import (
	"embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/queries"
)

//go:embed completions
var completionScripts embed.FS

// The scripts run `state __complete WORD…`, whose last word is the one being typed.
const completeCommand = "__complete"

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string { return "Example:\n\n  source <(state completion bash)" }

func (c completionCmd) Run(e *env) error {
	script, err := completionScripts.ReadFile("completions/" + c.Shell)
	_, _ = e.stdout.Write(script)
	return err
}

func withPrefix(names []string, prefix string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	return slices.Compact(names)
}

// A completer knows how far a command line has got.
type completer struct {
	*env
	command   *kong.Node
	arguments []string
	flag      *kong.Flag // the one that waits for its value
	current   string
}

func complete(words []string) {
	if len(words) == 0 {
		return
	}
	c := completer{
		env:     newEnv(globals{Manifest: os.Getenv("STATE_MANIFEST"), DB: os.Getenv("STATE_DB")}),
		command: newParser(&cli{}).Model.Node,
		current: words[len(words)-1],
	}
	for _, word := range words[:len(words)-1] {
		c.take(word)
	}
	lead := ""
	if name, value, joined := cutJoinedFlag(c.current); joined {
		c.take(name)
		c.current = value
		lead = name + "="
	}
	for _, match := range withPrefix(c.candidates(), c.current) {
		fmt.Println(lead + match)
	}
	_ = c.close()
}

// cutJoinedFlag reads --name=value.
func cutJoinedFlag(word string) (name, value string, joined bool) {
	name, value, joined = strings.Cut(word, "=")
	return name, value, joined && strings.HasPrefix(name, "--")
}

func (c *completer) flags() []*kong.Flag { return slices.Concat(c.command.AllFlags(true)...) }

// take moves past a finished word.
func (c *completer) take(word string) {
	if name, value, joined := cutJoinedFlag(word); joined && c.flag == nil {
		c.take(name)
		word = value
	}
	switch {
	case c.flag != nil:
		c.takeValue(word)
	case strings.HasPrefix(word, "-"):
		c.takeFlag(word)
	default:
		c.takeArgument(word)
	}
}

// takeValue heeds the flags that say where the project is.
func (c *completer) takeValue(value string) {
	switch c.flag.Name {
	case "chdir":
		_ = os.Chdir(value)
	case "manifest":
		c.Manifest = value
	case "db":
		c.DB = value
	}
	c.flag = nil
}

func (c *completer) takeFlag(word string) {
	for _, flag := range c.flags() {
		isNamed := word == "--"+flag.Name || word == "-"+string(flag.Short)
		if isNamed && !flag.IsBool() {
			c.flag = flag
		}
	}
}

func (c *completer) takeArgument(word string) {
	for _, child := range c.command.Children {
		if child.Name == word {
			c.command = child
			return
		}
	}
	c.arguments = append(c.arguments, word)
}

func (c *completer) candidates() []string {
	if c.flag != nil {
		return c.flagValues()
	}
	var names []string
	if strings.HasPrefix(c.current, "-") {
		for _, flag := range c.flags() {
			names = append(names, "--"+flag.Name)
		}
		return names
	}
	for _, child := range c.command.Children {
		names = append(names, child.Name)
	}
	return append(names, c.argumentValues()...)
}

func (c *completer) argumentValues() []string {
	position := len(c.arguments)
	positionals := c.command.Positional
	command := c.command.Name
	switch {
	case position == 0 && len(positionals) > 0 && positionals[0].Enum != "":
		return positionals[0].EnumSlice()
	case position == 0 && command == "query":
		return namesOfQueries(c.saved())
	case position == 0 && command == "schema":
		return viewNames()
	case command == "hold", command == "unhold":
		return slices.Concat(c.stored(report.MachineNames), c.stored(report.ClusterNames),
			c.stored(report.InstanceNames))
	case position > 0 && command == "landed":
		return c.stored(report.ApplicationNames)
	case position == 0 && (command == "plan" || command == "apply"), position == 1 && command == "why":
		return slices.Concat(service.Operations, c.stored(report.InstanceNames))
	case slices.Contains([]string{"plan", "apply", "why", "graph", "record", "hosts"}, command):
		return c.stored(report.InstanceNames)
	}
	return nil
}

func (c *completer) flagValues() []string {
	switch c.flag.Name {
	case "format":
		return formatsOf(c.command.Target.Addr().Interface())
	case "dependencies":
		return []string{"outdated", "all", "broken", "none"}
	case "children":
		return []string{"outdated", "all", "partial"}
	case "ghosts":
		return []string{"last", "first", "only", "ignore"}
	case "machine":
		return c.stored(report.MachineNames)
	case "tag":
		return c.stored(report.TagNames)
	case "cluster":
		return c.stored(report.ClusterNames)
	case "param":
		return c.parameters()
	}
	return nil
}

// parameters are those of the saved query that the line names.
func (c *completer) parameters() []string {
	var stubs []string
	for _, query := range c.saved() {
		if slices.Contains(c.arguments, query.Name) {
			stubs = append(stubs, parameterStubs(query)...)
		}
	}
	return stubs
}

func (c *completer) saved() []queries.Query {
	if c.findProject(service.Config{}) != nil {
		return queries.Catalogue("") // the shipped ones need no project
	}
	return c.service.SavedQueries()
}

// stored reads names from the store as it is, which may be missing.
func (c *completer) stored(kind report.NameKind) []string {
	if c.findProject(service.Config{}) != nil {
		return nil
	}
	names, _ := c.service.Names(c.ctx, service.NamesOptions{Kind: kind, Prefix: c.current})
	return names
}

func namesOfQueries(saved []queries.Query) []string {
	var names []string
	for _, query := range saved {
		names = append(names, query.Name)
	}
	return names
}

// parameterStubs is NAME= for each of a query's parameters.
func parameterStubs(query queries.Query) []string {
	var stubs []string
	for _, parameter := range query.Parameters {
		stubs = append(stubs, parameter.Name+"=")
	}
	return stubs
}

func viewNames() []string {
	var names []string
	for _, view := range queries.Views() {
		names = append(names, view.Name)
	}
	return names
}

func columnNames() []string {
	var names []string
	for _, view := range queries.Views() {
		for _, column := range view.Columns {
			names = append(names, column.Name)
		}
	}
	return names
}
