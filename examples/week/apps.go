package main

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"time"
)

// An app plays one Application's controller.
type app struct {
	name, project, health string
	commits, live         int
	history               []string
	nextID                int
	operation             string
}

func (a *app) commit(number int) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, a.name, number)))
}

// push makes a commit and syncs it, which fails if there is a message.
func (a *app) push(at time.Time, user, failure string) {
	a.commits++
	by, phase := `{"automated": true}`, "Failed"
	if user != "" {
		by = fmt.Sprintf(`{"username": %q}`, user)
	}
	started, finished := at.UTC().Format(time.RFC3339), at.Add(40*time.Second).UTC().Format(time.RFC3339)
	if failure == "" {
		a.history = append(a.history, fmt.Sprintf(`{"id": %d, "revision": %q, "deployStartedAt": %q, "deployedAt": %q, "initiatedBy": %s}`,
			a.nextID, a.commit(a.commits), started, finished, by))
		a.history, a.live, a.nextID, phase = a.history[max(0, len(a.history)-10):], a.commits, a.nextID+1, "Succeeded"
	}
	a.operation = fmt.Sprintf(`{"phase": %q, "message": %q, "startedAt": %q, "finishedAt": %q, "operation": {"initiatedBy": %s, "sync": {"revision": %q}}}`,
		phase, failure, started, finished, by, a.commit(a.commits))
}

// deploys are what happens in the clusters.
func (w *week) deploys(hour int) {
	for _, cluster := range []string{"prod", "staging"} {
		for i, name := range []string{"shop-api", "shop-web", "search", "billing"} {
			if hour == 0 {
				w.clusters[cluster] = append(w.clusters[cluster], &app{name: name, project: []string{"shop", "platform"}[i/2], health: "Healthy"})
			}
			if every := map[string]int{"prod": 19, "staging": 11}[cluster] + 6*i; hour%every == 0 && (hour < 155 || cluster != "prod") {
				w.clusters[cluster][i].push(w.now.Add(-time.Duration(20+7*i)*time.Minute), "", "")
			}
		}
	}
	api, search, billing := w.clusters["prod"][0], w.clusters["prod"][2], w.clusters["prod"][3]
	switch hour {
	case 58:
		api.health = "Degraded"
	case 64:
		api.health = "Healthy"
		api.push(w.now.Add(-10*time.Minute), "on-call", "")
	case 88, 164:
		api.push(w.now.Add(-15*time.Minute), "", "the hook Job/migrate has reached its backoff limit")
	case 120: // more than CD's history holds, between two observations
		for minute := 55; minute > 15; minute -= 3 {
			search.push(w.now.Add(-time.Duration(minute)*time.Minute), "", "")
		}
	case 166:
		billing.health = "Degraded"
	}
}

func listing(apps []*app, now time.Time) []byte {
	items := make([]string, len(apps))
	for i, a := range apps {
		sync := "Synced"
		if a.live != a.commits {
			sync = "OutOfSync"
		}
		items[i] = fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": %q, "namespace": "argocd"},
 "spec": {"project": %q, "source": {"repoURL": "https://git.example.com/shop/deploy.git", "path": "apps/%s", "targetRevision": "main"}, "syncPolicy": {"automated": {}}},
 "status": {"reconciledAt": %q, "sync": {"status": %q, "revision": %q}, "health": {"status": %q}, "history": [%s], "operationState": %s}}`,
			a.name, a.project, a.name, now.UTC().Format(time.RFC3339), sync, a.commit(a.commits), a.health, strings.Join(a.history, ","), a.operation)
	}
	return fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "List", "items": [%s]}`+"\n", strings.Join(items, ",\n"))
}
