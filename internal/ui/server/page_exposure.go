package server

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/report"
	"github.com/state/state/queries"
)

func linkToExposure(id string) link { return link{Text: id, URL: pathWith("/exposure", "cve", id)} }

const machineVulnerabilitiesSQL = `
	SELECT advisory, severity, package, version, fixed_version, (SELECT group_concat(value, ' ')
	FROM json_each(cves)) AS cves
	FROM vulnerabilities WHERE machine = :machine
	ORDER BY fixed_version IS NULL, instr('negligible low medium high critical', severity) DESC, package, advisory`

func (s *server) vulnerabilitiesOf(v *visit, machine string) (*answer, error) {
	if isExpected, err := s.Service.ExpectsAdvisories(v.Context()); err != nil || !isExpected {
		return nil, err
	}
	query, err := queries.Choose(machineVulnerabilitiesSQL, "")
	if err != nil {
		return nil, err
	}
	found, err := s.ask(v, query, map[string]string{"machine": machine})
	return &found, err
}

type exposureBody struct {
	Answer   answer
	Timeline *timeline // of the machines on this page of the answer
}

func (s *server) exposurePage(v *visit) (_ *page, err error) {
	var body exposureBody
	cve := strings.TrimSpace(v.form.Get("cve"))
	if cve == "" {
		body.Answer, err = s.askShipped(v, "vulnerable", nil)
	} else {
		body.Answer, err = s.askShipped(v, "exposure", map[string]string{"cve": cve})
		body.Timeline = exposureTimeline(body.Answer, v.board.Now)
	}
	title := cmp.Or(cve, "Vulnerabilities")
	return &page{Title: title, Template: "exposure", Section: "/machines", Body: body, IsStill: true}, err
}

func exposureTimeline(exposure answer, now string) *timeline {
	if len(exposure.Rows) == 0 {
		return nil
	}
	field := func(row []shownCell, column string) string {
		if cell := row[slices.Index(exposure.Header, column)]; !cell.Null {
			return cell.Text
		}
		return now
	}
	end, _ := time.Parse(time.RFC3339, now)
	window := report.Window{From: end.Add(-time.Hour).Format(time.RFC3339), To: now}
	for _, row := range exposure.Rows {
		window.From = min(window.From, field(row, "exposed_from"))
	}
	t := newTimeline(window)
	for _, row := range exposure.Rows { // in order of machine
		if machine := field(row, "machine"); len(t.Tracks) == 0 || t.Tracks[len(t.Tracks)-1].Name != machine {
			t.addTrack(machine)
		}
		detail := field(row, "package") + " " + field(row, "version")
		t.Tracks[len(t.Tracks)-1].add(field(row, "exposed_from"), field(row, "exposed_until"), "exposed", detail)
	}
	return t
}
