package server

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestMetrics(t *testing.T) {
	s := newSite(t).fill()
	_, metrics := s.request("GET", "/metrics", "", token)
	samples := []string{
		`state_units{condition="undeployed"} 2`,
		`state_verdicts{verdict="fail"} 1`,
		`state_machines{reachable="true"} 1`,
		`state_applications{cluster="prod",sync="Synced",health="a \"word\"\nof \\ its own"} 1`,
		`state_applications_behind{cluster="prod"} 0`,
		`state_project_applications_behind{cluster="prod",project="default"} 0`,
		`# TYPE state_deploys_total counter`,
		fmt.Sprintf(`state_observer_last_success_timestamp_seconds{kind="cd",subject="prod"} %d`, s.Now.Unix()),
	}
	for _, sample := range samples {
		if !strings.Contains(metrics, sample+"\n") {
			t.Errorf("no %s in\n%s", sample, metrics)
		}
	}
	promtool := exec.Command(testbed.Program(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(metrics)
	if output, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
