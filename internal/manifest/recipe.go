package manifest

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

const recipeType = "recipe"

type compositeKeys struct {
	Resources yamldoc.Value `json:"resources" doc:"What it holds, by name."`
	Around    yamldoc.Value `json:"around" doc:"Commands that run before it changes a machine and after, as to drain a balancer."`
}

type recipeUseKeys struct {
	Recipe string        `json:"recipe" is:"required" doc:"Names recipes/NAME.yaml, beside the manifest."`
	Inputs yamldoc.Value `json:"inputs" doc:"Values for its inputs."`
	Around yamldoc.Value `json:"around" doc:"Commands that run before it changes a machine and after, as to drain a balancer."`
}

type recipeFileKeys struct {
	Recipe    yamldoc.Value `json:"recipe" doc:"Its name, description and inputs."`
	Resources yamldoc.Value `json:"resources" is:"required" doc:"What it holds, by name."`
}

type recipeHeaderKeys struct {
	Name        yamldoc.Value `json:"name" doc:"Free text."`
	Version     yamldoc.Value `json:"version" doc:"Free text."`
	Description yamldoc.Value `json:"description" doc:"Free text."`
	Inputs      yamldoc.Value `json:"inputs" doc:"Its inputs, by name."`
}

type inputKeys struct {
	Type        string        `json:"type" doc:"int and bool are checked; any other word is text."`
	Description yamldoc.Value `json:"description" doc:"Free text."`
	Default     yamldoc.Value `json:"default" doc:"Without one, the input must be given."`
	Min         *int          `json:"min" doc:"The minimum value of an int."`
	Max         *int          `json:"max" doc:"The maximum value of an int."`
	Choices     []string      `json:"choices" doc:"The values that it may have."`
}

type recipe struct {
	inputs    map[string]inputKeys
	resources []yamldoc.Entry
}

// children returns what a composite or a recipe holds, and the scope for it.
func (r *reader) children(typeName string, e yamldoc.Entry, keys []yamldoc.Entry, sc scope) ([]yamldoc.Entry, scope) {
	if typeName != Composite {
		return r.useRecipe(e.At, keys, sc)
	}
	resources, ok := yamldoc.Find(keys, "resources")
	if !ok {
		r.Errorf(e.At, "composite %s has no resources: if there are really none, write resources: {}", e.Key)
	}
	return r.Entries(resources.Value), sc
}

func (r *reader) useRecipe(at yamldoc.Place, keys []yamldoc.Entry, sc scope) ([]yamldoc.Entry, scope) {
	var use recipeUseKeys
	r.decode(keys, &use, sc)
	if !r.requireKeys(at, &use) {
		return nil, sc
	}
	if slices.Contains(sc.recipes, use.Recipe) {
		refuse(at, "recipe %s includes itself: %s → %[1]s", use.Recipe, strings.Join(sc.recipes, " → "))
	}
	found := r.recipe(use.Recipe, at)
	if found == nil {
		return nil, sc
	}
	inner := scope{
		inputs:  r.bindInputs(use, found.inputs, at, sc),
		recipes: append(slices.Clip(sc.recipes), use.Recipe),
	}
	return found.resources, inner
}

// bindInputs gives each of a recipe's inputs the value that this use has for it, or its default.
func (r *reader) bindInputs(
	use recipeUseKeys, declared map[string]inputKeys, at yamldoc.Place, sc scope,
) map[string]binding {
	bindings := map[string]binding{}
	for _, given := range r.Entries(use.Inputs) {
		if _, ok := declared[given.Key]; !ok {
			hint := r.hint(given.Key, keysOf(declared))
			r.Errorf(given.At, "recipe %s has no input %q%s", use.Recipe, given.Key, hint)
		}
		bindings[given.Key] = binding{given.Value, sc}
	}
	for name, input := range declared {
		if given := bindings[name]; !given.IsNull() {
			r.checkInput(name, input, given)
			continue
		}
		if input.Default.IsNull() {
			r.Errorf(at, "recipe %s needs the input %q", use.Recipe, name)
		}
		bindings[name] = binding{Value: input.Default}
	}
	return bindings
}

func (r *reader) checkInput(name string, input inputKeys, given binding) {
	typed := input.Type == "int" || input.Type == "bool" || input.Choices != nil
	if r.Muted || !typed {
		return
	}
	var needsMachine bool
	given.scope.wantsMachine = &needsMachine
	w := word{r.text(given.Value, given.scope), given.Place()}
	if needsMachine {
		return
	}
	if input.Type == "bool" {
		r.boolean(w)
	}
	if input.Type == "int" {
		if n := r.number(w); !input.inRange(n) {
			r.Errorf(w.at, "%d is out of the range of input %q", n, name)
		}
	}
	if input.Choices != nil && !slices.Contains(input.Choices, w.text) {
		r.Errorf(w.at, "input %q can't be %q: it is one of %s", name, w.text, strings.Join(input.Choices, ", "))
	}
}

func (input inputKeys) inRange(n int) bool {
	tooSmall := input.Min != nil && n < *input.Min
	tooLarge := input.Max != nil && n > *input.Max
	return !tooSmall && !tooLarge
}

func (r *reader) recipe(name string, at yamldoc.Place) *recipe {
	if found, ok := r.recipes[name]; ok {
		return found
	}
	before := r.files.bytes
	root, err := r.parseFile(filepath.Join(r.dir, "recipes", name+".yaml"))
	r.recipeBytes += r.files.bytes - before
	if err != nil {
		r.Errorf(at, "can't read recipe %s: %v", name, err)
		return nil
	}
	var file recipeFileKeys
	var header recipeHeaderKeys
	r.decodeAll(root, &file)
	r.decodeAll(file.Recipe, &header)
	found := &recipe{inputs: map[string]inputKeys{}, resources: r.Entries(file.Resources)}
	for _, e := range r.Entries(header.Inputs) {
		var input inputKeys
		r.decodeAll(e.Value, &input)
		found.inputs[e.Key] = input
	}
	r.recipes[name] = found
	return found
}
