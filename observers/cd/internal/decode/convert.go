package decode

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"lukechampine.com/blake3"

	"github.com/state/state/observers/cd/internal/redact"
)

// newApp keeps what we want of an object. Its error says why the object is malformed.
func newApp(name AppName, o *object) (*App, error) {
	if name.Name == "" {
		return nil, errors.New("it has no name")
	}
	var times timeReader
	var settings settingsReader
	app := &App{
		AppName:       name,
		UID:           o.Metadata.UID,
		Created:       times.read("creationTimestamp", o.Metadata.Created),
		Project:       o.Spec.Project,
		Reconciled:    times.read("reconciledAt", o.Status.ReconciledAt),
		Sync:          o.Status.Sync.Status,
		Health:        o.Status.Health.Status,
		Compared:      o.compared(),
		Settings:      settings.read(o.Status.Sync.ComparedTo, o.Spec.objectSources),
		Deleting:      o.Metadata.Deleted != "",
		Requested:     o.Request != nil && o.Status.Operation.hasEnded(),
		IsMending:     o.Request != nil && len(o.Request.Sync.Resources) > 0,
		HealthMessage: o.healthMessage(),
		HealthSince:   times.read("lastTransitionTime", o.Status.Health.Since),
		Destination: Destination{
			Server:    cmp.Or(redact.URL(o.Spec.Destination.Server), o.Spec.Destination.Name),
			Namespace: o.Spec.Destination.Namespace,
		},
		Message:    o.firstCondition(),
		Sources:    o.Spec.sources(),
		Hydrations: o.Status.hydrations(),
		Managers:   o.managers(),
		Owner:      o.owner(),
		Paths:      o.paths(),
		Unwell:     o.unwellResources(),

		HidesHealth: o.Status.HealthSource == "appTree",
	}
	app.ErrorType, app.ErrorMessage = o.firstError()
	app.InSync = o.Status.isInSync(app.ErrorType)
	if o.Spec.isAutomated() {
		app.Automated = true
		app.SelfHeal = o.Spec.SyncPolicy.Automated.SelfHeal
		app.Prune = o.Spec.SyncPolicy.Automated.Prune
	}
	if o.Status.Resources != nil {
		app.Resources = new(len(o.Status.Resources))
	}
	if o.Metadata.Labels != nil {
		app.Labels = jsonText(o.Metadata.Labels)
	}
	if o.Status.Summary.Images != nil {
		app.Images = jsonText(o.Status.Summary.Images)
	}
	history, err := o.Status.history(&times, &settings)
	if err != nil {
		return nil, err
	}
	app.History = history
	app.Operation = o.operation(&times, &settings)
	app.Digest = digestOf(app)
	return app, times.err
}

