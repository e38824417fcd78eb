package service_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/observers"
)

func observe(t *testing.T, s *service.Service) *service.ObserveResult {
	t.Helper()
	result, err := s.Observe(t.Context(), service.ObserveOptions{Changes: true})
	testbed.Must(t, err)
	return result
}

func printed(write func(render.Screen)) string {
	var text bytes.Buffer
	write(render.Screen{Writer: &text})
	return text.String()
}

func TestANewObserverRunsAndCountsInTheStanding(t *testing.T) {
	p, s := newStation(t, false)
	result := observe(t, s)
	wantEqual(t, result.ExitStatus(), service.ExitStatus{})
	wantEqual(t, printed(func(screen render.Screen) { screen.Observed(result.Seen.Others[0]) }), "weather: ok: clear\n")
	p.Want("select kind, subject, outcome from runs order by 1", "hosts|all|ok; weather|roof|ok")

	p.Write("sky", "storm")
	wantEqual(t, observe(t, s).ExitStatus(), service.ExitStatus{Found: true})

	testbed.Must(t, os.Remove(p.Path("sky")))
	wantEqual(t, observe(t, s).ExitStatus(), service.ExitStatus{Unseen: true})
}

func TestANewObserverLeavesALockedSubject(t *testing.T) {
	p, s := newStation(t, false)
	lock, err := observers.Lock(p.Store, weatherKind, station)
	testbed.Must(t, err)
	defer lock.Release()

	wantEqual(t, observe(t, s).ExitStatus(), service.ExitStatus{Partial: true})
	p.Want("select kind from runs", "hosts")
}

func TestANewObserversChangesAreInTheFeed(t *testing.T) {
	p, s := newStation(t, false)
	observe(t, s)
	p.Write("sky", "rain")
	changes := observe(t, s).Changes
	wantEqual(t, printed(func(screen render.Screen) { screen.Changes(changes) }),
		"2026-02-01T00:00:00Z  weather       roof  clear → rain\n")
	wantEqual(t, len(observe(t, s).Changes), 0)
}

func TestANewObserverIsInTheStatusAndTheMetrics(t *testing.T) {
	p, s := newStation(t, false)
	observe(t, s)
	p.Later(48 * time.Hour)

	status, err := s.Status(t.Context(), service.StatusOptions{Limit: 1})
	testbed.Must(t, err)
	shown := printed(func(screen render.Screen) { screen.Status(status.Status) })
	wantWithin(t, shown, "station roof: gone quiet; last ok")

	gauges, err := s.Metrics(t.Context())
	testbed.Must(t, err)
	var samples strings.Builder
	for _, gauge := range gauges {
		for _, sample := range gauge.Samples {
			fmt.Fprintln(&samples, gauge.Name, sample.Labels, sample.Value)
		}
	}
	wantWithin(t, samples.String(), "weather_spans [] 1\n")
	wantWithin(t, samples.String(), "observer_up [kind weather subject roof] 1\n")
	wantWithin(t, samples.String(), "observer_last_run_timestamp_seconds [kind weather subject roof] 1769904000\n")
}

func TestANewObserverIsExamined(t *testing.T) {
	p, s := newStation(t, false)
	wantEqual(t, s.Doctor(t.Context()).ExitStatus(), service.ExitStatus{})

	testbed.Must(t, os.Remove(p.Path("sky")))
	diagnosis := s.Doctor(t.Context())
	wantEqual(t, diagnosis.ExitStatus(), service.ExitStatus{Failed: true})
	text := printed(func(screen render.Screen) { screen.Findings(diagnosis) })
	wantWithin(t, text, "observer weather roof: has not run yet")
	wantWithin(t, text, "cure: open the hatch")
}

func TestANewObserverIsPruned(t *testing.T) {
	p, s := newStation(t, false)
	p.Now = time.Now().Add(-time.Hour)
	observe(t, s)
	p.Write("sky", "rain")
	observe(t, s)

	pruned, err := s.Prune(t.Context(), service.PruneOptions{OlderThan: "1m"})
	testbed.Must(t, err)
	wantEqual(t, pruned.Spans, 1)
	p.Want("select sky from weather_span", "rain")
	p.Want("select detail from runs where kind = 'weather'", "rain")
}

func TestANewObserverIsScheduled(t *testing.T) {
	p, s := newStation(t, false)
	log := keepFresh(t, s)
	waitForRows(t, p, "select count(*) > 2 from runs where kind = 'weather'", "1")
	wantEqual(t, log.count("msg=observed kind=weather subject=roof outcome=ok detail=clear"), 1)

	testbed.Must(t, os.Remove(p.Path("sky")))
	log.waitFor("kind=weather subject=roof outcome=unknown")
}

func TestANewObserverIsWatchedIfItCanBe(t *testing.T) {
	p, s := newStation(t, true)
	keepFresh(t, s).waitFor("kind=weather subject=roof outcome=ok detail=watching")
	p.Want("select count(*) from runs where kind = 'weather'", "0")
}
