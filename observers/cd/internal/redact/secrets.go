package redact

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// minSecretLength keeps ordinary words, such as "true", in messages.
const minSecretLength = 8

var secretKeyPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)pass|secret|token|key|cred|auth|(?:\.|string|binary)data|\.value$`)
})

// Secrets are the values that an app hands to its tools, in each form that a message may quote.
type Secrets []string

// AddSettings takes every value, and no name, of mappings and of lists such as [{name, value}].
func (s *Secrets) AddSettings(holders ...json.RawMessage) {
	for _, holder := range holders {
		eachLeafOf(holder, func(key, text string) {
			if key != ".name" {
				s.add(text)
			}
		})
	}
}

// AddValues takes what may be secret of Helm's values and Kustomize's patches, be they a tree or YAML in a string.
func (s *Secrets) AddValues(holders ...json.RawMessage) {
	for _, holder := range holders {
		eachLeafOf(holder, func(key, text string) {
			isYAML := key == "" || key == ".patch"
			if isYAML {
				s.addYAML(text, mayBeSecret)
			} else if mayBeSecret(key, text) {
				s.add(text)
			}
		})
	}
}

// AddManifests takes from a list of manifests only the values whose keys suggest a secret.
func (s *Secrets) AddManifests(holder json.RawMessage) {
	eachLeafOf(holder, func(_, manifest string) {
		s.addYAML(manifest, hasSecretKey)
	})
}

// AddURL takes a URL's password, or its user if it has no password, since that is then a token.
func (s *Secrets) AddURL(url string) {
	_, rest, _ := strings.Cut(url, "://")
	user, _, found := cutAtLastAt(rest)
	if !found {
		return
	}
	if _, password, found := strings.Cut(user, ":"); found {
		s.add(password)
	} else {
		s.add(user)
	}
}

func hasSecretKey(key, _ string) bool { return secretKeyPattern().MatchString(key) }

// mayBeSecret passes over a plain word, such as a kind, unless its key suggests a secret: a message would be
// unreadable without those.
func mayBeSecret(key, text string) bool {
	return hasSecretKey(key, text) || strings.ContainsFunc(text, isNoLetter)
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

// add takes a value, each of its lines, and those escaped.
func (s *Secrets) add(value string) {
	lines := strings.Split(value, "\n")
	for _, text := range append(lines, value) {
		text = strings.TrimSpace(text)
		if len(text) < minSecretLength {
			continue
		}
		quoted := strconv.Quote(text)
		escaped := quoted[1 : len(quoted)-1]
		*s = append(*s, text, escaped)
	}
}

func (s *Secrets) addYAML(documents string, wanted func(key, text string) bool) {
	for document := range strings.SplitSeq(documents, "\n---") {
		var tree any
		if err := kubeyaml.Unmarshal([]byte(document), &tree); err != nil {
			s.addWords(document) // broken YAML is just what an error would quote
		}
		eachLeaf("", tree, func(key, text string) {
			if wanted(key, text) {
				s.add(text)
			}
		})
	}
}

func (s *Secrets) addWords(document string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'{}[],", r) }
	for _, word := range strings.FieldsFunc(document, isSeparator) {
		s.add(word)
	}
}

func eachLeafOf(holder json.RawMessage, visit func(key, text string)) {
	var tree any
	_ = json.Unmarshal(holder, &tree) // one that is absent holds nothing
	eachLeaf("", tree, visit)
}

// eachLeaf visits each string and number, with the keys that lead to it, such as ".db.password".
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
