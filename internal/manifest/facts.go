package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/internal/manifest/yamldoc"
)

// DefaultFactsEvery is how often facts are gathered, unless the manifest says.
const DefaultFactsEvery = time.Hour

// Facts say what to gather, and from where. They are stored as JSON.
type Facts struct {
	Machines []string      `json:"machines"`
	Kinds    []string      `json:"kinds"`
	Every    time.Duration `json:"every"`
	Sudo     *bool         `json:"sudo"`
	fact.Settings
}

type factsKeys struct {
	Machine      []word        `json:"machine" doc:"As for a resource; by default all."`
	Kinds        []word        `json:"kinds" doc:"By default all: facts, packages, users, authorized_keys, listeners, services, certificates and filesystems."`
	Every        time.Duration `json:"every" doc:"How often observe and serve gather them; by default 1h."`
	Sudo         *bool         `json:"sudo" doc:"Overrides the machine's."`
	Certificates []word        `json:"certificates" doc:"Globs of PEM files; by default the usual places."`
	Custom       yamldoc.Value `json:"custom" doc:"Commands by name. What one prints is the fact custom.NAME."`
}

type customFactKeys struct {
	Name    string `json:"name" is:"required" doc:"Its name."`
	Command string `json:"command" is:"required,secret" doc:"What prints its value."`
}

func (r *reader) readFacts(given []yamldoc.Entry) {
	if len(given) == 0 {
		return
	}
	e := given[0]
	var keys factsKeys
	if !r.decodeOrSwitch(e, &keys) {
		return
	}
	if keys.Machine == nil {
		keys.Machine = []word{{"all", e.At}}
	}
	facts := &Facts{Kinds: r.factKinds(keys.Kinds, e.At), Every: cmp.Or(keys.Every, DefaultFactsEvery), Sudo: keys.Sudo}
	for _, machine := range r.selectMachines(keys.Machine, e.At) {
		facts.Machines = append(facts.Machines, machine.Name)
	}
	facts.Certificates = r.certificateGlobs(keys.Certificates)
	facts.Custom = r.customFacts(keys.Custom)
	if len(facts.Custom) > 0 && !slices.Contains(facts.Kinds, "facts") {
		r.Errorf(keys.Custom.Place(), "custom facts are of the kind facts, which kinds leaves out")
	}
	r.Facts = facts
}

func (r *reader) factKinds(given []word, at yamldoc.Place) []string {
	if given == nil {
		return fact.KindNames()
	}
	if len(given) == 0 {
		r.Errorf(at, "kinds is an empty list: to gather no facts, take the key facts out")
	}
	var kinds []string
	for _, w := range given {
		if !fact.IsKind(w.text) {
			r.Errorf(w.at, "%q is not a kind of fact: it is one of %s", w.text, strings.Join(fact.KindNames(), ", "))
		}
		kinds = append(kinds, w.text)
	}
	return kinds
}

func (r *reader) certificateGlobs(given []word) []string {
	if given == nil {
		return nil
	}
	globs := []string{}
	for _, w := range given {
		_, err := path.Match(w.text, "")
		if err != nil || !path.IsAbs(w.text) || strings.Contains(w.text, "**") || strings.ContainsAny(w.text, "{\n") {
			r.Errorf(w.at, "%q is not a glob: start it with /, and use *, ? and [ ] within a name", w.text)
		}
		globs = append(globs, path.Clean(w.text))
	}
	return globs
}

// customFacts reads NAME: COMMAND, or a list of {name, command}.
func (r *reader) customFacts(given yamldoc.Value) map[string]string {
	commands := map[string]string{}
	add := func(custom customFactKeys, at yamldoc.Place) {
		if _, twice := commands[custom.Name]; twice || strings.TrimSpace(custom.Command) == "" {
			r.Errorf(at, "the custom fact %q needs one command", custom.Name)
		}
		r.validName(custom.Name, at)
		commands[custom.Name] = custom.Command
	}
	if !given.IsNull() && given.Node.Kind == yaml.SequenceNode {
		for _, item := range given.Items() {
			var custom customFactKeys
			r.decodeAll(item, &custom)
			add(custom, item.Place())
		}
		return commands
	}
	for _, e := range r.Entries(given) {
		add(customFactKeys{Name: e.Key, Command: r.text(e.Value, scope{secrets: true})}, e.At)
	}
	return commands
}
