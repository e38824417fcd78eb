package manifest

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/secret"
)

// A schema is as much of JSON Schema (draft 7) as the manifest needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      *schema            `json:"additionalProperties,omitempty"`
	Not         *schema            `json:"not,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	If          *schema            `json:"if,omitempty"`
	Then        *schema            `json:"then,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

var scalarTypes = []string{"string", "number", "boolean", "null"}

// JSONSchema describes the manifest to editors, from the same struct tags that read it.
func JSONSchema() ([]byte, error) {
	text, err := json.MarshalIndent(manifestSchema(), "", "  ")
	return append(text, '\n'), err
}

func manifestSchema() *schema {
	container := objectSchema(&containerKeys{}, nil)
	container.Others = nil
	top := objectSchema(&topKeys{}, map[string]*schema{
		"params":     namedEach(nil),
		"roles":      namedEach(objectSchema(&roleKeys{}, nil)),
		"machines":   namedEach(objectSchema(&machineKeys{}, map[string]*schema{"container": container})),
		"secrets":    namedEach(objectSchema(&secret.Source{}, nil)),
		"clusters":   namedEach(objectSchema(&Cluster{}, nil)),
		"facts":      {AnyOf: []*schema{objectSchema(&factsKeys{}, nil), {Type: []string{"boolean"}}}},
		"advisories": {AnyOf: []*schema{objectSchema(&Advisories{}, nil), {Type: []string{"boolean"}}}},
		"journal":    {Type: []string{"boolean", "string"}},
		"store":      {Type: []string{"string"}},
		"heartbeat":  {Type: []string{"string"}},
		"notify":     {Type: []string{"array", "object", "null"}, Items: objectSchema(&receiverKeys{}, nil)},
		"resources":  resourcesByName(),
		"checks":     namedEach(objectSchema(&checkKeys{}, nil)),
		"moved":      {Type: []string{"array", "null"}, Items: objectSchema(&Move{}, nil)},
	})
	top.Dialect = "http://json-schema.org/draft-07/schema#"
	top.Description = "The manifest of state."
	for _, key := range append([]string{"$schema"}, ignoredTopKeys...) {
		top.Properties[key] = &schema{Description: "Ignored."}
	}
	top.Definitions = map[string]*schema{"resource": resourceSchema()}
	return top
}

// resourceSchema has the keys of every resource, and a condition for each type that adds its own.
func resourceSchema() *schema {
	common := objectSchema(&commonKeys{}, map[string]*schema{"lifecycle": objectSchema(&lifecycleKeys{}, nil)})
	common.Required = []string{"type"}
	common.Others = nil
	common.Properties["type"].Enum = slices.Concat(resource.Types(), []string{Composite, recipeType}, forjarTypes)
	addType := func(name string, own *schema) {
		for key := range common.Properties {
			own.Properties[key] = &schema{}
		}
		isType := &schema{Properties: map[string]*schema{"type": {Enum: []string{name}}}}
		common.AllOf = append(common.AllOf, &schema{If: isType, Then: own})
	}
	for _, name := range resource.Types() {
		addType(name, objectSchema(resource.New(name), nil))
	}
	nested := map[string]*schema{"resources": resourcesByName(), "around": objectSchema(&resource.Around{}, nil)}
	addType(Composite, objectSchema(&compositeKeys{}, nested))
	addType(recipeType, objectSchema(&recipeUseKeys{}, nested))
	return common
}

func resourcesByName() *schema {
	return namedEach(&schema{Ref: "#/definitions/resource"})
}

// namedEach describes a mapping whose keys are the user's own.
func namedEach(each *schema) *schema {
	return &schema{Type: []string{"object", "null"}, Others: each}
}

// objectSchema describes a struct. nested gives the shape of those keys that are read later.
func objectSchema(keys any, nested map[string]*schema) *schema {
	object := &schema{
		Type:       []string{"object", "null"},
		Properties: map[string]*schema{},
		Others:     &schema{Not: &schema{}}, // which nothing matches
	}
	for _, field := range resource.FieldsOf(keys) {
		if field.Doc == "" {
			continue
		}
		property := fieldSchema(field)
		if shape := nested[field.Key]; shape != nil {
			property = *shape
		}
		property.Description = field.Doc
		object.Properties[field.Key] = &property
		if field.Required {
			object.Required = append(object.Required, field.Key)
		}
	}
	return object
}

func fieldSchema(field resource.Field) schema {
	template := &schema{Type: []string{"string"}, Pattern: `\{\{`}
	fieldType := field.Type
	if fieldType.Kind() == reflect.Pointer {
		fieldType = fieldType.Elem()
	}
	switch {
	case fieldType == reflect.TypeFor[yamldoc.Value]():
		return schema{}
	case field.Enum != nil:
		return schema{AnyOf: []*schema{{Enum: field.Enum}, template}}
	case fieldType == reflect.TypeFor[time.Duration](), fieldType.Kind() == reflect.Int:
		return schema{Type: []string{"number", "string"}}
	case fieldType.Kind() == reflect.Bool:
		return schema{Type: []string{"boolean", "string"}}
	case fieldType.Kind() == reflect.Map:
		return *namedEach(&schema{Type: scalarTypes})
	case fieldType.Kind() == reflect.Slice:
		return schema{Type: append([]string{"array"}, scalarTypes...), Items: &schema{Type: scalarTypes}}
	}
	return schema{Type: scalarTypes}
}
