package host

import (
	"slices"

	"github.com/state/state/internal/ledger"
)

// A machine is a host with the units to check on it.
type machine struct {
	host  *ledger.Host
	units []*ledger.Unit

	policies []*ledger.Unit // taken from its units once it is reached

	keys []int64 // of all the units that the run selects; nil for any

	readsJournal bool
	needsJournal bool // without it, the records of its units may be old
	isIdle       bool // it is here for its journal alone, and counts in no report
}

func (m *machine) setPoliciesAside() {
	var others []*ledger.Unit
	for _, u := range m.units {
		if u.Spec.Query() != nil {
			m.policies = append(m.policies, u)
		} else {
			others = append(others, u)
		}
	}
	m.units = others
}

func byMachine(units []*ledger.Unit) []*machine {
	var machines []*machine
	byHost := map[*ledger.Host]*machine{}
	for _, u := range units {
		m := byHost[u.Host]
		if m == nil {
			m = &machine{host: u.Host}
			byHost[u.Host] = m
			machines = append(machines, m)
		}
		m.units = append(m.units, u)
	}
	return machines
}

// troubledLast keeps the machines that answer from waiting behind those that probably won't.
func troubledLast(machines []*machine, troubledKeys []int64) []*machine {
	slices.Sort(troubledKeys)
	var sound, troubled []*machine
	for _, m := range machines {
		if _, isTroubled := slices.BinarySearch(troubledKeys, m.host.Key); isTroubled {
			troubled = append(troubled, m)
		} else {
			sound = append(sound, m)
		}
	}
	return append(sound, troubled...)
}
