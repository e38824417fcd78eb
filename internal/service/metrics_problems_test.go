package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
)

func TestAFloodOfOneKindLeavesRoomForTheSeriesOfAnother(t *testing.T) {
	p := fixture.New(t)
	var apps []*testbed.App
	for i := range 1100 {
		app := testbed.NewApp(fmt.Sprint("app-", i)).Deploy("v1")
		app.Health, app.Now = "Degraded", p.Now
		apps = append(apps, app)
	}
	apps[0].Project = "shop"
	apps[0].Attempt("v1", "Failed", "no room", "")
	p.See("prod", apps...)
	gauges, err := service.Over(p.Store, service.Config{}).Metrics(t.Context())
	testbed.Must(t, err)
	samples := map[string][]observers.Sample{}
	for _, gauge := range gauges {
		samples[gauge.Name] = gauge.Samples
	}
	shown, omitted := len(samples["problem"]), samples["problems_omitted"][0].Value
	if shown != 1000 || omitted != 101 {
		t.Errorf("%d series, and %d omitted", shown, omitted)
	}
	const want = "[kind failed-sync subject prod/argocd/app-0 machine  cluster prod project shop]"
	if !strings.Contains(fmt.Sprint(samples["problem"]), want) {
		t.Errorf("there is no %s", want)
	}
}
