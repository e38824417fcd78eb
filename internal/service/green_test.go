package service_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
)

// Files stand for what can go wrong with a machine: NAME.down, NAME.hung, and the lack of NAME.running.
const faultyFleet = `
machines:
  a: {exec: [sh, -c, 'test ! -e a.down && exec "$@"', sh]}
  b: {exec: [sh, -c, 'test ! -e b.down && exec "$@"', sh]}
resources:
  up:
    type: task
    machine: all
    timeout: 1
    completion_check: 'test ! -e {{machine.name}}.hung || sleep 9; test -e {{machine.name}}.running'
  conf: {type: file, path: conf, content: "%d"}
  reload: {type: task, triggers: [conf], command: 'test ! -e reload.breaks', completion_check: 'true'}`

const day = 24 * time.Hour

var machines = []string{"a", "b"}

// A sight is the model's memory of the last poll of one thing.
type sight struct {
	at           time.Time
	seen, right  bool
	clockWasFast bool
}

// A world is a fleet and a cluster to which faults happen, with a model of what has been seen of them.
type world struct {
	*fixture.Project
	t       *testing.T
	random  *rand.Rand
	service *service.Service
	server  *testbed.Kube
	proxy   *testbed.LossyProxy
	cluster cd.Cluster
	app     *testbed.App

	sights      map[string]sight // by machine, and of the cluster
	version     int
	applyFailed bool
	began       time.Time
	maxPause    time.Duration // from the beginning to the last run: no schedule can be slower than that
	story       []string
}

func TestRandomFaultsAreNeverGreen(t *testing.T) {
	server := testbed.StartKube(t)
	server.InstallCRD("argoproj.io", "Application")
	ended := map[service.ExitStatus]int{}
	for seed := range fixture.Seeds(8) {
		w := newWorld(t, server, seed)
		for range 25 {
			w.happen()
			ended[w.compare()]++
		}
	}
	if len(ended) < 3 && !testing.Short() {
		t.Errorf("the faults never led to each of green, wrong and unseen: %v", ended)
	}
}

func newWorld(t *testing.T, server *testbed.Kube, seed uint64) *world {
	w := &world{t: t, server: server, random: rand.New(rand.NewPCG(seed, 14)), sights: map[string]sight{}}
	w.story = []string{fmt.Sprint("seed ", seed)}
	w.Project, w.service = newProject(t, fmt.Sprintf(faultyFleet, 0))
	t.Setenv("XDG_STATE_HOME", w.Path("xdg"))
	w.began = w.Now
	w.proxy = testbed.StartLossyProxy(t, server)
	w.app = testbed.NewApp("web").Deploy("1")
	w.app.Namespace = fmt.Sprint("seed-", seed)
	w.cluster = cd.Cluster{Kubeconfig: w.proxy.Kubeconfig, Namespaces: []string{w.app.Namespace}}
	w.cluster.StaleAfter = new(time.Duration(0))
	server.Namespace(w.app.Namespace)
	w.mend()
	return w
}

func (w *world) happen() {
	machine := machines[w.random.IntN(len(machines))]
	events := []struct {
		name string
		do   func()
	}{
		{machine + " goes down", func() { w.Write(machine+".down", "") }},
		{machine + " hangs", func() { w.Write(machine+".hung", "") }},
		{machine + " breaks", func() { w.remove(machine + ".running") }},
		{"the app breaks", func() { w.setHealth("Degraded") }},
		{"an apply fails", func() { w.applyEdit(true) }},
		{"all is mended", w.mend},
		{"all is mended", w.mend},
		{"a whole run", w.observeAll},
		{"a run over " + machine, func() { w.observeHosts(host.Observer{Machines: []string{machine}}) }},
		{"an observer is killed", w.killObserver},
		{"a watch stalls", w.stallWatch},
		{"a run under a fast clock", w.observeUnderFastClock},
		{"a minute passes", func() { w.Later(time.Minute) }},
		{"days pass", func() { w.Later(min(4*w.maxPause, 90*day) + day + time.Hour) }},
	}
	event := events[w.random.IntN(len(events))]
	w.story = append(w.story, event.name)
	event.do()
}

