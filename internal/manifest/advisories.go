package manifest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
)

// Advisories say where to read them, and how often. They are stored as JSON.
type Advisories struct {
	From  string        `json:"from" doc:"A zip or a folder of OSV records, or a URL; by default OSV's own exports."`
	Every time.Duration `json:"every" doc:"How often observe and serve read them; by default 6h."`
}

// IsURL tells a location on the web from a path.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// readAdvisories comes after readFacts, since it asks for the kinds that matching needs.
func (r *reader) readAdvisories(given []yamldoc.Entry) {
	if len(given) == 0 {
		return
	}
	e := given[0]
	var keys Advisories
	if !r.decodeOrSwitch(e, &keys) {
		return
	}
	keys.Every = cmp.Or(keys.Every, 6*time.Hour)
	if IsURL(keys.From) {
		if address, err := url.Parse(keys.From); err != nil || address.User != nil || address.RawQuery != "" {
			r.Errorf(e.At, "from must be a URL without credentials or a query, since the store keeps it")
		}
	} else if keys.From != "" {
		keys.From = resolvePath(r.dir, keys.From)
	}
	r.Advisories = &keys

	if r.Facts == nil {
		r.Facts = &Facts{Every: DefaultFactsEvery}
		for _, machine := range r.selectMachines([]word{{"all", e.At}}, e.At) {
			r.Facts.Machines = append(r.Facts.Machines, machine.Name)
		}
	}
	for _, kind := range []string{"facts", "packages"} {
		if !slices.Contains(r.Facts.Kinds, kind) {
			r.Facts.Kinds = append(r.Facts.Kinds, kind)
		}
	}
}

// decodeOrSwitch reads a key that takes a mapping, true or false, and reports whether it is on. One with nothing under
// it says {}.
func (r *reader) decodeOrSwitch(e yamldoc.Entry, keys any) bool {
	if e.IsNull() || e.Node.Kind != yaml.ScalarNode {
		r.decodeAll(e.Value, keys)
		return true
	}
	return r.boolean(word{r.text(e.Value, scope{}), e.Place()})
}
