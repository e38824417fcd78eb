package server

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
	"github.com/state/state/observers"
)

// An exposition is Prometheus's text format. Every metric is a gauge, and no label grows with the number of units.
type exposition struct {
	strings.Builder
	name string
}

func (x *exposition) gauge(name, help string) {
	x.name = "state_" + name
	fmt.Fprintf(x, "# HELP %s %s\n# TYPE %[1]s gauge\n", x.name, help)
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// sample takes labels as name, value, name, value.
func (x *exposition) sample(value int64, labels ...string) {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+labelEscapes.Replace(strings.ToValidUTF8(labels[i+1], "\uFFFD"))+`"`)
	}
	if pairs == nil {
		fmt.Fprintf(x, "%s %d\n", x.name, value)
	} else {
		fmt.Fprintf(x, "%s{%s} %d\n", x.name, strings.Join(pairs, ","), value)
	}
}

func (x *exposition) flag(set bool, labels ...string) {
	x.sample(map[bool]int64{true: 1}[set], labels...)
}

func (s *server) metrics(w http.ResponseWriter, r *http.Request) error {
	var x exposition
	err := txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		x.hosts(tx)
		x.applications(tx)
		x.observers(report.ReadObservers(tx))
		return nil
	})
	if err != nil {
		return err
	}
	x.gauge("manifest_valid", "1 unless the manifest on disk can't be loaded.")
	x.flag(s.manifestError.Load() == nil)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write([]byte(x.String()))
	return nil
}

func (x *exposition) hosts(tx *txn.Tx) {
	var status report.Status
	status.ReadCounts(tx)
	x.gauge("units", "Units, by condition.")
	for _, condition := range report.Conditions {
		x.sample(int64(status.Conditions[condition]), "condition", condition)
	}
	x.gauge("verdicts", "Units, by their latest verdict.")
	for _, verdict := range report.Verdicts {
		x.sample(int64(status.Verdicts[verdict]), "verdict", verdict)
	}
	m := status.Machines
	x.gauge("machines", "Machines, by whether the last attempt reached them.")
	x.sample(int64(m.Reachable), "reachable", "true")
	x.sample(int64(m.Unreachable), "reachable", "false")
	x.sample(int64(m.Total-m.Reachable-m.Unreachable), "reachable", "unknown")
}

func (x *exposition) applications(tx *txn.Tx) {
	var cluster, sync, health string
	var count int64
	x.gauge("applications", "Applications that aren't gone, by cluster, sync and health.")
	for range tx.Query(`SELECT cluster, sync, health, count(*) FROM application WHERE gone_at IS NULL GROUP BY 1, 2, 3`).Each(&cluster, &sync, &health, &count) {
		x.sample(count, "cluster", cluster, "sync", sync, "health", health)
	}
	x.gauge("applications_behind", "Applications whose live revision isn't the wanted one.")
	for range tx.Query(`SELECT name, (SELECT count(*) FROM application WHERE cluster = c.name AND behind AND gone_at IS NULL) FROM cluster c`).Each(&cluster, &count) {
		x.sample(count, "cluster", cluster)
	}
}

func (x *exposition) observers(all []report.Observer) {
	times := func(at func(report.Observer) *string) {
		for _, o := range all {
			var seconds int64
			if text := at(o); text != nil {
				parsed, _ := time.Parse(time.RFC3339, *text)
				seconds = parsed.Unix()
			}
			x.sample(seconds, "kind", o.Kind, "subject", o.Subject)
		}
	}
	x.gauge("observer_last_success_timestamp_seconds", "When an observer last saw all that it looked at; 0 if never.")
	times(func(o report.Observer) *string { return o.LastSuccess })
	x.gauge("observer_last_run_timestamp_seconds", "When an observer last finished a run; 0 if never.")
	times(func(o report.Observer) *string { return o.LastRun })
	x.gauge("observer_up", "1 if an observer's last run saw all that it looked at.")
	for _, o := range all {
		x.flag(o.Outcome != nil && (*o.Outcome == observers.OK || *o.Outcome == observers.Absent), "kind", o.Kind, "subject", o.Subject)
	}
}