// compare holds the status to the model both ways, since one that is never green would be safe too.
func (w *world) compare() service.ExitStatus {
	mayBeGreen, mustBeGreen, mustBeUnseen := !w.applyFailed, !w.applyFailed, false
	for _, s := range w.sights {
		age := w.Now.Sub(s.at)
		isOld := age > max(day, 3*w.maxPause)
		mayBeGreen = mayBeGreen && s.seen && s.right && !isOld
		mustBeGreen = mustBeGreen && mayBeGreen && age < 10*time.Minute && !s.clockWasFast
		mustBeUnseen = mustBeUnseen || !s.seen || isOld
	}
	status, err := w.service.Status(w.t.Context(), service.StatusOptions{Limit: 1})
	testbed.Must(w.t, err)
	got := status.ExitStatus()
	isGreen := got == service.ExitStatus{}
	if isGreen && !mayBeGreen || !isGreen && mustBeGreen || mustBeUnseen && !got.Unseen {
		w.t.Fatalf("%s\nthe model: %+v\nthe status: %+v\n%s",
			strings.Join(w.story, "; "), w.sights, got, w.Query("table", "problems"))
	}
	return got
}

func (w *world) has(name string) bool { return w.Read(name) != "(missing)" }

func (w *world) remove(name string) { _ = os.Remove(w.Path(name)) }

func (w *world) noteRun() { w.maxPause = w.Now.Sub(w.began) }

func (w *world) setHealth(health string) {
	w.app.Health = health
	w.server.Put(w.app)
}

func (w *world) mend() {
	for _, machine := range machines {
		w.remove(machine + ".down")
		w.remove(machine + ".hung")
		w.Write(machine+".running", "")
	}
	w.setHealth("Healthy")
	w.applyEdit(false)
	w.observeAll()
}

func (w *world) applyEdit(fails bool) {
	w.remove("reload.breaks")
	if fails {
		w.Write("reload.breaks", "")
	}
	w.version++
	w.Load(fmt.Sprintf(faultyFleet, w.version))
	var options service.ApplyOptions
	options.Request.Targets = []string{"conf", "reload"}
	options.Force = true
	_, err := w.service.Apply(w.t.Context(), options)
	testbed.Must(w.t, err)
	w.applyFailed = fails
	w.sights["localhost"] = sight{at: w.Now, seen: true, right: true}
}

func (w *world) observeAll() {
	w.observeHosts(host.Observer{})
	_, err := cd.Observe(w.t.Context(), w.Store, w.cluster)
	testbed.Must(w.t, err)
	w.sawCluster()
}

func (w *world) sawCluster() {
	w.noteRun()
	w.sights["cluster"] = sight{at: w.Now, seen: true, right: w.app.Health == "Healthy"}
}

func (w *world) observeHosts(options host.Observer) {
	report, err := options.Observe(w.t.Context(), w.Store, observers.Request{})
	testbed.Must(w.t, err)
	w.sawMachinesOf(report)
}

// sawMachinesOf takes from the report only which machines the run got to.
func (w *world) sawMachinesOf(report *host.Report) {
	w.noteRun()
	for _, result := range report.Results {
		name := result.Machine
		seen := !w.has(name+".down") && !w.has(name+".hung")
		w.sights[name] = sight{at: w.Now, seen: seen, right: name == "localhost" || w.has(name+".running")}
	}
}

func (w *world) killObserver() {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	report, _ := host.Observer{}.Observe(ctx, w.Store,
		observers.Request{Parallel: 1, Progress: func(int, int) { kill() }})
	w.sawMachinesOf(report)
}

// stallWatch has a watch list, and then hear nothing for a day while the app breaks.
func (w *world) stallWatch() {
	ctx, stop := context.WithCancel(w.t.Context())
	listed := make(chan struct{})
	hasListed := sync.OnceFunc(func() { close(listed) })
	var watching sync.WaitGroup
	watching.Go(func() {
		defer hasListed()
		_ = cd.Watch(ctx, w.Store, w.cluster, func(*cd.Report) { hasListed() })
	})
	<-listed
	w.sawCluster()
	w.proxy.Deaf.Store(true)
	w.setHealth("Degraded")
	w.Later(25 * time.Hour)
	w.observeHosts(host.Observer{})
	if w.compare() == (service.ExitStatus{}) {
		w.t.Fatalf("%s: green after a day of silence", strings.Join(w.story, "; "))
	}
	stop()
	watching.Wait()
	w.proxy.Deaf.Store(false)
}

func (w *world) observeUnderFastClock() {
	const fast = 20 * 365 * day
	w.Later(fast)
	w.observeAll()
	w.Later(-fast)
	w.noteRun()
	for name, s := range w.sights {
		s.at = w.Now
		s.clockWasFast = true
		w.sights[name] = s
	}
}
