package server

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/state/state/observers"
)

// metrics answers in Prometheus's text format.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) error {
	gauges, err := s.Service.Metrics(r.Context())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, gauge := range gauges {
		writeGauge(w, gauge)
	}
	return nil
}

// writeGauge fails only when the client has left.
func writeGauge(w io.Writer, gauge observers.Gauge) {
	name := "state_" + gauge.Name
	metricType := "gauge"
	if gauge.Counter {
		metricType = "counter"
	}
	_, _ = fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, gauge.Help, metricType)
	for _, sample := range gauge.Samples {
		_, _ = fmt.Fprintf(w, "%s%s %d\n", name, formatLabels(sample.Labels), sample.Value)
	}
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// formatLabels takes them as name, value, name, value.
func formatLabels(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		value := labelEscapes.Replace(strings.ToValidUTF8(pair[1], "\uFFFD"))
		pairs = append(pairs, pair[0]+`="`+value+`"`)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
