package osv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An Advisory is what is kept of a record.
type Advisory struct {
	ID       string
	CVEs     []string
	Summary  string
	Severity Severity

	Published, Modified, Withdrawn string

	Releases []Release
	Ranges   []Range // none if it is withdrawn
}

type record struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Details string `json:"details"`

	Published time.Time `json:"published"`
	Modified  time.Time `json:"modified"`
	Withdrawn time.Time `json:"withdrawn"`

	Aliases  []string `json:"aliases"`
	Upstream []string `json:"upstream"`
	Related  []string `json:"related"`

	Scores   []score    `json:"severity"`
	Database rating     `json:"database_specific"`
	Affected []affected `json:"affected"`
}

type affected struct {
	Package struct {
		Ecosystem string `json:"ecosystem"`
		Name      string `json:"name"`
	} `json:"package"`
	Scores   []score  `json:"severity"`
	Rating   rating   `json:"ecosystem_specific"`
	Versions []string `json:"versions"`
	Ranges   []struct {
		Type   string  `json:"type"`
		Events []event `json:"events"`
	} `json:"ranges"`
}

// Parse reads one record. It returns nil for one that is about none of the releases to keep.
func Parse(text []byte, keeps func(Release) bool) (*Advisory, error) {
	var r record
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &r); err != nil {
		return nil, err
	}
	if r.ID == "" {
		return nil, errors.New("it has no id")
	}
	a := &Advisory{
		ID:        r.ID,
		CVEs:      r.cves(),
		Summary:   firstLine(cmp.Or(r.Summary, r.Details)),
		Published: timeText(cmp.Or(r.Published, r.Modified)),
		Modified:  timeText(r.Modified),
		Withdrawn: timeText(r.Withdrawn),
	}
	for _, entry := range r.Affected {
		if release, isPro := releaseIn(entry.Package.Ecosystem); release != "" && keeps(release) {
			a.add(&r, entry, release, isPro)
		}
	}
	if a.Releases == nil && a.Withdrawn == "" { // one that is withdrawn may have lost its packages
		return nil, nil
	}
	if len(a.Ranges) == 0 {
		a.Severity = r.severity(affected{})
	}
	if a.Withdrawn != "" {
		a.Ranges = nil
	}
	return a, nil
}

func (a *Advisory) add(r *record, entry affected, release Release, isPro bool) {
	if !slices.Contains(a.Releases, release) {
		a.Releases = append(a.Releases, release)
	}
	isPlainTwin := func(other affected) bool {
		itsRelease, isAlsoPro := releaseIn(other.Package.Ecosystem)
		return itsRelease == release && !isAlsoPro
	}
	isSamePackage := func(other affected) bool { return other.Package.Name == entry.Package.Name && isPlainTwin(other) }
	if isPro && slices.ContainsFunc(r.Affected, isSamePackage) {
		return
	}
	severity := r.severity(entry)
	a.Severity = worse(a.Severity, severity)
	for _, versions := range entry.intervals(release.Distribution().Manager) {
		one := Range{Release: release, Package: entry.Package.Name, Interval: versions, Severity: severity}
		if isModular(versions.Fixed) {
			one.Streams = strings.Join(streamName.FindAllString(r.Summary, -1), " ")
		}
		a.Ranges = append(a.Ranges, one)
	}
}

var cveID = regexp.MustCompile(`CVE-\d{4}-\d{4,}`)

// cves takes the related ones only where it has no others. AlmaLinux has its own there, and others have mere
// neighbours.
func (r *record) cves() []string {
	found := cveID.FindAllString(strings.Join(slices.Concat([]string{r.ID}, r.Aliases, r.Upstream), " "), -1)
	if found == nil {
		found = cveID.FindAllString(strings.Join(r.Related, " "), -1)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func firstLine(text string) string {
	const maxBytes = 200
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > maxBytes {
		return strings.ToValidUTF8(line[:maxBytes], "") + "…"
	}
	return strings.Clone(line)
}

func timeText(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}
