package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

const (
	stageLabel   = "env"
	appsPerChart = 30

	// In pixels.
	chartFloor, tallestBar, matrixRow = 110.0, 90.0, 26
)

type trends struct {
	*report.Trends
	environments service.Environments
}

func readTrends(ctx context.Context, from *service.Service) (t trends, err error) {
	if t.Trends, err = from.Trends(ctx); err != nil {
		return t, err
	}
	t.environments, err = from.Environments(ctx, stageLabel)
	return t, err
}

type trendsBody struct {
	Weekly, Daily []chart
	Missed        int
	Label         string
	Matrix        matrix
}

func (s *server) trendsPage(v *visit) (*page, error) {
	read, err := s.trends.get(v.Context())
	if err != nil {
		return nil, err
	}
	if read.at.Before(v.asOf) {
		v.asOf = read.at
	}
	t := read.value
	label := cmp.Or(strings.TrimSpace(v.form.Get("label")), stageLabel)
	if label != stageLabel {
		if t.environments, err = readHeavily(v.Context(), s.readers, s.Service.Environments, label); err != nil {
			return nil, err
		}
	}
	body := trendsBody{
		Weekly: []chart{
			newChart("Deploys", "good", t.Deploys),
			newChart("Failed syncs", "bad", t.FailedSyncs),
			newChart("Lead time: median hours from commit to deploy", "plain", t.LeadHours),
		},
		Daily: []chart{
			newChart("Units whose check failed", "bad", t.FailingUnits),
			newChart("Units that couldn't be checked", "unknown", t.UnseenUnits),
			newChart("Applications that weren't Healthy", "warn", t.UnhealthyApps),
		},
		Missed: t.MissedDeploys,
		Label:  label,
		Matrix: v.newMatrix(t.environments),
	}
	return &page{Title: "Trends", Template: "trends", Section: "/trends", Body: body}, nil
}

// A chart has one series, and a number on each bar, so it needs no colour.
type chart struct {
	Title, Class string
	Columns      []column
}

// A column's X and Width are in per cent, and the rest in pixels.
type column struct {
	X, Middle, Width, Top, Height float64
	Number, Date, Title           string
	HasGap                        bool
}

func newChart(title, class string, series report.Series) chart {
	c := chart{Title: title, Class: class}
	var highest float64
	for _, point := range series {
		highest = max(highest, *cmp.Or(point.Value, new(0.0)))
	}
	step := 100 / float64(len(series))
	for i, point := range series {
		x := step * float64(i)
		bar := column{X: x + step*0.12, Middle: x + step/2, Width: step * 0.76, Top: chartFloor, Number: "–"}
		if point.Value != nil {
			bar.Height = tallestBar * *point.Value / cmp.Or(highest, 1)
			bar.Top -= bar.Height
			bar.Number = shortNumber(*point.Value)
		}
		bar.HasGap = point.HasGap
		figure := bar.Number
		switch {
		case point.HasGap && point.Value == nil:
			figure = "unwatched"
		case point.HasGap:
			figure = "at least " + bar.Number + ", partly unwatched"
			bar.Number += "+"
		}
		bar.Title = point.Start.Format("Jan 2") + ": " + figure
		if i%3 == 1 && i < len(series)-1 { // at the edge it would be cut
			bar.Date = point.Start.Format("Jan 2")
		}
		c.Columns = append(c.Columns, bar)
	}
	return c
}

// shortNumber fits above a bar on a phone.
func shortNumber(value float64) string {
	switch {
	case value >= 1000:
		return fmt.Sprintf("%.0fk", value/1000)
	case value < 10:
		return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0")
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

// A matrix is applications by environments.
type matrix struct {
	Height int
	Cells  []matrixCell
	Pager  pageLinks
}

// A matrixCell's X and Width are in per cent.
type matrixCell struct {
	X, Width           float64
	Y                  int
	Text, Title, Class string
}

func (v *visit) newMatrix(all service.Environments) matrix {
	pager := newPager(v.form, "from", appsPerChart)
	apps := pagedOf(pager, report.PageOf(all.Apps, pager.Range))
	m := matrix{Height: matrixRow * (len(apps.Rows) + 1), Pager: apps.Pager}
	width := 100 / float64(len(all.Stages)+1)
	place := func(cell matrixCell, row, column int) {
		cell.X, cell.Y, cell.Width = width*float64(column), matrixRow*row, width-0.5
		m.Cells = append(m.Cells, cell)
	}
	for i, stage := range all.Stages {
		place(matrixCell{Text: stage, Title: stage}, 0, i+1)
	}
	for row, app := range apps.Rows {
		place(matrixCell{Text: app.Name, Title: app.Name}, row+1, 0)
		var before []string
		for i, stage := range all.Stages {
			if placements := app.ByStage[stage]; len(placements) > 0 {
				var cell matrixCell
				cell, before = v.versionCell(placements, before)
				place(cell, row+1, i+1)
			}
		}
	}
	return m
}

// versionCell marks one that differs from the environment before it, and returns its own versions.
func (v *visit) versionCell(placements []service.Placement, before []string) (cell matrixCell, versions []string) {
	isOld := false
	for _, p := range placements {
		versions = append(versions, p.Version)
		cell.Title += p.Cluster + ": " + p.Version + "\n"
		isOld = isOld || v.board.IsClusterUnseen(p.Cluster)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	var tags []string
	for image := range strings.SplitSeq(strings.Join(versions, ", "), ", ") {
		tags = append(tags, cmp.Or(checkout.Short(image[strings.LastIndexByte(image, ':')+1:]), "nothing"))
	}
	cell.Text, cell.Class = strings.Join(tags, ", "), "plain"
	if before != nil && !slices.Equal(before, versions) {
		cell.Text, cell.Class = "≠ "+cell.Text, "warn"
	}
	if isOld {
		cell.Text, cell.Class = "? "+cell.Text, "unknown"
	}
	return cell, versions
}
