package server

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

const appsPerMatrix = 30

// A matrix is applications by environments.
type matrix struct {
	Stages []string
	Rows   []matrixRow
	Pager  pageLinks
}

type matrixRow struct {
	Name  string
	Cells []matrixCell // one for each stage
}

type matrixCell struct {
	Stage    string
	Versions []string // none where the stage lacks the app
	Title    string   // each cluster, with the whole names of its images
	Differs  bool     // from the environment before it
	IsOld    bool
}

func (v *visit) newMatrix(all service.Environments) matrix {
	pager := newPager(v.form, "from", appsPerMatrix)
	apps := pagedOf(pager, report.PageOf(all.Apps, pager.Range))
	m := matrix{Stages: all.Stages, Pager: apps.Pager}
	for _, app := range apps.Rows {
		m.Rows = append(m.Rows, v.newMatrixRow(app, all.Stages))
	}
	return m
}

// newMatrixRow compares the versions as they are shown, so what looks equal is never marked.
func (v *visit) newMatrixRow(app service.StagedApp, stages []string) matrixRow {
	var everywhere []image
	for _, stage := range stages {
		everywhere = append(everywhere, imagesOf(app.ByStage[stage])...)
	}
	row := matrixRow{Name: app.Name}
	var before []string
	for _, stage := range stages {
		cell := matrixCell{Stage: stage}
		for _, p := range app.ByStage[stage] {
			cell.Title += p.Cluster + ": " + p.Version + "\n"
			cell.IsOld = cell.IsOld || v.board.IsClusterUnseen(p.Cluster)
		}
		for _, running := range imagesOf(app.ByStage[stage]) {
			cell.Versions = append(cell.Versions, running.among(everywhere))
		}
		slices.Sort(cell.Versions)
		cell.Versions = slices.Compact(cell.Versions)
		if cell.Versions != nil {
			cell.Differs = before != nil && !slices.Equal(before, cell.Versions)
			before = cell.Versions
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

// An image is without its registry and folders, which each environment may have its own of. A revision is only a name.
type image struct{ name, tag, digest string }

func imagesOf(placements []service.Placement) (images []image) {
	for _, p := range placements {
		for reference := range strings.SplitSeq(p.Version, ", ") {
			tagged, digest, _ := strings.Cut(path.Base(cmp.Or(reference, "nothing")), "@")
			name, tag, _ := strings.Cut(tagged, ":")
			images = append(images, image{name, tag, strings.TrimPrefix(digest, "sha256:")})
		}
	}
	return images
}

// among is its tag, with its name and its digest only where it takes those to tell it from the others.
func (i image) among(others []image) string {
	hasOtherName := func(other image) bool { return other.name != i.name }
	hasOtherDigest := func(other image) bool {
		return other.name == i.name && other.tag == i.tag && other.digest != "" && other.digest != i.digest
	}
	text := checkout.Short(i.tag)
	if i.tag == "" || slices.ContainsFunc(others, hasOtherName) {
		text = strings.TrimSuffix(checkout.Short(i.name)+":"+text, ":")
	}
	if i.digest != "" && (i.tag == "" || slices.ContainsFunc(others, hasOtherDigest)) {
		text += "@" + checkout.Short(i.digest)
	}
	return text
}
