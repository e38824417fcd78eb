package manifest

import (
	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/secret"
)

func (r *reader) readSecrets(entries []yamldoc.Entry) {
	r.Secrets = map[string]secret.Source{}
	for _, e := range entries {
		if isUnset(e.Value) { // forjar writes its own keys here, unset
			continue
		}
		if !e.IsMapping() { // it may well be the value, which the error must not repeat
			r.Errorf(e.At, "secret %s needs a source, as in {command: …} or {file: …}: a manifest holds no value",
				e.Key)
			continue
		}
		source := secret.Source{Dir: r.dir}
		r.decodeAll(e.Value, &source)
		if (source.Command == "") == (source.File == "") {
			r.Errorf(e.At, "secret %s needs either a command or a file", e.Key)
		}
		if source.File != "" {
			source.File = resolvePath(r.dir, source.File)
		}
		r.Secrets[e.Key] = source
	}
}
