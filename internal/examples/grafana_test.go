package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

type sample struct {
	Metric map[string]string
	Value  [2]any
}

// askPrometheus returns nothing while it is starting.
func askPrometheus(t *testing.T, address, query string) []sample {
	response, err := http.PostForm("http://"+address+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result []sample }
	}
	if json.NewDecoder(response.Body).Decode(&reply) == nil && reply.Error != "" {
		t.Fatalf("%s: %s", query, reply.Error)
	}
	return reply.Data.Result
}

var legendLabel = regexp.MustCompile(`{{(\w+)}}`)

// shown gives the series that aren't 0, as LEGEND=VALUE.
func shown(samples []sample, legend string) (series []string) {
	for _, s := range samples {
		name := legendLabel.ReplaceAllStringFunc(legend, func(label string) string {
			return s.Metric[strings.Trim(label, "{}")]
		})
		if value, _ := strconv.ParseFloat(s.Value[1].(string), 64); value != 0 {
			series = append(series, fmt.Sprintf("%s=%g", name, value))
		}
	}
	slices.Sort(series)
	return series
}

func TestEachQueryOfTheDashboardHasData(t *testing.T) {
	t.Parallel()
	var board dashboard
	testbed.Must(t, json.Unmarshal([]byte(example(t, "grafana/dashboard.json")), &board))
	p := newSetUp(t, `
clusters: {prod: {from: apps.json, stale_after: 0, grace: 0}}
machines: {far: {exec: ["false"]}}
resources:
  root: {type: file, path: /, state: directory}
  gone: {type: file, path: gone, assert: true}
  there: {type: file, machine: far, path: /there}`)
	commitA, commitB := testbed.Commit("a"), testbed.Commit("b")
	cart, bank := testbed.NewApp("cart").Deploy(commitA), testbed.NewApp("bank").Deploy(commitA)
	cart.Project = "shop"
	p.write("apps.json", testbed.Listing(cart, bank))
	p.run(3, "observe")
	p.run(0, "hold gone@localhost --for 1h --reason test")
	serving, _ := p.serve("--no-observe")
	target := regexp.MustCompile(`url=http://(\S+)`).FindStringSubmatch(serving.output.String())[1]
	p.write("prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s}
scrape_configs:
  - job_name: state
    authorization: {credentials_file: .state/state.db.token}
    static_configs: [{targets: [%q]}]`, target))
	address := "127.0.0.1:" + testbed.FreePort(t)
	p.command(testbed.Program(t, "prometheus"), "--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb",
		"--web.listen-address="+address)
	variables := strings.NewReplacer("$instance", target, "$cluster", "prod")
	ask := func(query string) []sample { return askPrometheus(t, address, variables.Replace(query)) }
	testbed.Eventually(t, "it is scraped", func() bool { return len(ask("state_deploys_total")) > 0 })

	cart.Compare(commitB, "OutOfSync").Attempt(commitB, "Failed", "no", "")
	p.write("apps.json", testbed.Listing(cart, bank.Deploy(commitB)))
	p.run(0, "observe cd")
	p.manifest(p.read("state.yaml") + "\n[")
	testbed.Eventually(t, "the news is scraped", func() bool {
		return len(ask("state_manifest_valid == 0 and on() sum(state_deploys_total) == 3")) > 0
	})

	for _, variable := range board.Templating.List {
		if variable.Type != "query" {
			continue
		}
		parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query)
		found := ask(parts[1])
		if len(found) == 0 || found[0].Metric[parts[2]] != variables.Replace("$"+variable.Name) {
			t.Errorf("%s gives %v", variable.Query, found)
		}
	}
	want := map[string]string{
		"Root causes":                               `=4`,
		"Observers that can't see":                  `=1`,
		"Unreachable machines":                      `=1`,
		"Broken manifests":                          `=1`,
		"Apps behind":                               `=1`,
		"Held problems":                             `=1`,
		"What is wrong now":                         `=1 =1 =1 =1`,
		"Problems by kind":                          `.*manifest=1 .*unreachable=1`,
		"Units by condition":                        `.*current=1.*`,
		"Checks by verdict":                         `fail=1 pass=1 unknown=1`,
		"Time since each observer saw everything":   `cd prod=\d{1,3}\.\d+`,
		"Apps by health":                            `Healthy=2`,
		"Apps out of sync, by project":              `shop=1`,
		"Deploys and failed syncs in the last hour": `deploys=[\d.]+ failed syncs=[\d.]+`,
	}
	for _, panel := range board.Panels {
		var series []string
		for _, query := range panel.Targets {
			series = append(series, shown(ask(query.Expr), query.LegendFormat)...)
		}
		got := strings.Join(series, " ")
		if got == "" || !regexp.MustCompile("^"+want[panel.Title]+"$").MatchString(got) {
			t.Errorf("%s shows %q, want %s", panel.Title, got, want[panel.Title])
		}
	}
	if len(board.Panels) != len(want) {
		t.Errorf("%d panels, want %d", len(board.Panels), len(want))
	}
}
