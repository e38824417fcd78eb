package manifest

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/yamldoc"
)

const applicationType = "application"

type commonKeys struct {
	Type          yamldoc.Value  `json:"type" doc:"What kind of resource it is."`
	Machine       []word         `json:"machine" doc:"A name, a glob, role:NAME or all, or a list of those, in which & and ! narrow; by default its composite's, else localhost."`
	When          yamldoc.Value  `json:"when" doc:"A Jinja expression. Where it is false there is no unit."`
	Assert        *bool          `json:"assert" doc:"Only check it: it is never applied or destroyed."`
	Manual        *bool          `json:"manual" doc:"It is in a plan only when it, a manual composite above it, or a tag of its is named."`
	DependsOn     []word         `json:"depends_on" doc:"Resources that come first."`
	Triggers      []word         `json:"triggers" doc:"Dependencies after whose change or run this one runs again."`
	RestartOn     []word         `json:"restart_on" doc:"Another name for triggers."`
	Tags          []string       `json:"tags" doc:"Names for --tag."`
	ResourceGroup string         `json:"resource_group" doc:"One more tag."`
	Description   yamldoc.Value  `json:"description" doc:"Free text."`
	Timeout       time.Duration  `json:"timeout" doc:"Seconds, or a duration such as 90s."`
	Settle        *time.Duration `json:"settle" doc:"How long its check may take to pass after a change; 10s for an assertion."`
	KeepDiffs     *bool          `json:"keep_diffs" doc:"Store a diff when a file drifts. The host's file may hold anything."`
	Sudo          *bool          `json:"sudo" doc:"Overrides the machine's."`
	ForEach       yamldoc.Value  `json:"for_each" doc:"A list or a mapping. Makes NAME-ITEM for each item, with {{item}}."`
	Lifecycle     yamldoc.Value  `json:"lifecycle" doc:"prevent_destroy and ignore_drift."`
}

type lifecycleKeys struct {
	PreventDestroy *bool  `json:"prevent_destroy" doc:"Refuse any plan that would destroy it."`
	IgnoreDrift    []word `json:"ignore_drift" doc:"Keys that its check doesn't compare."`
}

// A declaration is one resource after for_each, and before it is spread over its machines.
type declaration struct {
	at                 yamldoc.Place
	path, name, family string
	typeName           string
	parent             *declaration
	machines           []*Machine
	candidates         []*Machine // its machines before when or for_each took some away; nil if neither could
	conditions         []binding
	asserts            bool
	isPlaced           bool // it or a composite above it names its machines
	options            Options
	sudo               *bool
	unsupported        string
	expectExit         int
	references         []reference
	keys               []yamldoc.Entry // its type's own
	scope              scope

	first, end   int // itself and all beneath it, in reader.declarations
	firstUnit    int // its instances, one for each machine, in Manifest.Instances
	unitsBeneath int
}

type reference struct {
	word
	triggers bool
}

func (r *reader) typeOf(e yamldoc.Entry, keys []yamldoc.Entry, sc scope) string {
	given, ok := yamldoc.Find(keys, "type")
	if !ok {
		r.Errorf(e.At, "%s has no type", e.Key)
		return ""
	}
	typeName := r.text(given.Value, sc)
	if !isKnownType(typeName) {
		types := func() []string { return append(resource.Types(), Composite, recipeType) }
		r.Errorf(given.Place(), "unknown type %q%s", typeName, r.hint(typeName, types))
		return ""
	}
	return typeName
}

func isKnownType(name string) bool {
	isResource := resource.New(name) != nil && name != resource.AroundType
	return name == Composite || name == recipeType || isResource || slices.Contains(forjarTypes, name)
}

// declareResources makes the units of each top-level resource in turn.
func (r *reader) declareResources(resources []yamldoc.Entry) {
	outermost := &declaration{machines: []*Machine{r.machines[localhost]}}
	for i := range resources {
		first := len(r.declarations)
		r.declareAll(resources[i:i+1], outermost, scope{})
		r.makeUnits(r.declarations[first:])
		resources[i] = yamldoc.Entry{} // so that its YAML can be collected
	}
}

func (r *reader) declareAll(entries []yamldoc.Entry, parent *declaration, sc scope) {
	for _, e := range entries {
		if r.validName(e.Key, e.At) {
			r.declareItems(e, parent, sc)
		}
	}
}

// declareItems declares a resource once, or once for each item of its for_each.
func (r *reader) declareItems(e yamldoc.Entry, parent *declaration, sc scope) {
	keys := r.Entries(e.Value)
	items, repeats := r.forEach(keys, sc, parent.machines)
	family := joinPath(parent.path, e.Key)
	if repeats && r.byPath[family] == nil {
		r.byPath[family] = []*declaration{} // a reference to no items is still a reference
	}
	for _, item := range items {
		d := &declaration{at: e.At, name: e.Key, parent: parent, scope: sc.withItem(item)}
		if repeats {
			d.name = e.Key + "-" + item.name
			d.family = family
		}
		if r.validName(d.name, e.At) && r.register(d) {
			r.declare(d, e, keys, item)
		}
	}
}

func spoilsName(c rune) bool {
	return c == '/' || c == '@' || unicode.IsSpace(c) || unicode.IsControl(c)
}

// asName puts _ for all that a name can't hold.
func asName(text string) string {
	return strings.Map(func(c rune) rune {
		if spoilsName(c) {
			return '_'
		}
		return c
	}, text)
}

