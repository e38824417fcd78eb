package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/yamldoc"
)

// A word is a list's item with its place, for errors that show only later.
type word struct {
	text string
	at   yamldoc.Place
}

// text reads any scalar as it was typed, so that 0644 and 1.10 keep their digits.
func (r *reader) text(v yamldoc.Value, sc scope) string {
	switch {
	case v.IsNull():
		return ""
	case v.IsMapping() && len(v.Node.Content) > 0 && v.Node.Content[0].Kind == yaml.MappingNode:
		r.Errorf(v.Place(), "quote a value that starts with {{, or YAML reads it as a mapping")
		return ""
	case v.Node.Kind != yaml.ScalarNode:
		r.Errorf(v.Place(), "want text here, not a list or a mapping")
		return ""
	}
	text := r.expand(v.Node.Value, v.Place(), sc)
	if strings.ContainsRune(text, 0) {
		r.Errorf(v.Place(), "text can't hold a NUL; use source for a binary file")
	}
	return text
}

// texts reads a mapping of names to text. An empty one is nil, as one that isn't given is.
func (r *reader) texts(v yamldoc.Value, sc scope) map[string]string {
	var texts map[string]string
	for _, e := range r.Entries(v) {
		if texts == nil {
			texts = map[string]string{}
		}
		texts[e.Key] = r.text(e.Value, sc)
	}
	return texts
}

// words reads a list. An item that is just a template for a list stands for that list.
func (r *reader) words(v yamldoc.Value, sc scope) []word {
	var words []word
	for _, member := range r.members(nil, binding{v, sc}, 0) {
		words = append(words, word{r.text(member.Value, member.scope), member.Place()})
	}
	return words
}

func (r *reader) members(members []binding, list binding, depth int) []binding {
	for _, item := range list.Items() {
		name, isVariable := list.scope.soleVariable(item.Node.Value)
		if !isVariable {
			members = append(members, binding{item, list.scope})
			continue
		}
		bound, ok := r.lookUp(name, item.Place(), list.scope)
		if !ok {
			continue
		}
		r.expandedBytes += 64
		if depth > maxNesting || len(members) > maxUnits || r.expandedBytes > maxInputBytes {
			refuse(item.Place(), "{{%s}} expands past the limit of 64 levels or 1,000,000 items", name)
		}
		members = r.members(members, bound, depth+1)
	}
	return members
}

func (r *reader) number(w word) int {
	number, err := strconv.Atoi(strings.TrimSpace(w.text))
	if err != nil || number < 0 {
		r.Errorf(w.at, "want a whole number here, not %q", w.text)
	}
	return number
}

func (r *reader) boolean(w word) bool {
	switch strings.ToLower(strings.TrimSpace(w.text)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
	default:
		r.Errorf(w.at, "want true or false here, not %q", w.text)
	}
	return false
}

func (r *reader) duration(w word, minimum time.Duration) time.Duration {
	text := strings.ReplaceAll(w.text, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < minimum {
		r.Errorf(w.at, "want seconds or a duration such as 90s here, not %q", w.text)
	}
	return duration
}

// Without one of these keys a resource runs elsewhere, checks less, or is gone.
var neverBlank = []string{
	"machine", "for_each", "content", "source", "completion_check", "template", "assert", "match", "keys",
}

// decode fills a struct from a mapping's entries, as its tags say, and returns the entries that it has no key for.
func (r *reader) decode(entries []yamldoc.Entry, target any, sc scope) (rest []yamldoc.Entry) {
	fields := resource.FieldsOf(target)
	values := reflect.ValueOf(target).Elem()
	for _, e := range entries {
		i := slices.IndexFunc(fields, func(f resource.Field) bool { return f.Key == e.Key && f.Doc != "" })
		switch {
		case i < 0:
			rest = append(rest, e)
		case e.IsBlank() && slices.Contains(neverBlank, e.Key):
			r.Errorf(e.At, "%s has no value: give it one, or take the key out", e.Key)
		case !e.IsNull():
			sc.secrets = fields[i].Secret
			r.set(values.Field(fields[i].Index), fields[i], e, sc)
		}
	}
	return rest
}

func (r *reader) set(target reflect.Value, field resource.Field, e yamldoc.Entry, sc scope) {
	scalar := func() word { return word{r.text(e.Value, sc), e.Place()} }
	switch pointer := target.Addr().Interface().(type) {
	case *yamldoc.Value:
		*pointer = e.Value
	case *string:
		*pointer = scalar().text
		if field.Enum != nil && !slices.Contains(field.Enum, *pointer) {
			r.Errorf(e.Place(), "%s can't be %q: it is one of %s", e.Key, *pointer, strings.Join(field.Enum, ", "))
		}
	case *int:
		*pointer = r.number(scalar())
	case *bool:
		*pointer = r.boolean(scalar())
	case *time.Duration:
		*pointer = r.duration(scalar(), time.Millisecond)
	case **time.Duration: // here 0 means something, and isn't the same as not given
		*pointer = new(r.duration(scalar(), 0))
	case *[]word:
		*pointer = append([]word{}, r.words(e.Value, sc)...)
	case **[]string: // here an empty list means something
		*pointer = &[]string{}
		r.set(target.Elem(), field, e, sc)
	case *[]string:
		for _, w := range r.words(e.Value, sc) {
			*pointer = append(*pointer, w.text)
		}
	case *map[string]string:
		*pointer = r.texts(e.Value, sc)
	case *[]int:
		*pointer = []int{} // given and empty is not the same as not given
		for _, w := range r.words(e.Value, sc) {
			*pointer = append(*pointer, r.number(w))
		}
	default: // a pointer, which distinguishes "not given" from the zero value
		target.Set(reflect.New(target.Type().Elem()))
		r.set(target.Elem(), field, e, sc)
	}
}

// decodeAll is decode for a mapping that has no other keys.
func (r *reader) decodeAll(v yamldoc.Value, target any) {
	unknown := r.decode(r.Entries(v), target, scope{})
	r.rejectKeys(unknown, target)
	r.requireKeys(v.Place(), target)
}

func (r *reader) rejectKeys(unknown []yamldoc.Entry, structs ...any) {
	for _, e := range unknown {
		var valid []string
		for _, target := range structs {
			valid = append(valid, keyNames(target)...)
		}
		hint := r.hint(e.Key, func() []string { return valid })
		if hint == "" {
			hint = "; the keys here are " + strings.Join(valid, ", ")
		}
		r.Errorf(e.At, "unknown key %q%s", e.Key, hint)
	}
}

func keyNames(target any) []string {
	var names []string
	for _, field := range resource.FieldsOf(target) {
		if field.Doc != "" {
			names = append(names, field.Key)
		}
	}
	return names
}

func (r *reader) requireKeys(at yamldoc.Place, target any) bool {
	complete := true
	for _, field := range resource.FieldsOf(target) {
		if field.Required && reflect.ValueOf(target).Elem().Field(field.Index).IsZero() {
			r.Errorf(at, "%s is missing", field.Key)
			complete = false
		}
	}
	return complete
}
