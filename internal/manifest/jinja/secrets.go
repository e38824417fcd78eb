package jinja

import (
	"regexp"
	"strings"
	"sync"

	"github.com/state/state/internal/secret"
)

// A secret has no value until a host needs it. Within a template it is a stand-in, which can only be printed and
// joined.
const (
	secretStart = "\uE000"
	secretEnd   = "\uE001"
)

// Secrets is what a template knows by that name.
func Secrets() Value { return secrets{} }

type secrets struct{}

func (secrets) typeName() string { return "secrets" }

func (secrets) attribute(r *run, name string) Value {
	if name == "" || strings.ContainsAny(name, " \t\n{}") {
		r.fail("%q can't be the name of a secret", name)
	}
	return Text(secretStart + name + secretEnd)
}

var secretReference = sync.OnceValue(func() *regexp.Regexp {
	before, after, _ := strings.Cut(secret.Reference("NAME"), "NAME")
	return regexp.MustCompile(regexp.QuoteMeta(before) + `(\S+?)` + regexp.QuoteMeta(after))
})

var secretStandIn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(secretStart + `([^\s{}]+?)` + secretEnd)
})

// TextWithSecrets is a string in which references to secrets count as those.
func TextWithSecrets(text string) Value {
	if secret.In(text) {
		text = secretReference().ReplaceAllString(text, secretStart+"${1}"+secretEnd)
	}
	return Text(text)
}

func holdsSecret(text string) bool { return strings.Contains(text, secretStart) }

func (r *run) withoutSecret(text string) string {
	if holdsSecret(text) {
		r.fail("a secret has no value until it is used, so it can only be printed or joined to other text")
	}
	return text
}

func (r *run) withSecretReferences(text string) string { return r.withoutSecret(withReferences(text)) }

func withReferences(text string) string {
	if !holdsSecret(text) {
		return text
	}
	return secretStandIn().ReplaceAllString(text, secret.Reference("${1}"))
}
