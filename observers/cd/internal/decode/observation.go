package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Groups are the API groups whose Applications are CD's.
var Groups = []string{"argoproj.io", "apps.hanzo.ai"}

const applicationKind = "Application"

// A Scope is a group in one namespace, or in all when that is empty.
type Scope struct {
	Group     string
	Namespace string
}

// ScopesOf returns a group's scope in each namespace, or its one scope in all if none is given.
func ScopesOf(group string, namespaces []string) []Scope {
	if len(namespaces) == 0 {
		return []Scope{{Group: group}}
	}
	scopes := make([]Scope, len(namespaces))
	for i, namespace := range namespaces {
		scopes[i] = Scope{group, namespace}
	}
	return scopes
}

// AllScopes is ScopesOf for every group.
func AllScopes(namespaces []string) []Scope {
	var scopes []Scope
	for _, group := range Groups {
		scopes = append(scopes, ScopesOf(group, namespaces)...)
	}
	return scopes
}

// An Unreadable is an item that is there, but malformed. A part of its name that can't be read is empty.
type Unreadable struct {
	AppName
	Why string
}

// MayBe reports whether it could be that app, which must then not count as gone.
func (u Unreadable) MayBe(app AppName) bool {
	fits := func(read, part string) bool { return read == "" || read == part }
	return fits(u.Name, app.Name) && fits(u.Namespace, app.Namespace) && fits(u.Group, app.Group)
}

// An Observation is what one listing or watch event showed of a cluster.
type Observation struct {
	Apps      []*App
	Malformed []Unreadable
	Deleted   []AppName // as a watch said
	Complete  []Scope   // in which an app that wasn't seen is gone
	Skipped   int       // objects that aren't CD Applications
	Warnings  []string

	// Earlier has what a watch would have heard since the last one ended, in order and up to this listing.
	Earlier []*App

	FromFile bool
	Absent   bool  // CD isn't installed
	Failure  error // why some or all could not be seen

	items int // how many were added
}

// Add takes one item in: as an app, as a malformed one, or as skipped.
func (s *Observation) Add(item *Item) {
	s.items++
	item.object.assumeArgo()
	group, _, _ := strings.Cut(item.object.APIVersion, "/")
	mayBeApplication := item.object.Kind == applicationKind || item.object.Kind == ""
	mayBeOfCD := slices.Contains(Groups, group) || item.object.APIVersion == ""
	if !mayBeApplication || !mayBeOfCD {
		s.Skipped++
		return
	}
	name := item.NameIn(group)
	app, err := item.app(name)
	if err != nil {
		s.Malformed = append(s.Malformed, Unreadable{name, err.Error()})
		s.warn("%s is malformed, and was passed over: %v", s.nameOfLast(name), err)
		return
	}
	s.Apps = append(s.Apps, app)
}

func (s *Observation) nameOfLast(name AppName) string {
	if name.Name == "" {
		return fmt.Sprint("item ", s.items)
	}
	return name.QualifiedName()
}

// assumeArgo is for what the argocd command prints, which doesn't say what it is.
func (o *object) assumeArgo() {
	if o.isBare() {
		o.APIVersion = Groups[0] + "/v1alpha1"
		o.Kind = applicationKind
	}
}

func (o *object) isBare() bool {
	looksLikeApp := o.Metadata.Name != "" && len(o.Spec.declaredSources()) > 0
	return o.APIVersion == "" && o.Kind == "" && looksLikeApp
}

// Merge takes in the items of another observation.
func (s *Observation) Merge(part *Observation) {
	s.Apps = append(s.Apps, part.Apps...)
	s.Malformed = append(s.Malformed, part.Malformed...)
	s.Skipped += part.Skipped
	s.Warnings = append(s.Warnings, part.Warnings...)
}

// WarnOfEmpty names each namespace that was asked for and has nothing, which is also what a typo gives.
func (s *Observation) WarnOfEmpty(namespaces []string) {
	for _, namespace := range s.emptyAmong(namespaces) {
		s.warn("namespace %q has no Applications: is it spelt right?", namespace)
	}
}

// emptyAmong returns the namespaces that have no app, nor a malformed item that could be one.
func (s *Observation) emptyAmong(namespaces []string) []string {
	return slices.DeleteFunc(slices.Clone(namespaces), func(namespace string) bool {
		isThere := func(app *App) bool { return app.Namespace == namespace }
		mayBeThere := func(item Unreadable) bool { return item.Namespace == namespace || item.Namespace == "" }
		return slices.ContainsFunc(s.Apps, isThere) || slices.ContainsFunc(s.Malformed, mayBeThere)
	})
}

func (s *Observation) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// An Item is one object of any kind, as far as it could be decoded.
type Item struct {
	object    object
	wrongType *json.UnmarshalTypeError // the first field that had the wrong type
}

// lenient admits what encoding/json does. It is also faster.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// NewItem decodes one object from valid JSON.
func NewItem(text []byte) *Item {
	item := &Item{}
	if jsonv2.Unmarshal(text, &item.object, lenient) == nil {
		return item
	}
	// The slower decoder goes on past a field of the wrong type, so that the item can be named.
	item = &Item{}
	err := json.Unmarshal(text, &item.object)
	item.wrongType, _ = errors.AsType[*json.UnmarshalTypeError](err)
	return item
}

// NameIn is the item's name as an app of a group.
func (i *Item) NameIn(group string) AppName {
	return AppName{Group: group, Namespace: i.object.Metadata.Namespace, Name: i.object.Metadata.Name}
}

// ResourceVersion is where a watch has got to with this item.
func (i *Item) ResourceVersion() string { return i.object.Metadata.ResourceVersion }

func (i *Item) app(name AppName) (*App, error) {
	switch {
	case i.object.Kind == "": // it may be an Application, which must not count as gone
		return nil, badField("kind")
	case i.object.APIVersion == "":
		return nil, badField("apiVersion")
	case i.wrongType != nil:
		return nil, badField(i.wrongType.Field)
	}
	return newApp(name, &i.object)
}

// badField leaves the field's value out, since it may be a secret.
func badField(field string) error { return fmt.Errorf("%s is missing or has the wrong type", field) }
