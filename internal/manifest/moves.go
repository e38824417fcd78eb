package manifest

import (
	"cmp"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest/yamldoc"
)

func (r *reader) readMoves(moves []yamldoc.Value) {
	destinations := map[string]string{}
	for _, v := range moves {
		var move Move
		r.decodeAll(v, &move)
		move.From = strings.TrimPrefix(move.From, "/")
		move.To = strings.TrimPrefix(move.To, "/")
		switch {
		case move.From == "" || move.To == "":
		case strings.HasPrefix(move.From, "@") != strings.HasPrefix(move.To, "@"),
			strings.Contains(move.From, "@") != strings.Contains(move.To, "@"):
			r.Errorf(v.Place(), "from and to must both be paths, both be ids, or both be @machines")
		case move.From == move.To:
			r.Errorf(v.Place(), "from and to are the same")
		case r.declares(move.From) && !strings.HasPrefix(move.To, move.From+"/"):
			r.Errorf(v.Place(), "%s is still in the manifest, so it can't have moved", move.From)
		case cmp.Or(destinations[move.From], move.To) != move.To:
			r.Errorf(v.Place(), "%s is also moved to %s", move.From, destinations[move.From])
		default:
			r.Moves = append(r.Moves, move)
			destinations[move.From] = move.To
		}
	}
}

// declares reports whether the manifest has a unit at a path, with an id, or on a @machine.
func (r *reader) declares(name string) bool {
	path, machine := ledger.UnitID(name).Split()
	declarations := r.byPath[path]
	if path == "" {
		declarations = r.declarations
	}
	if path != name {
		return anyOnMachine(declarations, machine)
	}
	return len(declarations) > 0
}
