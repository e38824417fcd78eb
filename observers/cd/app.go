package cd

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lukechampine.com/blake3"
)

type appName struct{ group, namespace, name string }

// An app is what we keep of an Application, with its secrets gone. Its digest is over the exported fields.
type app struct {
	appName
	digest string
	head   string // what its sources' targets resolve to, if git was asked

	UID, Created, Project, Reconciled string
	Sync, Health, Compared, Message   string
	Labels, Images                    string // JSON
	Automated, SelfHeal               bool
	Resources                         *int
	Sources                           []source
	History                           []deploy // oldest first
	Operation                         *operation
	Hydrations                        []hydration
}

type source struct{ RepoURL, Path, Chart, Target string }

// noHistoryID marks a deploy that is known only from its sync.
const noHistoryID = -1

type deploy struct {
	ID                              int64
	Revision, StartedAt, DeployedAt string
	By                              initiator
}

type operation struct {
	StartedAt, FinishedAt, Phase, Message, Revision string
	DryRun, Partial                                 bool
	Retries                                         int
	By                                              initiator
}

func (r revisions) joined() string {
	if len(r.Revisions) > 0 {
		return strings.Join(r.Revisions, ",")
	}
	return r.Revision
}

// add takes one object into the sighting. decodeErr is what decoding said of a field of the wrong type.
func (s *sighting) add(o *object, decodeErr error) {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	if o.Kind == "" && slices.Contains(groups, group) { // it may be one, which must not count as gone
		o.Kind, decodeErr = "Application", &json.UnmarshalTypeError{Field: "kind"}
	}
	if o.Kind != "Application" || !slices.Contains(groups, group) {
		s.skipped++
		return
	}
	name := appName{group, o.Metadata.Namespace, o.Metadata.Name}
	a, err := newApp(name, o)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](decodeErr); ok {
		err = fmt.Errorf("%s is missing or has the wrong type", wrong.Field) // its value may be a secret
	}
	if err != nil {
		s.malformed = append(s.malformed, name)
		s.warnings = append(s.warnings, fmt.Sprintf("%s/%s is malformed, and was passed over: %v", name.namespace, name.name, err))
		return
	}
	s.apps = append(s.apps, a)
}

// A timeReader spells times as the store does, and remembers the first that isn't one.
type timeReader struct{ err error }

func (r *timeReader) read(field, text string) string {
	if text == "" {
		return ""
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is not a time", field))
	}
	return at.UTC().Format(time.RFC3339)
}

func newApp(name appName, o *object) (*app, error) {
	if name.name == "" {
		return nil, errors.New("it has no name")
	}
	var times timeReader
	status := &o.Status
	a := &app{
		appName: name, UID: o.Metadata.UID, Project: o.Spec.Project, Sources: o.Spec.sources(),
		Created: times.read("creationTimestamp", o.Metadata.Created), Reconciled: times.read("reconciledAt", status.ReconciledAt),
		Sync: status.Sync.Status, Health: status.Health.Status,
	}
	if a.Sync != "Unknown" { // then it may hold a branch's name
		a.Compared = status.Sync.joined()
	}
	if policy := o.Spec.SyncPolicy.Automated; policy != nil && (policy.Enabled == nil || *policy.Enabled) {
		a.Automated, a.SelfHeal = true, policy.SelfHeal
	}
	if status.Resources != nil {
		a.Resources = new(len(status.Resources))
	}
	if o.Metadata.Labels != nil {
		a.Labels = jsonText(o.Metadata.Labels)
	}
	if status.Summary.Images != nil {
		a.Images = jsonText(status.Summary.Images)
	}
	if len(status.Conditions) > 0 {
		a.Message = status.Conditions[0].Type + ": " + o.redact(status.Conditions[0].Message)
	}
	for _, entry := range status.History {
		if entry.DeployedAt == "" || entry.ID < 0 {
			return nil, errors.New("a history entry has no deployedAt, or no valid id")
		}
		a.History = append(a.History, deploy{
			ID: entry.ID, Revision: entry.joined(), By: entry.InitiatedBy,
			StartedAt: times.read("deployStartedAt", entry.StartedAt), DeployedAt: times.read("deployedAt", entry.DeployedAt),
		})
	}
	slices.SortStableFunc(a.History, func(x, y deploy) int { return strings.Compare(x.DeployedAt, y.DeployedAt) })
	a.Operation = newOperation(o, &times)
	for _, pair := range []hydration{status.Hydrator.Last, status.Hydrator.Current} {
		if pair.Dry != "" && pair.Hydrated != "" {
			a.Hydrations = append(a.Hydrations, pair)
		}
	}
	sum := blake3.Sum256([]byte(jsonText(a)))
	a.digest = hex.EncodeToString(sum[:16])
	return a, times.err
}

func newOperation(o *object, times *timeReader) *operation {
	state := o.Status.Operation
	if state == nil || state.StartedAt == "" {
		return nil
	}
	request := state.Request.Sync
	op := &operation{
		StartedAt: times.read("startedAt", state.StartedAt), Phase: state.Phase, Message: o.redact(state.Message),
		Revision: cmp.Or(state.Result.joined(), request.joined()),
		DryRun:   request.DryRun, Partial: len(request.Resources) > 0, Retries: state.Retries, By: state.Request.InitiatedBy,
	}
	if op.Phase != "Running" && op.Phase != "Terminating" { // one that waits to retry has a finishedAt too
		op.FinishedAt = times.read("finishedAt", state.FinishedAt)
	}
	return op
}

func (s *objectSpec) declaredSources() []objectSource {
	switch {
	case s.Hydrator != nil:
		hydrated := s.Hydrator.Dry
		hydrated.RepoURL = cmp.Or(s.Hydrator.Sync.RepoURL, hydrated.RepoURL)
		hydrated.Path, hydrated.TargetRevision = s.Hydrator.Sync.Path, s.Hydrator.Sync.Branch
		return []objectSource{hydrated}
	case len(s.Sources) == 0 && s.Source != nil:
		return []objectSource{*s.Source}
	}
	return s.Sources
}

func (s *objectSpec) sources() []source {
	var sources []source
	for _, declared := range s.declaredSources() {
		sources = append(sources, source{cleanRepoURL(declared.RepoURL), declared.Path, declared.Chart, declared.TargetRevision})
	}
	return sources
}

// isGit tells a repository from a chart or an image, whose revision is not a commit.
func (s source) isGit() bool { return s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://") }

func jsonText[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
