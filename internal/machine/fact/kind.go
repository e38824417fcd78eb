// Package fact knows the kinds of fact: how each is listed on a host, and how that listing is read. A kind is one
// file here with its script, one line in Kinds, and one view.
package fact

import "slices"

// A Kind is one kind of fact.
type Kind struct {
	Name string // of its view

	// Value is the column that stands for a row in history. Without one, all columns do.
	Value string

	// script defines list_summary, and may define list_details. See sh/listing.sh.
	script func(Settings) string
	read   func(*Listing, lines)

	// asked, if set, returns what of the settings decides which rows are listed, and covers whether that takes in a
	// row of that name.
	asked  func(Settings) []string
	covers func(asked []string, name string) bool

	// laterColumns are those that an older release didn't list, so they are no change when they first appear.
	laterColumns []string

	// same, if set, reports that two rows of one key differ only by noise.
	same func(old, now Row) bool
}

// Kinds has them all, in the order that they are gathered.
var Kinds = []*Kind{&system, &packages, &users, &authorizedKeys, &listeners, &services, &certificates, &filesystems}

// KindNames lists their names.
func KindNames() []string {
	names := make([]string, len(Kinds))
	for i, kind := range Kinds {
		names[i] = kind.Name
	}
	return names
}

// IsKind reports whether a view is that of a kind.
func IsKind(name string) bool {
	return slices.ContainsFunc(Kinds, func(kind *Kind) bool { return kind.Name == name })
}

// Settings say what to list, where a kind leaves a choice.
type Settings struct {
	Certificates []string          `json:"certificates"` // globs; nil for the usual places
	Custom       map[string]string `json:"custom"`       // commands, by name
}

// Asked is what of the settings decides which rows of the kind are listed.
func (k *Kind) Asked(settings Settings) []string {
	if k.asked == nil {
		return k.laterColumns
	}
	return k.asked(settings)
}

// Lacked reports whether an observation with those settings didn't know of a column.
func (k *Kind) Lacked(asked []string, column string) bool {
	return slices.Contains(k.laterColumns, column) && !slices.Contains(asked, column)
}

// Covers reports whether an observation with those settings would list a row, if the host had it.
func (k *Kind) Covers(asked []string, row Row) bool {
	return k.covers == nil || k.covers(asked, row.Name)
}

// Same reports whether two rows of one key say the same.
func (k *Kind) Same(old, now Row) bool {
	return old.Columns == now.Columns || k.same != nil && k.same(old, now)
}

func fixed(scripts ...string) func(Settings) string {
	return func(Settings) (whole string) {
		for _, script := range scripts {
			whole += script
		}
		return whole
	}
}