func digestOf(app *App) string {
	text, _ := jsonv2.Marshal(app, lenient, jsonv2.OmitZeroStructFields(true))
	sum := blake3.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func (s *objectSpec) isAutomated() bool {
	policy := s.SyncPolicy.Automated
	return policy != nil && (policy.Enabled == nil || *policy.Enabled)
}

func (s *objectSpec) sources() []Source {
	var sources []Source
	all := s.declaredSources()
	for _, declared := range all {
		var reads []string
		if len(all) > 1 { // only then can two of them disagree
			reads = declared.reads(all)
		}
		sources = append(sources, Source{
			TagPrefix: declared.TagPrefix,
			Reads:     strings.Join(reads, "\n"),
			RepoURL:   redact.URL(declared.RepoURL),
			Path:      declared.Path,
			Chart:     declared.Chart,
			Target:    declared.TargetRevision,
		})
	}
	return sources
}

// declaredSources reads whichever of the three ways to declare them the spec uses.
func (s *objectSpec) declaredSources() []objectSource {
	if s.Hydrator != nil {
		hydrated := s.Hydrator.Dry
		hydrated.RepoURL = cmp.Or(s.Hydrator.Sync.RepoURL, hydrated.RepoURL)
		hydrated.Path = s.Hydrator.Sync.Path
		hydrated.TargetRevision = s.Hydrator.Sync.Branch
		return []objectSource{hydrated}
	}
	return s.all()
}

// compared is empty where CD has put the name of the target in place of a revision.
func (o *object) compared() string {
	if o.Status.Sync.Status == SyncUnknown || o.Status.Operation.isLocal() {
		return ""
	}
	revision := o.Status.Sync.joined()
	sources := o.Spec.declaredSources()
	if len(sources) == 1 && revision == sources[0].TargetRevision && sources[0].isGit() && !MayBeCommit(revision) {
		return ""
	}
	return revision
}

func (s objectSource) isGit() bool { return Source{RepoURL: s.RepoURL, Chart: s.Chart}.IsGit() }

func (s *objectStatus) history(times *timeReader, settings *settingsReader) ([]Deploy, error) {
	history := make([]Deploy, 0, len(s.History))
	for _, entry := range s.History {
		if entry.DeployedAt == "" || entry.ID < 0 {
			return nil, errors.New("a history entry has no deployedAt, or no valid id")
		}
		history = append(history, Deploy{
			ID:         entry.ID,
			Revision:   entry.joined(),
			StartedAt:  times.read("deployStartedAt", entry.StartedAt),
			DeployedAt: times.read("deployedAt", entry.DeployedAt),
			By:         entry.InitiatedBy,
			Settings:   settings.read(entry.objectSources),
		})
	}
	// CD appends, so rising ids are the true order even where its clock has jumped.
	if !slices.IsSortedFunc(history, func(a, b Deploy) int { return cmp.Compare(a.ID, b.ID) }) {
		slices.SortStableFunc(history, func(a, b Deploy) int { return strings.Compare(a.DeployedAt, b.DeployedAt) })
	}
	return history, nil
}

// hydrations also pair a commit that the hydrator has passed over, since it changes nothing of the app, with what was
// rendered last. That holds only if nothing has failed or begun since.
func (s *objectStatus) hydrations() []Hydration {
	h := s.Hydrator
	candidates := []Hydration{h.Last, h.Current.Hydration}
	if h.Current.Phase == "" || h.Current.Phase == "Hydrated" {
		candidates = append(candidates, Hydration{Dry: h.Compared, Hydrated: h.Last.Hydrated})
	}
	var pairs []Hydration
	for _, pair := range candidates {
		if pair.Dry != "" && pair.Hydrated != "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (o *object) owner() string {
	for _, owner := range o.Metadata.Owners {
		if owner.Kind == "ApplicationSet" {
			return owner.Name
		}
	}
	return ""
}

func (o *object) firstCondition() string {
	if len(o.Status.Conditions) == 0 {
		return ""
	}
	first := o.Status.Conditions[0]
	return first.Type + ": " + redact.Message(first.Message, o.secrets)
}

// firstError leaves out the conditions that are only warnings.
func (o *object) firstError() (conditionType, message string) {
	for _, condition := range o.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return condition.Type, redact.Message(condition.Message, o.secrets)
		}
	}
	if hydration := o.Status.Hydrator.Current; hydration.Phase == Failed && o.Spec.Hydrator != nil {
		commit := strings.TrimPrefix(hydration.Dry+": ", ": ")
		return HydrationError, commit + redact.Message(hydration.Message, o.secrets)
	}
	return "", ""
}

// healthMessage is the app's own, or else that of the first resource whose health is the app's.
func (o *object) healthMessage() string {
	health := o.Status.Health
	if health.Status == Healthy {
		return ""
	}
	message := health.Message
	for _, r := range o.Status.Resources {
		if message == "" && health.Status != "" && r.Health.Status == health.Status {
			message = strings.TrimSuffix(r.Kind+"/"+r.Name+": "+r.Health.Message, ": ")
		}
	}
	return redact.Message(message, o.secrets)
}

// isInSync also holds where all that differs is resources that await a prune. Hooks seem to await one too, and so
// does everything while CD can't compare.
func (s *objectStatus) isInSync(errorType string) bool {
	if s.Sync.Status != OutOfSync || errorType == "ComparisonError" {
		return s.Sync.Status == Synced
	}
	isWanted := func(r objectResource) bool { return r.differs() && !r.RequiresPruning }
	return slices.ContainsFunc(s.Resources, objectResource.differs) && !slices.ContainsFunc(s.Resources, isWanted)
}

func (r revisions) joined() string {
	if len(r.Revisions) > 0 {
		return strings.Join(r.Revisions, ",")
	}
	return r.Revision
}

// A timeReader formats times as the store does, and remembers the first that isn't one.
type timeReader struct{ err error }

func (r *timeReader) read(field, text string) string {
	if text == "" {
		return ""
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s is not a time", field)
	}
	return at.UTC().Format(time.RFC3339)
}

func jsonText[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
