package service

import (
	"context"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
)

// Metrics reads the gauges from one snapshot of the store.
func (s *Service) Metrics(ctx context.Context) ([]observers.Gauge, error) {
	if err := s.openStore(ctx); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.store, func(tx *db.Tx) []observers.Gauge {
		return slices.Concat(
			problemGauges(tx, s.readProblems(tx)),
			projectGauges(report.ReadCounts(tx)),
			s.observersOwnGauges(tx),
			freshnessGauges(report.ReadObservers(tx, s.observers), s.StoreProblem() == nil),
			[]observers.Gauge{s.manifestGauge()},
		)
	})
}

func projectGauges(counts report.Counts) []observers.Gauge {
	units := observers.Gauge{Name: "units",
		Help: "Units, by condition. One that was current and can't be seen is unseen."}
	for _, condition := range report.CountedConditions {
		units.Add(int64(counts.Conditions[condition]), "condition", string(condition))
	}
	verdicts := observers.Gauge{Name: "verdicts", Help: "Units, by their latest verdict."}
	for _, verdict := range report.Verdicts {
		verdicts.Add(int64(counts.Verdicts[verdict]), "verdict", string(verdict))
	}
	machines := observers.Gauge{Name: "machines", Help: "Machines, by whether the last attempt reached them."}
	machines.Add(int64(counts.Machines.Reachable), "reachable", "true")
	machines.Add(int64(counts.Machines.Unreachable), "reachable", "false")
	machines.Add(int64(counts.Machines.NotTried()), "reachable", "unknown")
	return []observers.Gauge{units, verdicts, machines}
}

func (s *Service) observersOwnGauges(tx *db.Tx) []observers.Gauge {
	var gauges []observers.Gauge
	for _, observer := range s.observers {
		gauges = append(gauges, observer.Gauges(tx)...)
	}
	return gauges
}

func freshnessGauges(all []report.Observer, canStore bool) []observers.Gauge {
	lastSuccess := observers.Gauge{
		Name: "observer_last_success_timestamp_seconds",
		Help: "When an observer last saw all that it looked at; 0 if never.",
	}
	lastRun := observers.Gauge{
		Name: "observer_last_run_timestamp_seconds",
		Help: "When an observer last finished a run; 0 if never.",
	}
	up := observers.Gauge{
		Name: "observer_up",
		Help: "1 if an observer's last run saw all that it looked at, and the store can be written.",
	}
	for _, o := range all {
		labels := []string{"kind", o.Kind, "subject", o.Subject}
		lastSuccess.Add(unixSeconds(o.LastSuccess), labels...)
		lastRun.Add(unixSeconds(o.LastRun), labels...)
		up.Add(oneIf(o.Up() && canStore), labels...)
	}
	return []observers.Gauge{lastSuccess, lastRun, up}
}

func (s *Service) manifestGauge() observers.Gauge {
	valid := observers.Gauge{Name: "manifest_valid", Help: "1 unless the manifest on disk can't be loaded."}
	valid.Add(oneIf(s.ManifestError() == nil))
	return valid
}

// unixSeconds is 0 for never.
func unixSeconds(at *string) int64 {
	if at == nil {
		return 0
	}
	parsed, _ := time.Parse(time.RFC3339, *at)
	return parsed.Unix()
}

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
