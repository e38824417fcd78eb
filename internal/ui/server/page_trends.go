package server

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

const (
	stageLabel      = "env"
	digitsPerColumn = 3 // that fit side by side on a phone

	// In pixels.
	chartFloor, tallestBar, digitWidth = 110.0, 90.0, 7.5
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
			newChart("Deploys", "good", t.Deploys, formatCount),
			newChart("Failed syncs", "bad", t.FailedSyncs, formatCount),
			newChart("Lead time: median from commit to deploy", "plain", t.LeadSeconds, formatSeconds),
		},
		Missed: t.MissedDeploys,
		Label:  label,
		Matrix: v.newMatrix(t.environments),
	}
	// A store of only clusters would have a screen of empty boxes first.
	if len(v.board.UnitTally) > 0 || t.FailingUnits.HasValues() || t.UnseenUnits.HasValues() {
		body.Daily = []chart{
			newChart("Units whose check failed", "bad", t.FailingUnits, formatCount),
			newChart("Units that couldn't be checked", "unknown", t.UnseenUnits, formatCount),
		}
	}
	body.Daily = append(body.Daily, newChart("Applications that weren't Healthy", "warn", t.UnhealthyApps, formatCount))
	return &page{Title: "Trends", Template: "trends", Section: "/trends", Body: body}, nil
}

// A chart has one series, and a number on each bar, so it needs no colour.
type chart struct {
	Title, Class string
	Columns      []column
	IsCrowded    bool // so its numbers run upwards
}

// A column's X and Width are in per cent, and the rest in pixels.
type column struct {
	X, Middle, Width, Top, Height float64
	Number, Date, Title           string
	HasGap                        bool
}

// A figureFormat gives a value as it stands above its bar, and in words.
type figureFormat func(value float64) (short, long string)

func newChart(title, class string, series report.Series, format figureFormat) chart {
	c := chart{Title: title, Class: class}
	var highest float64
	var longest int
	step := 100 / float64(len(series))
	for i, point := range series {
		bar := newColumn(point, format)
		x := step * float64(i)
		bar.X, bar.Middle, bar.Width = x+step*0.12, x+step/2, step*0.76
		if i%3 == 1 && i < len(series)-1 { // at the edge it would be cut
			bar.Date = point.Start.Format("Jan 2")
		}
		highest = max(highest, *cmp.Or(point.Value, new(0.0)))
		longest = max(longest, utf8.RuneCountInString(bar.Number))
		c.Columns = append(c.Columns, bar)
	}
	tallest := tallestBar
	if c.IsCrowded = longest > digitsPerColumn; c.IsCrowded {
		tallest = chartFloor - digitWidth*float64(longest+1)
	}
	for i, point := range series {
		bar := &c.Columns[i]
		bar.Height = tallest * *cmp.Or(point.Value, new(0.0)) / cmp.Or(highest, 1)
		bar.Top = chartFloor - bar.Height
	}
	return c
}

// newColumn has its texts, and no place yet.
func newColumn(point report.Point, format figureFormat) column {
	number, figure := "–", "none"
	if point.Value != nil {
		number, figure = format(*point.Value)
	}
	switch {
	case point.HasGap && point.Value == nil:
		figure = "unwatched"
	case point.HasGap:
		number, figure = number+"+", "at least "+figure+", partly unwatched"
	}
	return column{Number: number, Title: point.Start.Format("Jan 2") + ": " + figure, HasGap: point.HasGap}
}

func formatCount(value float64) (short, long string) {
	digits := strconv.Itoa(int(value))
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits, digits
}

// formatSeconds takes the largest unit of which there are two, and keeps a tenth of it below ten.
func formatSeconds(seconds float64) (short, long string) {
	value, unit := seconds, "second"
	switch {
	case seconds >= 2*86400:
		value, unit = seconds/86400, "day"
	case seconds >= 2*3600:
		value, unit = seconds/3600, "hour"
	case seconds >= 2*60:
		value, unit = seconds/60, "minute"
	}
	number := strconv.FormatFloat(value, 'f', 0, 64)
	if value < 10 {
		number = strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0")
	}
	if number != "1" {
		unit += "s"
	}
	return number + unit[:1], number + " " + unit
}
