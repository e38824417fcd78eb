package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/state/state/internal/ledger"
)

// Count is "1 unit" or "2 units".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Age is how long before now a time was, in its largest unit: "5m ago".
func Age(then, now string) string {
	age := ledger.Between(then, now)
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", max(0, int(age.Seconds())))
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%dd ago", int(age.Hours()/24))
	}
}

func orEmpty[T ~string](text *T) T {
	if text == nil {
		return ""
	}
	return *text
}

// join joins the parts that aren't empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// firstFew is "a, b and 3 more".
func firstFew(names []string, limit int) string {
	named := strings.Join(names[:min(len(names), limit)], ", ")
	if more := len(names) - limit; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	return named
}

// fold names a path on several machines once: "edge/site@{web1,web2}".
func fold(path string, machines []string) string {
	const maxNamed = 4
	switch {
	case len(machines) == 1:
		return ledger.IDOf(path, machines[0]).String()
	case len(machines) > maxNamed:
		named := machines[:maxNamed-1]
		return fmt.Sprintf("%s@{%s and %d more}", path, strings.Join(named, ","), len(machines)-len(named))
	}
	return path + "@{" + strings.Join(machines, ",") + "}"
}

// NeverPassed is shown for an assertion without a record, which has nothing to deploy.
const NeverPassed = "never passed"

// ConditionWord is a condition as it is shown to people.
func ConditionWord(condition ledger.Condition, isAssertion bool) string {
	if isAssertion && condition == ledger.Undeployed {
		return NeverPassed
	}
	return string(condition)
}
