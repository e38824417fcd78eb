package gate

import (
	"slices"
	"strings"

	"github.com/state/state/internal/refusal"
)

// withPackageManager returns the query's SQL, in which each version_cmp of two versions has the packages' manager too.
func (i *inquiry) withPackageManager() (string, error) {
	sql := i.Query.SQL
	var ends []int
	for at, token := range i.tokens {
		if !token.Is("version_cmp") {
			continue
		}
		if count, closing := i.tokens[at:].Arguments(); count == 2 {
			ends = append(ends, i.tokens[at+closing].Start)
		}
	}
	if len(ends) == 0 || !i.tokens.Has("packages") && !i.tokens.Has("fact_history") {
		return sql, nil
	}
	places := i.places()
	managers := i.column(`
		SELECT DISTINCT manager FROM (SELECT machine, NULL AS cluster, manager FROM packages)
		WHERE manager IN ('dpkg', 'rpm', 'apk') AND `+places.condition()+` ORDER BY 1`, places.parameters())
	if len(managers) == 0 || managers[0] == "dpkg" && len(managers) == 1 {
		return sql, i.err
	}
	if len(managers) > 1 || i.IsAtSite {
		return "", refusal.Invalid.Errorf("the packages are of %s, and each manager orders versions in its own way: "+
			"write version_cmp(a, b, manager)", strings.Join(managers, " and "))
	}
	slices.Sort(ends)
	for _, end := range slices.Backward(ends) {
		sql = sql[:end] + ", '" + managers[0] + "'" + sql[end:]
	}
	return sql, nil
}
