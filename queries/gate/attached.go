package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
)

// examineEachStore judges what a query reads of an attached store by that store's own coverage.
func (i *inquiry) examineEachStore(usage reader.Usage) (Findings, error) {
	names := slices.Sorted(maps.Keys(i.Attached))
	readsOf := map[string][]reader.Read{}
	for _, read := range usage.Reads {
		name := ""
		if at := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, read.Database) }); at >= 0 {
			name = names[at]
		}
		readsOf[name] = append(readsOf[name], read)
	}
	i.IsAtSite = i.IsAtSite || len(readsOf) > 1 // a name may be known to one of them alone
	usage.Reads = readsOf[""]
	all, err := i.examine(usage)
	for _, name := range names {
		if usage.Reads = readsOf[name]; err == nil && usage.Reads != nil {
			err = i.examineAttached(name, usage, &all)
		}
	}
	if len(names) > 0 {
		all.Gaps = append(all.Gaps, all.Lacks...)
	}
	return all, err
}

func (i *inquiry) examineAttached(name string, usage reader.Usage, all *Findings) error {
	conn, err := i.Attached[name]()
	if err != nil {
		return err
	}
	defer conn.Close()
	found, err := Examine(i.ctx, conn, i.Question, usage)
	found.Gaps = append(found.Gaps, found.Lacks...)
	all.AddSite(name, found)
	return err
}
