package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/secret"
)

// A scope is what templates can name at some point of the manifest.
type scope struct {
	inputs    map[string]binding
	item      *item
	machine   *Machine
	recipes   []string // those being expanded, outermost first
	secrets   bool     // the key being read may hold one
	isLiteral bool     // nothing in it is a template
	usage     *usage

	// wantsMachine, if set, becomes true at a value that differs by machine, which is then not an error.
	wantsMachine *bool

	trace      *trace // of the variable that is being evaluated, if any
	isOnlooker bool   // the machine was asked for by name, so it is the same whichever unit asks
}

// usage is what a spec's templates turned out to need.
type usage struct {
	machine     bool
	unsupported string
}

func (sc scope) noteMachine() {
	if sc.trace != nil {
		sc.trace.machine = true
	}
	if sc.isOnlooker {
		return
	}
	if sc.usage != nil {
		sc.usage.machine = true
	}
	if sc.wantsMachine != nil {
		*sc.wantsMachine = true
	}
}

// lookingAt is the scope of a machine's own values, as in hostvars. No input or item reaches those.
func (sc scope) lookingAt(m *Machine) scope {
	return scope{machine: m, secrets: true, usage: sc.usage, isOnlooker: true}
}

func (sc scope) withItem(item *item) scope {
	if item != nil {
		sc.item = item
	}
	return sc
}

// nextTemplate splits text around its first {{NAME}}, where spaces may surround the name.
func (sc scope) nextTemplate(text string) (before, name, after string, found bool) {
	for from := 0; ; {
		open := strings.Index(text[from:], "{{")
		if open < 0 || sc.isLiteral {
			return text, "", "", false
		}
		open += from
		rest := strings.TrimLeft(text[open+2:], " \t")
		end := strings.IndexAny(rest, "{} \t\n")
		if end > 0 {
			name := rest[:end]
			after, closed := strings.CutPrefix(strings.TrimLeft(rest[end:], " \t"), "}}")
			if closed && sc.isOurs(name) && !sc.isGitHubs(text[:open], text[open:], name) {
				return text[:open], name, after, true
			}
		}
		from = open + 1
	}
}

func (sc scope) isOurs(name string) bool {
	space, key, _ := strings.Cut(name, ".")
	if space == "item" || space == "inputs" {
		sc.trace.noteName(space)
	}
	isPlain := key != "" && !strings.ContainsAny(key, "|()")
	switch space {
	case "params", "inputs", "machine", "secrets", "data":
		return isPlain
	}
	return name == "item" || space == "item" && isPlain && sc.item.hasFields()
}

// isGitHubs reports whether a name stands as in a workflow's ${{ secrets.X }}, which no secret of ours may replace.
func (sc scope) isGitHubs(before, braces, name string) bool {
	if !strings.HasSuffix(before, "$") || !strings.HasPrefix(braces, "{{ ") {
		return false
	}
	space, _, _ := strings.Cut(name, ".")
	return space == "secrets" || space == "inputs" && len(sc.inputs) == 0
}

// soleVariable reports whether text is one template for a value of YAML and nothing else, and names it.
func (sc scope) soleVariable(text string) (name string, ok bool) {
	before, name, after, found := sc.nextTemplate(text)
	return name, found && before == "" && after == "" && namesValue(name)
}

// An expansion is the work on one value.
type expansion struct {
	*reader
	at            yamldoc.Place
	text          strings.Builder
	substitutions int
	open          []string // the params being put in, outermost first
}

// expand puts in every template of text but for secrets, which are only normalized.
func (r *reader) expand(text string, at yamldoc.Place, sc scope) string {
	if sc.isLiteral || !hasBraces(text) {
		return text
	}
	x := expansion{reader: r, at: at}
	x.write(text, sc)
	if x.substitutions > 0 {
		r.countExpanded(at, x.text.Len()+x.substitutions)
	}
	return x.text.String()
}

func (r *reader) countExpanded(at yamldoc.Place, bytes int) {
	r.expandedBytes += int64(bytes)
	if r.expandedBytes > maxInputBytes {
		refuse(at, "templates expand the manifest past the limit of 256 MiB")
	}
}

func (x *expansion) write(text string, sc scope) {
	for {
		before, name, after, found := sc.nextTemplate(text)
		x.text.WriteString(x.usersText(before, found, sc))
		if x.text.Len() > maxTemplateBytes || x.substitutions > maxSubstitutions {
			refuse(x.at, "templates expand this value past the limit of 16 MiB or 100,000 substitutions")
		}
		if !found {
			return
		}
		x.substitutions++
		x.substitute(name, sc)
		text = after
	}
}

const noPlaceForSecrets = "can't stand here, where it would be stored or reach a command line; " +
	"env, commands, content and URLs may hold secrets"

func (x *expansion) substitute(name string, sc scope) {
	space, key, _ := strings.Cut(name, ".")
	switch {
	case namesValue(name):
		x.writeVariable(name, sc)
	case space == "item":
		x.scopeUses++
		if sc.item == nil {
			x.Errorf(x.at, "{{item}} is undefined outside for_each")
			return
		}
		x.text.WriteString(sc.item.text)
	case space == "machine":
		x.text.WriteString(x.machineField(key, sc))
	case space == "secrets":
		if !sc.secrets {
			x.Errorf(x.at, "{{%s}} %s", name, noPlaceForSecrets)
		}
		x.text.WriteString(secret.Reference(key))
	case space == "data":
		if sc.usage == nil {
			x.Errorf(x.at, "{{%s}} is forjar's, and isn't supported", name)
		} else {
			sc.usage.unsupported = "{{" + name + "}}"
		}
		x.text.WriteString("{{" + name + "}}")
	}
}

// writeVariable puts in a value, with its own templates expanded.
func (x *expansion) writeVariable(name string, sc scope) {
	key, isParam := strings.CutPrefix(name, "params.")
	bound, ok := x.lookUp(name, x.at, sc)
	switch {
	case !ok || bound.IsNull():
	case bound.Node.Kind != yaml.ScalarNode:
		x.Errorf(x.at, "{{%s}} is a list or a mapping, and text is wanted here", name)
	case !isParam:
		x.write(bound.Node.Value, bound.scope)
	case slices.Contains(x.open, key):
		x.Errorf(x.at, "params refer to each other in a circle: %s → %s", strings.Join(x.open, " → "), key)
	case len(x.open) >= maxNesting:
		refuse(x.at, "params are nested past the limit of 64 levels")
	default:
		x.open = append(x.open, key)
		x.write(bound.Node.Value, bound.scope)
		x.open = x.open[:len(x.open)-1]
	}
}

var machineFields = []string{"name", "addr", "hostname", "user", "arch"}

func (m *Machine) field(name string) string {
	values := []string{m.Name, m.Endpoint.Addr, m.Hostname, m.Endpoint.User, m.Arch}
	return values[slices.Index(machineFields, name)]
}

func (x *expansion) machineField(key string, sc scope) string {
	if !x.needMachine("machine."+key, x.at, sc) {
		return ""
	}
	if !slices.Contains(machineFields, key) {
		x.Errorf(x.at, "{{machine.%s}} is undefined: a machine has name, addr, hostname, user, arch and vars.NAME", key)
		return ""
	}
	if err := x.encryptedField(sc.machine, key); err != nil {
		x.Errorf(x.at, "{{machine.%s}} can't be used: %v", key, err)
		return ""
	}
	text := sc.machine.field(key)
	if text == "" {
		x.Errorf(x.at, "{{machine.%s}} is undefined: machine %s has no %s", key, sc.machine.Name, key)
	}
	return text
}
