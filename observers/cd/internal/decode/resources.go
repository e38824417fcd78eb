package decode

import (
	"cmp"
	"slices"
	"sync"

	"github.com/state/state/observers/cd/internal/redact"
)

// An unwellResource is a row of the view application_resources.
type unwellResource struct {
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace,omitempty"`
	Name            string `json:"name"`
	Sync            string `json:"sync,omitempty"`
	Health          string `json:"health,omitempty"`
	RequiresPruning bool   `json:"requires_pruning,omitempty"`
}

// unwellResources is empty if there are none. Those that only await a prune come last.
func (o *object) unwellResources() string {
	var unwell []unwellResource
	var secrets func() redact.Secrets
	for _, r := range o.Status.Resources {
		if !r.differs() && (r.Health.Status == "" || r.Health.Status == Healthy) {
			continue
		}
		if secrets == nil {
			secrets = sync.OnceValue(o.secrets)
		}
		unwell = append(unwell, unwellResource{
			Kind:            r.Kind,
			Namespace:       r.Namespace,
			Name:            redact.Message(r.Name, secrets), // a chart may have made it from a value
			Sync:            r.Status,
			Health:          r.Health.Status,
			RequiresPruning: r.RequiresPruning && !r.Hook,
		})
	}
	if unwell == nil {
		return ""
	}
	rank := func(r unwellResource) int {
		if r.RequiresPruning {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(unwell, func(a, b unwellResource) int { return cmp.Compare(rank(a), rank(b)) })
	return jsonText(unwell)
}
