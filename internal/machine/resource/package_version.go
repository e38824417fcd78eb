package resource

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/state/state/internal/version"
)

// A wanted version may leave out the epoch and the packager's release. Then the installed one's are left out too, so
// that 1:9.2 is not >= 9.8. sh/package_match.sh has the same rules, for steps.

func (p *Package) accepts(manager string, row packageRow) bool {
	if strings.HasPrefix(p.Version, "<") || strings.HasPrefix(p.Version, ">") {
		isBroken := func(bound string) bool { return !isWithin(manager, row.version, bound) }
		return !slices.ContainsFunc(strings.Split(p.Version, ","), isBroken)
	}
	whole := withEpochAs(p.Version, row.version)
	return slices.ContainsFunc([]string{whole, withoutRelease(whole)}, func(form string) bool {
		matched, _ := path.Match(cmp.Or(p.Version, "*"), form)
		return matched
	})
}

// isWithin takes a bound such as ">= 1.2".
func isWithin(manager, installed, bound string) bool {
	bound = strings.ReplaceAll(bound, " ", "")
	limit := strings.TrimLeft(bound, "<=>")
	operator := strings.TrimSuffix(bound, limit)
	installed = withEpochAs(limit, installed)
	if !strings.Contains(limit, "-") {
		installed = withoutRelease(installed)
	}
	order, err := version.Compare(manager, installed, limit)
	return err == nil && limit != "" && strings.Contains(operator, "<=>"[order+1:order+2])
}

func withEpochAs(wanted, installed string) string {
	epoch, rest, hasEpoch := strings.Cut(installed, ":")
	if !hasEpoch {
		epoch = "0"
		rest = installed
	}
	if strings.Contains(wanted, ":") {
		return epoch + ":" + rest
	}
	return rest
}

func withoutRelease(whole string) string {
	if dash := strings.LastIndexByte(whole, '-'); dash > 0 {
		return whole[:dash]
	}
	return whole
}
