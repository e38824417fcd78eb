package manifest

import (
	"path"
	"strings"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// A Journal says where hosts keep what stores must agree on.
type Journal struct {
	Path    string `json:"path,omitempty"`     // empty for the usual place
	IsGiven bool   `json:"is_given,omitempty"` // by the key, and not by default
}

func (r *reader) readJournal(given []yamldoc.Entry) {
	if len(given) == 0 {
		r.Journal = &Journal{}
		return
	}
	e := given[0]
	text := r.text(e.Value, scope{})
	switch literal, isBool := jinja.Plain(text).(jinja.Bool); {
	case isBool:
		if bool(literal) {
			r.Journal = &Journal{IsGiven: true}
		}
	case path.IsAbs(text) || strings.HasPrefix(text, "~/"):
		r.Journal = &Journal{Path: text, IsGiven: true}
	default: // a relative one would be another folder for each checkout
		r.Errorf(e.At, "journal is true, false, or a folder that starts with / or ~/")
	}
}