func (r *reader) validName(name string, at yamldoc.Place) bool {
	if name == "" || strings.ContainsFunc(name, spoilsName) {
		r.Errorf(at, "%q can't be a name: names hold no /, @ or white space", name)
		return false
	}
	return true
}

func joinPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}

func (r *reader) register(d *declaration) bool {
	d.path = joinPath(d.parent.path, d.name)
	if others, taken := r.byPath[d.path]; taken {
		where := "an empty for_each"
		if len(others) > 0 {
			where = others[0].at.String()
		}
		r.Errorf(d.at, "%s is declared twice; the other is at %s", d.path, where)
		return false
	}
	r.byPath[d.path] = []*declaration{d}
	if d.family != "" {
		if members := r.byPath[d.family]; len(members) > 0 && members[0].family != d.family {
			r.Errorf(d.at, "%s is declared twice; the other is at %v", d.family, members[0].at)
		}
		r.byPath[d.family] = append(r.byPath[d.family], d)
	}
	d.first = len(r.declarations)
	d.end = d.first + 1
	r.declarations = append(r.declarations, d)
	return true
}

func (r *reader) declare(d *declaration, e yamldoc.Entry, keys []yamldoc.Entry, item *item) {
	var common commonKeys
	d.typeName = r.typeOf(e, keys, d.scope)
	d.keys = r.decode(keys, &common, d.scope)
	d.inherit(&common)
	r.references += len(d.references)
	refuseExcessEdges(r.references, e.At)
	if common.Machine != nil {
		d.machines = r.selectMachines(common.Machine, e.At)
		d.candidates = nil
		d.isPlaced = true
	}
	if item != nil && item.machines != nil {
		d.keepOnly(item.machines)
	}
	r.readConditions(d, keys)
	r.takeForjarKeys(d)
	r.readLifecycle(d, common.Lifecycle)
	switch d.typeName {
	case applicationType:
		if common.Machine != nil {
			r.Errorf(e.At, "%s is an application, which has a cluster and no machine", d.path)
		}
		d.machines = []*Machine{nil}
		d.candidates = nil
	case Composite, recipeType:
		var own any = &compositeKeys{}
		if d.typeName == recipeType {
			own = &recipeUseKeys{}
		}
		unknown := r.decode(d.keys, own, d.scope)
		r.rejectKeys(withoutForjarDefaults(unknown, forjarResourceKeys), own, &common)
		children, inner := r.children(d.typeName, e, keys, d.scope)
		d.typeName = Composite
		d.keys = nil
		r.declareAll(children, d, inner)
		d.end = len(r.declarations)
		r.declareAround(d, keys)
		d.end = len(r.declarations)
		return
	}
	r.narrow(d)
}

// inherit takes a composite's keys wherever the resource doesn't have its own; tags add up.
func (d *declaration) inherit(common *commonKeys) {
	d.machines = d.parent.machines
	d.candidates = d.parent.candidates
	d.asserts = *cmp.Or(common.Assert, &d.parent.asserts)
	d.isPlaced = d.parent.isPlaced
	d.options = d.parent.options
	d.unsupported = d.parent.unsupported
	d.sudo = cmp.Or(common.Sudo, d.parent.sudo)
	d.options.Timeout = cmp.Or(common.Timeout, d.options.Timeout)
	d.options.Settle = cmp.Or(common.Settle, d.options.Settle)
	d.options.KeepDiffs = *cmp.Or(common.KeepDiffs, &d.options.KeepDiffs)
	d.options.Manual = *cmp.Or(common.Manual, &d.options.Manual)
	d.options.Description = freeText(common.Description)
	if common.ResourceGroup != "" {
		common.Tags = append(common.Tags, common.ResourceGroup)
	}
	if len(common.Tags) > 0 {
		tags := slices.Concat(common.Tags, d.options.Tags)
		slices.Sort(tags)
		d.options.Tags = slices.Compact(tags)
	}
	d.references = slices.Grow(d.references, len(common.DependsOn)+len(common.Triggers)+len(common.RestartOn))
	for _, w := range common.DependsOn {
		d.references = append(d.references, reference{word: w})
	}
	for _, w := range append(common.Triggers, common.RestartOn...) {
		d.references = append(d.references, reference{word: w, triggers: true})
	}
}

func freeText(v yamldoc.Value) string {
	if v.IsNull() {
		return ""
	}
	return v.Node.Value
}

func (r *reader) readLifecycle(d *declaration, v yamldoc.Value) {
	if v.IsNull() {
		return
	}
	var keys lifecycleKeys
	others := r.decode(r.Entries(v), &keys, d.scope)
	unknown := d.takeForjarLifecycle(others)
	r.rejectKeys(unknown, &keys)
	if keys.PreventDestroy != nil {
		d.options.PreventDestroy = *keys.PreventDestroy
	}
	fields := resource.New(d.typeName)
	for _, w := range keys.IgnoreDrift {
		if fields != nil && w.text != "*" && !slices.Contains(keyNames(fields), w.text) {
			hint := r.hint(w.text, func() []string { return keyNames(fields) })
			r.Errorf(w.at, "a %s has no key %q to ignore%s", d.typeName, w.text, hint)
		}
		// The list may be the composite's, which its other resources share.
		d.options.IgnoreDrift = append(slices.Clip(d.options.IgnoreDrift), w.text)
	}
}
