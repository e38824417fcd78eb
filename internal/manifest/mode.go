package manifest

import (
	"strings"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// refuseNumericMode is for a mode that comes from one of Ansible's variables. There 0644 has become the number 420,
// which can't be told from a 420 that was typed. No usual mode becomes a number from 600 to 777, so those are as typed.
func (r *reader) refuseNumericMode(d *declaration, sc scope) {
	e, isGiven := yamldoc.Find(d.keys, "mode")
	if !isGiven || e.Node == nil || !hasBraces(e.Node.Value) {
		return
	}
	var given binding
	r.FirstErrorOf(func() { given = r.resolved(binding{e.Value, sc}) }) // which was reported as the key was read
	if given.Node == nil || !given.scope.isLiteral || !given.Node.IsPlain || strings.HasPrefix(given.Node.Value, "0") {
		return
	}
	if number, isInt := jinja.Plain(given.Node.Value).(jinja.Int); isInt && (number < 600 || number > 777) {
		r.Errorf(e.At, `the mode comes from a variable that is the number %d, as 0%o is to Ansible: `+
			`put it in quotes there, as in "0644"`, number, number)
	}
}
