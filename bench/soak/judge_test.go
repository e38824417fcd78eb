package soak

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestGrowthIsFoundButNotABusierMachine(t *testing.T) {
	second := tenth{
		memory: 100, lastingFiles: 50, wal: 3,
		rounds: 60, cpu: 500, wall: 2000, period: 2500, contention: 2,
	}
	for want, change := range map[string]func(*tenth){
		"":           func(t *tenth) { t.cpu, t.wall, t.period, t.contention = 800, 6500, 7500, 6 },
		"memory":     func(t *tenth) { t.memory = 130 },
		"open files": func(t *tenth) { t.lastingFiles = 70 },
		"WAL":        func(t *tenth) { t.wal = 20 },
		"CPU":        func(t *tenth) { t.cpu, t.period = 800, 2800 },
		"wall time":  func(t *tenth) { t.wall, t.period = 3500, 4000 },
		"no round":   func(t *tenth) { t.rounds = 0 },
	} {
		last := second
		change(&last)
		got := strings.Join(growth(second, last), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("want a fault of %q, got %q", want, got)
		}
	}
}

func TestOnlyAKillExcusesARepeat(t *testing.T) {
	spared := &process{}
	killed := &process{Cmd: exec.Command("sleep", "60")}
	testbed.Must(t, killed.Start())
	killed.sendKill()
	_ = killed.Wait()
	send := func(sender *process, event string) message {
		return message{sender, []news{{Event: event, Kind: "drift", Subject: "motd@m1"}}}
	}
	began, ended := send(spared, "began"), send(spared, "ended")
	for name, c := range map[string]struct {
		messages []message
		faults   int
	}{
		"once":                  {[]message{began, ended}, 0},
		"again after a kill":    {[]message{send(killed, "began"), began, ended}, 0},
		"twice after a kill":    {[]message{send(killed, "began"), began, began, ended}, 1},
		"again before the kill": {[]message{send(killed, "began"), send(killed, "began"), ended}, 1},
		"began twice":           {[]message{began, began, ended}, 1},
		"ended twice":           {[]message{began, ended, ended}, 1},
		"never ended":           {[]message{began}, 1},
		"never heard":           {nil, 1},
	} {
		in := inbox{messages: map[string][]message{"pager": c.messages}, staged: map[string]string{"motd@m1": "drift"}}
		if faults := in.faultsOf("pager"); len(faults) != c.faults {
			t.Errorf("%s: want %d faults, got %q", name, c.faults, faults)
		}
	}
}
