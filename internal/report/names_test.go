package report_test

import (
	"slices"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/testbed"
)

func TestNamesStartWithThePrefix(t *testing.T) {
	p := newFleet(t)
	p.See("prod", testbed.NewApp("shop"), testbed.NewApp("web"))
	p.See("test", testbed.NewApp("shop"))
	cases := []struct {
		kind         report.NameKind
		prefix, want string
	}{
		{kind: report.InstanceNames, prefix: "edge/r", want: "[edge/run@web1 edge/run@web2]"},
		{kind: report.MachineNames, prefix: "d", want: "[db1]"},
		{kind: report.TagNames, prefix: "", want: "[edge]"},
		{kind: report.ClusterNames, prefix: "p", want: "[prod]"},
		{kind: report.ApplicationNames, prefix: "s", want: "[shop]"},
	}
	inSnapshot(t, p, func(tx *db.Tx) {
		for _, c := range cases {
			names := report.ReadNames(tx, c.kind, c.prefix)
			slices.Sort(names)
			wantPrinted(t, "after "+c.prefix, names, c.want)
		}
	})
}
