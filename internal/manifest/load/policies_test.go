package load_test

import (
	"strings"
	"testing"

	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/testbed/fixture"
)

func TestPoliciesThatAreNotEnforcedRefuseAnApply(t *testing.T) {
	p := fixture.New(t)
	for _, c := range [][2]string{
		{"policies: [{type: deny, message: no}]", "policies (state.yaml:1)"},
		{"policy: {tripwire: true, deny_paths: [/etc]}", "policy.deny_paths (state.yaml:1)"},
		{"policies: []\npolicy: {failure: stop_on_first, pre_apply: null, notify: {on_drift: null}}", ""},
	} {
		p.Load(c[0] + "\nresources: {}")
		err := load.CheckPolicies(t.Context(), p.Store)
		if (err == nil) != (c[1] == "") || err != nil && !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}
