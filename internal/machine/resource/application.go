package resource

import "strings"

// An Application is a CD Application. It is observed in its cluster and waited for, never changed.
type Application struct {
	Name      string `json:"name,omitempty" doc:"The Application's name; by default the resource's."`
	Namespace string `json:"namespace,omitempty" doc:"Its namespace, where the name alone is ambiguous."`
	Cluster   string `json:"cluster,omitempty" doc:"Its cluster, where the manifest has several."`
	Revision  string `json:"revision,omitempty" doc:"The commit, or its first digits, that must have been live and Healthy."`
}

func (a *Application) traits() traits { return traits{name: &a.Name} }

// Normalize implements Fields.
func (a *Application) Normalize() []Problem {
	if strings.ContainsAny(a.Revision, " \t\n") {
		return problem("revision", "%q is not a revision", a.Revision)
	}
	return nil
}
