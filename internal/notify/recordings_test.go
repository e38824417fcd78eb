package notify_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/observers/cd"
)

const recordings = "../../observers/cd/testdata/controller/"

// What a receiver hears of each recording, without the app's name. After a semicolon is what it hears once the app has
// stayed as it was for longer than its grace.
var newsOfRecordings = map[string]string{
	"bad-image": "began unhealthy Degraded, ended unhealthy, began unhealthy Degraded, ended unhealthy, " +
		"began unhealthy Degraded, ended unhealthy;",
	"comparison-error":    "began app-error ComparisonError, ended app-error;",
	"degraded-recovered":  "began unhealthy Degraded, ended unhealthy;",
	"delete-recreate":     ";",
	"first-sync":          ";",
	"fix-rides-self-heal": ";",
	"half-applied":        "began failed-sync Failed, ended failed-sync;",
	"helm-parameters":     ";began behind at",
	"helm-secret":         "began app-error ComparisonError, changed failed-sync Error, ended app-error;",
	"local-sync":          ";",
	"monorepo-self-heal":  ";",
	"multi-source-pinned": ";",
	"postsync-hook-fails": "began failed-sync Failed, ended failed-sync;",
	"promotion":           ";",
	"prune-pending":       ";began behind at",
	"retry-forever":       "began failed-sync retrying;changed behind at",
	"rollback":            ";",
	"same-second":         "began failed-sync Failed, ended failed-sync;",
	"skipped-commit":      ";",
	"terminate":           "began failed-sync cancelled, changed failed-sync Failed, ended failed-sync;",
}

func TestEveryOutageOfTheRealControllerIsSentOnce(t *testing.T) {
	stories, err := os.ReadDir(recordings)
	testbed.Must(t, err)
	for _, story := range stories {
		for how, read := range map[string]func(*testing.T, string) []string{"polls": polls, "events": events} {
			t.Run(story.Name()+"/"+how, func(t *testing.T) {
				t.Parallel()
				got := replay(t, read(t, recordings+story.Name()))
				if got = strings.ReplaceAll(got, " "+story.Name(), ""); got != newsOfRecordings[story.Name()] {
					t.Errorf("\n got: %s\nwant: %s", got, newsOfRecordings[story.Name()])
				}
			})
		}
	}
}

func replay(t *testing.T, listings []string) string {
	p := newPager(t, oneReceiver)
	p.Later(time.Date(2026, 12, 26, 9, 0, 0, 0, time.UTC).Sub(p.Now))
	see := func(listing string) {
		p.Write("listing.json", listing)
		cluster := cd.Cluster{Name: "prod", From: p.Path("listing.json"), RequireApps: new(false), Every: time.Hour}
		cluster.StaleAfter = new(time.Duration(0))
		_, err := cd.Observe(t.Context(), p.Store, cluster)
		testbed.Must(t, err)
		p.notify()
	}
	for _, listing := range listings {
		see(listing)
	}
	during := p.heard()
	p.Later(16 * time.Minute)
	see(listings[len(listings)-1])
	return during + ";" + p.heard()
}

func polls(t *testing.T, story string) (listings []string) {
	paths, _ := filepath.Glob(story + "/poll-*.json")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		testbed.Must(t, err)
		listings = append(listings, string(text))
	}
	return listings
}

// events gives the cluster as it was after each event of a watch.
func events(t *testing.T, story string) (listings []string) {
	text, err := os.ReadFile(story + "/events.jsonl")
	testbed.Must(t, err)
	apps := map[string]string{}
	for line := range bytes.Lines(text) {
		var event struct {
			Type   string
			Object json.RawMessage
		}
		var app struct{ Metadata struct{ Name string } }
		testbed.Must(t, errors.Join(json.Unmarshal(line, &event), json.Unmarshal(event.Object, &app)))
		apps[app.Metadata.Name] = string(event.Object)
		if event.Type == "DELETED" {
			delete(apps, app.Metadata.Name)
		}
		items := strings.Join(slices.Collect(maps.Values(apps)), ",")
		listings = append(listings, `{"apiVersion": "v1", "kind": "List", "items": [`+items+`]}`)
	}
	return listings
}
