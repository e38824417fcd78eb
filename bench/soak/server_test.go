package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/state/state/internal/testbed"
)

const (
	token   = "soak"
	readers = 4
)

var paths = []string{
	"/", "/problems", "/machines", "/machine?name=m3", "/compare?a=m1&b=m2", "/packages?name=lib0", "/units",
	"/unit?id=conf@m3", "/applications", "/application?key=7", "/plan", "/changes", "/trends", "/sql?name=vulnerable",
	"/metrics", "/healthz", "/v1/status", "/v1/plan", "/v1/deploy/gitops", "/v1/queries/problems", "/v1/records",
	"/v1/query?sql=select+count(*)+from+check_history",
}

// A server is one process of serve, with those who read its log and its pages.
type server struct {
	*process
	soak *soak
	url  string

	stopReaders context.CancelFunc
	workers     sync.WaitGroup
	visits      chan struct{}
	turn        atomic.Int64 // among the paths
	pagesRead   atomic.Int64

	mutex  sync.Mutex
	rounds []round
}

// A round is one run over the hosts.
type round struct {
	checks    int
	wall, cpu time.Duration // cpu is all that the server has used since the round before
}

func (s *soak) startServer() *server {
	address := "127.0.0.1:" + testbed.FreePort(s)
	p := s.command("serve", "--interval", "1s", "--listen", address, "--token-file", "token", "--format", "json")
	p.Stderr = nil
	log, err := p.StderrPipe()
	testbed.Must(s, err)
	testbed.Must(s, p.Start())
	ctx, cancel := context.WithCancel(s.Context())
	v := &server{process: p, soak: s, url: "http://" + address, stopReaders: cancel}
	v.visits = make(chan struct{}, readers)
	v.workers.Go(func() { v.readLog(log) })
	for range readers {
		v.workers.Go(func() { v.browse(ctx) })
	}
	s.Cleanup(v.workers.Wait)
	return v
}

func (v *server) kill() {
	v.stopReaders()
	v.sendKill()
	v.workers.Wait()
	if err := v.Wait(); !v.diedOfKill() {
		v.soak.Errorf("the server ended by itself: %v", err)
	}
}

func (v *server) stop() {
	v.stopReaders()
	_ = v.Process.Signal(syscall.SIGTERM)
	v.workers.Wait()
	if err := v.Wait(); err != nil {
		v.soak.Errorf("the server didn't end cleanly: %v", err)
	}
}

// readLog takes each warning and error for a fault, and so too what isn't JSON, such as a panic.
func (v *server) readLog(log io.Reader) {
	var cpuBefore time.Duration
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var entry struct {
			Level, Msg, Error   string
			Pass, Fail, Unknown int
			Took                time.Duration
		}
		err := json.Unmarshal(lines.Bytes(), &entry)
		isLeftToCron := strings.HasPrefix(entry.Error, "another run is still at work")
		if err != nil || entry.Level != "INFO" && !isLeftToCron {
			v.soak.Errorf("the server logged %s", lines.Text())
		}
		if entry.Msg == "checked the hosts" {
			cpu := cpuTime(v.Process.Pid)
			v.endRound(round{checks: entry.Pass + entry.Fail + entry.Unknown, wall: entry.Took, cpu: cpu - cpuBefore})
			cpuBefore = cpu
		}
	}
}

// endRound sets off the readers. They keep step with the rounds, so that each round's CPU has as many pages in it.
func (v *server) endRound(r round) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.rounds = append(v.rounds, r)
	wake(v.soak.rounds)
	for range cap(v.visits) {
		wake(v.visits)
	}
}

func wake(waiting chan struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

// takeRounds returns those since the last call.
func (v *server) takeRounds() (rounds []round) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	rounds, v.rounds = v.rounds, nil
	return rounds
}

// awaitWarmth waits until each reader has had every path and a round has ended. What those cost only the first time
// would raise the second tenth, and so hide growth.
func (v *server) awaitWarmth() {
	isWarm := func() bool { return int(v.pagesRead.Load()) >= readers*len(paths) }
	if !eventually(isWarm) || !eventually(func() bool { return len(v.takeRounds()) > 0 }) {
		v.soak.Error("the server never got to its pages and its first round")
	}
}

// browse reads every path once, and then two after each round.
func (v *server) browse(ctx context.Context) {
	if !eventually(func() bool { return ctx.Err() != nil || v.get(ctx, "/healthz") == nil }) {
		v.soak.Error("the server never answered")
	}
	for _, path := range paths {
		v.visit(ctx, path)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-v.visits:
		}
		for range 2 {
			v.visit(ctx, paths[int(v.turn.Add(1))%len(paths)])
		}
	}
}

func (v *server) visit(ctx context.Context, path string) {
	if err := v.get(ctx, path); err != nil && ctx.Err() == nil {
		v.soak.Errorf("GET %s: %v", path, err)
	}
	v.pagesRead.Add(1)
}

var client = &http.Client{Timeout: timeout}

func (v *server) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.500s", response.Status, body)
	}
	return err
}
