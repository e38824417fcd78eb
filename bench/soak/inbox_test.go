package soak

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var receivers = []string{"pager", "chat"}

// An inbox is the webhooks. Each process posts to URLs of its own, which tells whose kill may excuse a repeat.
type inbox struct {
	url string

	mutex      sync.Mutex
	senders    []*process
	messages   map[string][]message // by receiver
	staged     map[string]string    // the kind, by subject
	heartbeats int
}

type message struct {
	sender   *process
	Problems []news
}

type news struct{ Event, Kind, Subject, Detail string }

func startInbox(t *testing.T) *inbox {
	in := &inbox{messages: map[string][]message{}, staged: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{receiver}/{sender}", in.receive)
	routes.HandleFunc("GET /heartbeat", func(http.ResponseWriter, *http.Request) {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		in.heartbeats++
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	in.url = server.URL
	return in
}

// secretsFor returns the environment that gives a process its URLs.
func (in *inbox) secretsFor(p *process) []string {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	env := []string{"STATE_SECRET_HEARTBEAT=" + in.url + "/heartbeat"}
	for _, name := range receivers {
		env = append(env, fmt.Sprintf("STATE_SECRET_%s=%s/%s/%d", strings.ToUpper(name), in.url, name, len(in.senders)))
	}
	in.senders = append(in.senders, p)
	return env
}

func (in *inbox) receive(w http.ResponseWriter, r *http.Request) {
	var m message
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	sender, _ := strconv.Atoi(r.PathValue("sender"))
	receiver := r.PathValue("receiver")
	in.mutex.Lock()
	m.sender = in.senders[sender]
	in.messages[receiver] = append(in.messages[receiver], m)
	in.mutex.Unlock()
	time.Sleep(200 * time.Millisecond) // so that some kills come between a message and its answer
}

func (in *inbox) expect(o outage) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.staged[o.subject] = o.kind
}

func (in *inbox) allHeard(subject, event string) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	hasIt := func(m message) bool {
		return slices.ContainsFunc(m.Problems, func(n news) bool { return n.Subject == subject && n.Event == event })
	}
	for _, receiver := range receivers {
		if !slices.ContainsFunc(in.messages[receiver], hasIt) {
			return false
		}
	}
	return true
}

// heard is a receiver's news by subject, without the repeats that are allowed: those of the last message that a
// process sent before it was killed. All processes must have ended.
func (in *inbox) heard(receiver string) (bySubject map[string][]news, repeats int) {
	messages := in.messages[receiver]
	lastOf := map[*process]int{}
	for i, m := range messages {
		lastOf[m.sender] = i
	}
	bySubject = map[string][]news{}
	mayRepeat := map[news]bool{}
	for i, m := range messages {
		for _, n := range m.Problems {
			if mayRepeat[n] {
				repeats++
			} else {
				bySubject[n.Subject] = append(bySubject[n.Subject], n)
			}
			mayRepeat[n] = lastOf[m.sender] == i && m.sender.diedOfKill()
		}
	}
	return bySubject, repeats
}

// isOfApplies is true of what the edits and the killed applies really make wrong for a while.
func isOfApplies(n news) bool {
	return n.Kind == "manifest" || strings.HasPrefix(n.Subject, "conf@") || strings.HasPrefix(n.Subject, "reload@")
}

func (in *inbox) faults() (faults []string) {
	if len(in.staged) == 0 || in.heartbeats == 0 {
		faults = append(faults, fmt.Sprintf("there were %d outages and %d heartbeats", len(in.staged), in.heartbeats))
	}
	for _, receiver := range receivers {
		faults = append(faults, in.faultsOf(receiver)...)
	}
	return slices.Sorted(slices.Values(faults))
}

func (in *inbox) faultsOf(receiver string) (faults []string) {
	heard, _ := in.heard(receiver)
	for subject, kind := range in.staged {
		if all := heard[subject]; !isOneOutage(all, kind) {
			faults = append(faults, fmt.Sprintf("%s heard of the staged %s %s: %.200q", receiver, kind, subject, all))
		}
	}
	for subject, all := range heard {
		if in.staged[subject] == "" && !isOfApplies(all[0]) {
			faults = append(faults, fmt.Sprintf("%s heard of %s, never wrong: %.200q", receiver, subject, all))
		}
	}
	return faults
}

func isOneOutage(all []news, kind string) bool {
	return slices.EqualFunc(all, []string{"began", "ended"},
		func(n news, event string) bool { return n.Event == event && n.Kind == kind })
}

func (in *inbox) print() {
	counts := map[string]int{}
	for _, kind := range in.staged {
		counts[kind]++
	}
	fmt.Printf("staged %v, and got %d heartbeats\n", counts, in.heartbeats)
	for _, receiver := range receivers {
		_, repeats := in.heard(receiver)
		fmt.Printf("%s got %d messages, with %d repeats after a kill\n", receiver, len(in.messages[receiver]), repeats)
	}
}
