package ledger

import "strings"

// A UnitID is a path such as edge/site, and for a unit on a machine "@" and that machine's name. An application and a
// composite have only the path.
type UnitID string

// IDOf is the id of a path on a machine, which may be empty.
func IDOf(path, machine string) UnitID {
	if machine == "" {
		return UnitID(path)
	}
	return UnitID(path + "@" + machine)
}

// Split returns the path, and the machine if there is one.
func (id UnitID) Split() (path, machine string) {
	path, machine, _ = strings.Cut(string(id), "@")
	return path, machine
}

// Path is the id without its machine.
func (id UnitID) Path() string {
	path, _ := id.Split()
	return path
}

// Machine is empty for an application or a composite.
func (id UnitID) Machine() string {
	_, machine := id.Split()
	return machine
}

// Parent is the id of the composite above, and is empty at the top.
func (id UnitID) Parent() UnitID { return id[:max(0, strings.LastIndexByte(string(id), '/'))] }

func (id UnitID) String() string { return string(id) }

// JoinIDs is strings.Join for ids.
func JoinIDs(ids []UnitID, separator string) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = string(id)
	}
	return strings.Join(texts, separator)
}
