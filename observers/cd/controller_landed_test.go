package cd_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

func (s story) landing(t *testing.T, p *fixture.Project, checkout string, q landingQuestion) cd.Landing {
	seen, err := cd.Observe(t.Context(), p.Store, cd.Cluster{From: s.poll(q.AfterPoll)})
	testbed.Must(t, err)
	commit, err := cd.ResolveRevision(t.Context(), q.Commit, checkout)
	testbed.Must(t, err)
	apps := cd.AppChoice{Names: []string{q.App}}
	running, err := cd.ReadRunning(t.Context(), p.Store, []*cd.Report{seen}, apps)
	testbed.Must(t, err)
	landings, err := cd.Landed(t.Context(), running, commit, checkout)
	testbed.Must(t, err)
	return landings[0]
}

func exitOf(landing cd.Landing) int {
	switch {
	case landing.Landed == nil:
		return 3
	case *landing.Landed:
		return 0
	}
	return 2
}

func TestLandedIsHonestOnAFreshStoreAndOnAnOldOne(t *testing.T) {
	forEachStory(t, func(t *testing.T, s story) {
		checkout := s.clone(t)
		for _, q := range readAnswers(t, string(s)).Landed {
			old := afterTheStories(t)
			for _, poll := range s.polls()[:q.AfterPoll-1] {
				observePoll(t, old, poll)
			}
			for age, p := range map[string]*fixture.Project{"fresh": afterTheStories(t), "old": old} {
				if landing := s.landing(t, p, checkout, q); !slices.Contains(q.Exit, exitOf(landing)) {
					t.Errorf("%+v on a %s store: %s", q, age, landing.Detail)
				}
			}
		}
	})
}

func TestLandedSaysWhyNot(t *testing.T) {
	for _, c := range []struct {
		story, commit string
		poll          int
		says          string
		forGood       bool
	}{
		{"postsync-hook-fails", "c2", 2, "is Running", false},
		{"postsync-hook-fails", "c2", 3, "specified backoff limit", true},
		{"half-applied", "c2", 3, "must be between 1 and 65535", true},
		{"retry-forever", "c2", 2, "must be between 1 and 65535", false},
		{"comparison-error", "c2", 2, "error converting YAML to JSON", false},
		{"prune-pending", "c4", 4, "auto-sync is off", false},
		{"terminate", "c2", 3, "was cancelled", true},
		{"multi-source-pinned", "c2", 2, "it changes app/", false},
		{"local-sync", "c1", 2, "local manifests", false},
	} {
		s := storyNamed(c.story)
		q := landingQuestion{AfterPoll: c.poll, Commit: c.commit, App: "*"}
		got := s.landing(t, afterTheStories(t), s.clone(t), q)
		if exitOf(got) != 2 || !strings.Contains(got.Detail, c.says) || got.FailedForGood != c.forGood {
			t.Errorf("%+v: exit %d, for good %t: %s", c, exitOf(got), got.FailedForGood, got.Detail)
		}
	}
}

// landedAfter asks about a commit in the last of some objects, with a store that has seen the others.
func (s story) landedAfter(t *testing.T, commit string, objects ...*unstructured.Unstructured) cd.Landing {
	p := afterTheStories(t)
	var seen *cd.Report
	for _, object := range objects {
		text, err := object.MarshalJSON()
		testbed.Must(t, err)
		seen = seeText(t, p, cd.Cluster{}, string(text))
	}
	checkout := s.clone(t)
	commit, err := cd.ResolveRevision(t.Context(), commit, checkout)
	testbed.Must(t, err)
	apps := cd.AppChoice{Names: []string{"*"}}
	running, err := cd.ReadRunning(t.Context(), p.Store, []*cd.Report{seen}, apps)
	testbed.Must(t, err)
	landings, err := cd.Landed(t.Context(), running, commit, checkout)
	testbed.Must(t, err)
	return landings[0]
}

