package soak

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/state/state/internal/testbed"
)

// An outage is a problem to stage. Each has a subject of its own, since one that comes again would be flapping.
type outage struct {
	kind, subject string
	begin, end    func()
}

// outages has a list for each kind.
func (f *fleet) outages() [][]outage {
	var drifts, losses, apps []outage
	for i := factMachines; i < machineCount; i += 2 {
		drifts = append(drifts, f.drift(i))
		losses = append(losses, f.loss(i+1))
	}
	for _, app := range f.apps[:stagedApps] {
		apps = append(apps, f.degradation(app))
	}
	return [][]outage{drifts, losses, apps}
}

func (f *fleet) drift(machine int) outage {
	motd := f.home(machine) + "/motd"
	return outage{
		kind:    "drift",
		subject: fmt.Sprint("motd@m", machine),
		begin:   func() { f.write(motd, "go away") },
		end:     func() { f.write(motd, "welcome") },
	}
}

func (f *fleet) loss(machine int) outage {
	return outage{
		kind:    "unreachable",
		subject: fmt.Sprint("m", machine),
		begin:   func() { testbed.Must(f.t, os.Remove(f.door(machine))) },
		end:     func() { testbed.Must(f.t, os.Symlink(".", f.door(machine))) },
	}
}

func (f *fleet) degradation(app *testbed.App) outage {
	setHealth := func(health string) {
		app.Health = health
		f.kube.Put(app.Compare(app.Compared, app.Sync))
	}
	return outage{
		kind:    "unhealthy",
		subject: "prod/argocd/" + app.Name,
		begin:   func() { setHealth("Degraded") },
		end:     func() { setHealth("Healthy") },
	}
}

// stage spreads the outages over the whole run. Each lasts until the receivers have heard of it, and a while more.
// What they never hear is left for the inbox to judge.
func (s *soak) stage(ctx context.Context, outages []outage) {
	random := s.random(outages[0].kind)
	share := s.length * 12 / 10 / time.Duration(len(outages)) // with the kills before and after
	for _, o := range outages {
		if !sleep(ctx, upTo(random, share)) {
			return
		}
		s.inbox.expect(o)
		o.begin()
		eventually(func() bool { return s.inbox.allHeard(o.subject, "began") })
		sleep(ctx, upTo(random, share))
		o.end()
		eventually(func() bool { return s.inbox.allHeard(o.subject, "ended") })
	}
}
