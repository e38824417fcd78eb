package conformance

import (
	_ "embed"
	"testing"

	"github.com/state/state/internal/testbed"
)

//go:embed apk.sh
var apkStandIn string

// runApk runs each scenario on Busybox, made to look like Alpine.
func runApk(t *testing.T, scenarios []Scenario) {
	alpine := `mkdir -p /etc/apk /lib/apk/db /sbin
		printf %s ` + testbed.Quote(apkStandIn) + ` >/sbin/apk; chmod 755 /sbin/apk
		echo base >/etc/apk/world; printf 'P:base\nV:1-r0\n\n' >/lib/apk/db/installed
		printf '%s\n' 'tool 2.1.3-r0 - -' 'tool 1.0-r0 - -' 'tool 3.0-r0 edge -' 'rival 1-r0 - tool' >/repo
		`
	for i := range scenarios {
		scenarios[i].On = []Host{Busybox}
		scenarios[i].Prepare = alpine + scenarios[i].Prepare
	}
	Run(t, scenarios)
}

func worldIs(entries string) string { return `is '` + entries + `' xargs </etc/apk/world;` }

func TestApk(t *testing.T) {
	tool := func(version string) string { return packageList("tool", `version: "`+version+`"`) }
	runApk(t, []Scenario{{
		Name:      "our pin goes with the version",
		Resources: tool("1.0"),
		Verdict:   Fail,
		Applied:   worldIs("base tool~1.0"),
		Edits: []Edit{
			{Resources: tool("2.1.*"), Verdict: Fail, Applied: worldIs("base tool~2.1")},
			{Resources: packageList("tool", ""), Verdict: Pass, Applied: worldIs("base tool")},
		},
	}, {
		Name:      "our pin on someone else's package",
		Prepare:   `apk add tool`,
		Resources: tool("1.0"),
		Verdict:   Fail,
		Cleaned:   worldIs("base tool"),
		Differs:   []string{"*/apk/db/installed"},
	}, {
		Name:      "someone else's pin stays",
		Prepare:   `apk add tool~1.0`,
		Resources: tool("1.0"),
		Verdict:   Pass,
		Force:     true,
		Edits:     []Edit{{Resources: packageList("tool", ""), Verdict: Pass, Applied: worldIs("base tool~1.0")}},
	}, {
		Name:      "a version that apk reads more widely",
		Resources: tool("1.0.*"),
		Verdict:   Fail,
		Refused:   "apk would choose tool 1.0-r0, which is not 1.0.*",
		Applied:   worldIs("base"),
	}, {
		Name:      "broken",
		Prepare:   `apk add tool; sed -i '/^V:2/a f:s' /lib/apk/db/installed`,
		Resources: packageList("tool", ""),
		Verdict:   Fail,
		Detail:    "tool is broken",
		Differs:   []string{"*/apk/db/installed"},
	}, {
		Name:      "from a tagged repository",
		Resources: packageList("tool@edge", `version: "3.0"`),
		Verdict:   Fail,
		Applied:   worldIs("base tool@edge~3.0"),
		Force:     true,
	}, {
		Name:      "someone else's, moved to a tagged repository",
		Prepare:   `apk add tool`,
		Resources: packageList("tool@edge", ""),
		Verdict:   Fail,
		Cleaned:   worldIs("base tool@edge"),
		Differs:   []string{"*/apk/db/installed", "/etc/apk/world"},
	}, {
		Name:      "a conflict",
		Prepare:   `apk add tool`,
		Resources: packageList("rival", ""),
		Verdict:   Fail,
		Refused:   "permit it with allow_remove: [tool]",
		Applied:   worldIs("base tool"),
		Edits: []Edit{
			{Resources: packageList("rival", "allow_remove: [tool]"), Verdict: Fail, Applied: worldIs("base rival")},
		},
		Differs: []string{"*/apk/db/installed", "/etc/apk/world"},
	}})
}
