package decode

import (
	"slices"

	"github.com/state/state/observers/cd/internal/redact"
)

// secrets gathers what the object's messages must not quote, from every secretHolder in it.
func (o *object) secrets() redact.Secrets {
	var found redact.Secrets
	sources := slices.Clone(o.Spec.declaredSources())
	if op := o.Status.Operation; op != nil {
		for _, input := range []syncInput{op.Result.syncInput, op.Request.Sync.syncInput} {
			sources = append(sources, input.all()...)
			found.AddManifests(input.Manifests)
		}
	}
	sources = append(sources, o.Status.Sync.ComparedTo.all()...)
	for _, past := range o.Status.History { // after a rotation, messages still quote the old value
		sources = append(sources, past.all()...)
	}
	found.AddSettings(o.Spec.Info, o.Metadata.Annotations)
	for _, source := range sources {
		tools := source.tools()
		found.AddSettings(
			tools.Helm.Parameters,
			tools.Kustomize.Annotations,
			tools.Plugin.Env,
			tools.Plugin.Parameters,
			tools.Directory.Jsonnet.ExtVars,
			tools.Directory.Jsonnet.TLAs,
		)
		found.AddValues(tools.Helm.Values, tools.Helm.ValuesObject, tools.Kustomize.Patches)
		found.AddURL(source.RepoURL)
	}
	return found
}
