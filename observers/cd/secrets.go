package cd

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var secretKeyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass|secret|token|key|cred|auth|(?:\.|string|binary)data|\.value$`)
})

// secretValues are what an app hands to its tools, in each form that a message may quote.
type secretValues []string

func (o *object) secrets() secretValues {
	var found secretValues
	sources := slices.Clone(o.Spec.declaredSources())
	if op := o.Status.Operation; op != nil {
		for _, input := range []syncInput{op.Result, op.Request.Sync.syncInput} {
			sources = append(append(sources, input.Source), input.Sources...)
			eachLeaf("", decodeHolder(input.Manifests), func(_, manifest string) {
				found.addYAML(manifest, func(key, _ string) bool { return secretKeyPattern().MatchString(key) })
			})
		}
	}
	found.addSettings(o.Spec.Info, o.Metadata.Annotations)
	for _, source := range sources {
		jsonnet := source.Directory.Jsonnet
		found.addSettings(source.Helm.Parameters, source.Kustomize.Annotations, source.Plugin.Env, source.Plugin.Parameters, jsonnet.ExtVars, jsonnet.TLAs)
		for _, holder := range []secretHolder{source.Helm.Values, source.Helm.ValuesObject, source.Kustomize.Patches} {
			eachLeaf("", decodeHolder(holder), func(key, text string) {
				if key == "" || key == ".patch" {
					found.addYAML(text, mayBeSecret)
				} else if mayBeSecret(key, text) {
					found.add(text)
				}
			})
		}
		if _, rest, ok := strings.Cut(source.RepoURL, "://"); ok && strings.Contains(rest, "@") {
			user := rest[:strings.LastIndexByte(rest, '@')]
			found.add(user[strings.IndexByte(user, ':')+1:])
		}
	}
	return found
}

// mayBeSecret passes over a plain word, such as a kind, unless its key suggests one: a message would be unreadable without those.
func mayBeSecret(key, text string) bool {
	return secretKeyPattern().MatchString(key) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// add takes a value, each of its lines, and those escaped. One under 8 characters, such as "true", is an ordinary word.
func (s *secretValues) add(value string) {
	for _, text := range append(strings.Split(value, "\n"), value) {
		if text = strings.TrimSpace(text); len(text) >= 8 {
			quoted := strconv.Quote(text)
			*s = append(*s, text, quoted[1:len(quoted)-1])
		}
	}
}

// addSettings takes every value, and no name, of mappings and of lists such as [{name, value}].
func (s *secretValues) addSettings(holders ...secretHolder) {
	for _, holder := range holders {
		eachLeaf("", decodeHolder(holder), func(key, text string) {
			if key != ".name" {
				s.add(text)
			}
		})
	}
}

func (s *secretValues) addYAML(documents string, wanted func(key, text string) bool) {
	for document := range strings.SplitSeq(documents, "\n---") {
		var tree any
		if kubeyaml.Unmarshal([]byte(document), &tree) != nil { // broken YAML is just what an error would quote
			for _, word := range strings.FieldsFunc(document, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'{}[],", r) }) {
				s.add(word)
			}
		}
		eachLeaf("", tree, func(key, text string) {
			if wanted(key, text) {
				s.add(text)
			}
		})
	}
}

func decodeHolder(holder secretHolder) (tree any) {
	_ = json.Unmarshal(holder, &tree) // one that is absent holds nothing
	return tree
}

func eachLeaf(key string, tree any, visit func(key, text string)) {
	switch node := tree.(type) {
	case map[string]any:
		for name, child := range node {
			eachLeaf(key+"."+name, child, visit)
		}
	case []any:
		for _, child := range node {
			eachLeaf(key, child, visit)
		}
	case string:
		visit(key, node)
	case float64:
		visit(key, strconv.FormatFloat(node, 'f', -1, 64))
	case int64:
		visit(key, strconv.FormatInt(node, 10))
	}
}