func TestLandedBetweenTheListings(t *testing.T) {
	for _, c := range []struct {
		story, commit string
		event, exit   int
	}{
		// The health is still that of the revision before.
		{"multi-source-pinned", "c3", 26, 2},
		{"rollback", "c1", 27, 2},
		{"fix-rides-self-heal", "c2", 21, 2},
		// Only the other source is being synced.
		{"multi-source-pinned", "c1", 16, 0},
	} {
		s := storyNamed(c.story)
		var objects []*unstructured.Unstructured
		for _, event := range s.events(t)[:c.event+1] {
			objects = append(objects, event.Object)
		}
		for _, seen := range [][]*unstructured.Unstructured{objects, objects[c.event:]} {
			if got := s.landedAfter(t, c.commit, seen...); exitOf(got) != c.exit {
				t.Errorf("%+v after %d events: %s", c, len(seen), got.Detail)
			}
		}
	}
}

// withSelectiveSync returns a poll's app before and after a sync of its Deployment alone.
func (s story) withSelectiveSync(t *testing.T, poll int, revision, sync string) []*unstructured.Unstructured {
	var listing unstructured.UnstructuredList
	testbed.Must(t, listing.UnmarshalJSON([]byte(readFile(t, s.poll(poll)))))
	before := &listing.Items[0]
	after := before.DeepCopy()
	var operation map[string]any
	testbed.Must(t, json.Unmarshal(fmt.Appendf(nil, `{
		"phase": "Succeeded", "startedAt": "2026-12-26T08:50:00Z", "finishedAt": "2026-12-26T08:50:01Z",
		"operation": {"sync": {"resources": [{"kind": "Deployment", "name": "web"}]}},
		"syncResult": {
			"revision": %q,
			"resources": [{"kind": "Deployment", "name": "web", "status": "Synced", "message": "configured"}]
		}
	}`, revision), &operation))
	testbed.Must(t, unstructured.SetNestedMap(after.Object, operation, "status", "operationState"))
	testbed.Must(t, unstructured.SetNestedField(after.Object, sync, "status", "sync", "status"))
	testbed.Must(t, unstructured.SetNestedField(after.Object, "2026-12-26T08:50:05Z", "status", "reconciledAt"))
	return []*unstructured.Unstructured{before, after}
}

func TestASelectiveSyncNeitherMendsAFailedHookNorKeepsWhatItTookBack(t *testing.T) {
	for _, c := range []struct{ story, to, sync string }{
		{"postsync-hook-fails", "c2", "Synced"},
		{"rollback", "c1", "OutOfSync"},
	} {
		s := storyNamed(c.story)
		revision, err := cd.ResolveRevision(t.Context(), c.to, s.clone(t))
		testbed.Must(t, err)
		objects := s.withSelectiveSync(t, 3, revision, c.sync)
		for _, seen := range [][]*unstructured.Unstructured{objects, objects[1:]} {
			if got := s.landedAfter(t, "c2", seen...); exitOf(got) == 0 {
				t.Errorf("%+v after %d looks: %s", c, len(seen), got.Detail)
			}
		}
	}
}

// What depends on an app runs only when landed would say yes, and an app that it refuses for good has a problem.
func TestAUnitAndTheProblemsAgreeWithLanded(t *testing.T) {
	forEachStory(t, func(t *testing.T, s story) {
		p := afterTheStories(t)
		for _, poll := range s.polls() {
			seen := seeText(t, p, cd.Cluster{}, readFile(t, poll))
			if !strings.Contains(readFile(t, poll), `"Application"`) {
				continue
			}
			running, err := cd.ReadRunning(t.Context(), p.Store, []*cd.Report{seen}, cd.AppChoice{Names: []string{"*"}})
			testbed.Must(t, err)
			for _, app := range running {
				wantAgreement(t, p, app)
			}
		}
	})
}

func wantAgreement(t *testing.T, p *fixture.Project, app cd.Running) {
	if app.Live.Revision == nil || len(*app.Live.Revision) != len(a) {
		return
	}
	landings, err := cd.Landed(t.Context(), []cd.Running{app}, *app.Live.Revision, "")
	testbed.Must(t, err)
	landing := landings[0]
	p.Load(fmt.Sprintf("resources: {app: {type: application, name: %s, cluster: prod}}", app.Name))
	if p.Rows("select condition from units") == "current" && exitOf(landing) != 0 {
		t.Errorf("the unit is current, but: %s", landing.Detail)
	}
	if landing.FailedForGood && p.Rows("select count(*) from problems where kind = 'failed-sync'") == "0" {
		t.Errorf("no problem, but: %s", landing.Detail)
	}
}
