// Package selector reads label selectors as kubectl does, as in "team=shop,env in (eu,us),!canary".
package selector

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A Selector admits the labels that meet all its terms. An empty one admits any.
type Selector []Term

// A Term is that a key is there, with one of some values if it has any. Or it is the opposite of that.
type Term struct {
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
	Not    bool     `json:"not"`
}

// Parse reads one.
func Parse(text string) (Selector, error) {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector such as team=shop,env!=dev: %w", text, err)
	}
	negations := []selection.Operator{selection.NotEquals, selection.NotIn, selection.DoesNotExist}
	parsed := Selector{}
	for _, r := range requirements {
		if r.Operator() == selection.GreaterThan || r.Operator() == selection.LessThan {
			return nil, fmt.Errorf("%q compares a label as a number, which isn't supported", text)
		}
		parsed = append(parsed, Term{r.Key(), r.ValuesUnsorted(), slices.Contains(negations, r.Operator())})
	}
	return parsed, nil
}

// Admits reports whether the labels meet it.
func (s Selector) Admits(labels map[string]string) bool {
	return !slices.ContainsFunc(s, func(term Term) bool {
		value, isThere := labels[term.Key]
		return term.Not == (isThere && (len(term.Values) == 0 || slices.Contains(term.Values, value)))
	})
}

// JSON encodes it for SQL.
func (s Selector) JSON() string {
	text, _ := json.Marshal(s)
	return string(text)
}
