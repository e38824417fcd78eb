package facts_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/service/upkeep"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers"
	"github.com/state/state/observers/facts"
)

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got: %v\nwant: %v", what, got, want)
	}
}

func inOrder(versions map[string]string) string {
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		rows = append(rows, name+"|"+versions[name])
	}
	return strings.Join(rows, "; ")
}

func countDifferences(a, b map[string]string) (count int) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for name := range both {
		if a[name] != b[name] {
			count++
		}
	}
	return count
}

// Whatever is installed, removed or broken between polls, each past time shows what had last been seen by then, and
// each difference between two sights is one change.
func TestHistoryIsWhatWasSeen(t *testing.T) {
	const query = "select name, version from packages order by name"
	for seed := range fixture.Seeds(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := fixture.New(t)
		p.Load("machines: {" + p.DebianMachine("a") + "}\nfacts: {kinds: [packages]}")
		installed := map[string]string{"base": "1"}
		seen := map[string]string{}
		past := map[time.Time]string{}
		changes := 0
		for round := range 15 {
			for range random.IntN(3) * min(round, 1) {
				installed[fmt.Sprint("p", random.IntN(4))] = fmt.Sprint(1 + random.IntN(3))
				delete(installed, fmt.Sprint("p", random.IntN(8)))
			}
			p.Install("a", installed)
			isBlind := random.IntN(4)*min(round, 1) == 1
			if isBlind {
				p.Write("a/status", []string{"", "no field\n"}[random.IntN(2)])
			} else {
				changes += countDifferences(seen, installed)
				seen = maps.Clone(installed)
			}
			p.Gather()
			p.Want(query, inOrder(seen))
			wantEqual(t, "is a problem", p.Rows("select 1 from problems") != "", isBlind)
			past[p.Now.Add(time.Minute)] = inOrder(seen)
			p.Later(time.Hour)
		}
		p.Want("select count(*) from changes where kind = 'fact'", fmt.Sprint(changes))
		for at, want := range past {
			wantEqual(t, at.String(), p.RowsAt(at, query), want)
		}
	}
}

func TestAChangeSaysWhatAndWhen(t *testing.T) {
	p := fixture.New(t)
	p.Load("machines: {" + p.DebianMachine("a") + "}\nfacts: {kinds: [packages]}")
	p.Install("a", map[string]string{"up": "1", "gone": "1"})
	p.Gather()
	p.Later(time.Hour)
	p.Gather()
	p.Later(time.Hour)
	p.Install("a", map[string]string{"up": "1:2", "come": "3"})
	p.Gather()
	const window = "2026-02-01T01:00:00Z|2026-02-01T02:00:00Z"
	p.Want("select not_before, not_after, subject, old, new, machine from changes where kind = 'fact' order by subject",
		"|2026-02-01T00:00:00Z|a||first seen|a; "+window+"|packages/come@a||3|a; "+
			window+"|packages/gone@a|1||a; "+window+"|packages/up@a|1|1:2|a")
	p.Want("select value, first_seen, last_seen, ended_at from fact_history where key = 'up' order by 2",
		"1|2026-02-01T00:00:00Z|"+window+"; 1:2|2026-02-01T02:00:00Z|2026-02-01T02:00:00Z|")

	p.Later(time.Hour)
	options := upkeep.PruneOptions{Before: p.Store.Now()}
	pruned, err := upkeep.Prune(t.Context(), p.Store, []observers.Observer{facts.Observer{}}, options)
	testbed.Must(t, err)
	wantEqual(t, "spans", pruned.Spans, 2)
	p.Want("select key from fact_history union all select name from fact_item order by 1", "come; come; up; up")
	if got := p.RowsAt(p.Now.Add(-2*time.Hour), "select * from packages"); !strings.Contains(got, "has been pruned") {
		t.Errorf("a pruned time gives %q", got)
	}
}

func TestAnUnchangedKindSendsADigestAndAddsNoRow(t *testing.T) {
	p := fixture.New(t)
	p.Load(`
machines: {a: {exec: [sh, -c, '"$@" | tee sent', sh]}}
facts: {kinds: [facts, users], custom: {tier: echo gold}}`)
	const count = `select (select count(*) from fact), (select count(*) from fact_span), (select count(*) from change),
		(select count(*) from fact_item), (select count(*) from fact_poll)`
	p.Gather()
	before := p.Rows(count)
	p.Later(time.Hour)
	p.Gather()
	p.Want(count, before)
	p.Want("select distinct last_seen from facts", "2026-02-01T01:00:00Z")
	testbed.Eventually(t, "tee has written", func() bool { return strings.Count(p.Read("sent"), " done") == 2 })
	if sent := p.Read("sent"); strings.Count(sent, "#listing same") != 2 || strings.Contains(sent, "root") {
		t.Errorf("the host sent:\n%s", sent)
	}
}

func TestOnlyWhatIsDueIsGatheredAndSilenceIsAProblem(t *testing.T) {
	p := fixture.New(t)
	manifest := "machines: {" + p.DebianMachine("a") + "}\nfacts: {kinds: [packages], every: 2h}"
	p.Load(manifest)
	p.Install("a", map[string]string{"base": "1"})
	p.Want("select kind, subject, detail from problems", "unknown|a/packages|not gathered yet")
	for hour := range 4 {
		wantEqual(t, fmt.Sprint("gathered at hour ", hour), p.Gather() != nil, hour%2 == 0)
		p.Later(time.Hour)
	}
	p.Want("select kind from problems", "")
	p.Later(5 * time.Hour)
	p.Want("select kind, subject from problems", "quiet|a/packages")

	p.Load(strings.Replace(manifest, "a: {exec: [env,", "a: {exec: [env, MOVED=1,", 1))
	p.Want("select outcome from fact_coverage", "unknown")
	p.Gather()
	p.Load("machines: {" + p.DebianMachine("b") + "}\nresources: {}")
	p.Want("select kind from problems union all select name from packages", "")
	p.Want("select key, ended_at from fact_history", "base|2026-02-01T09:00:00Z")
	wantEqual(t, "before it left", p.RowsAt(p.Now.Add(-time.Hour), "select machine from packages"), "a")

	p.Later(time.Hour)
	p.Load(manifest)
	p.Gather()
	p.Want("select machine from packages", "a")
	wantEqual(t, "while it was away", p.RowsAt(p.Now.Add(-time.Minute), "select machine from packages"), "")
}

func TestAPolicyOnOtherMachinesNeedsTheirFacts(t *testing.T) {
	p := fixture.New(t)
	p.Load("machines: {" + p.DebianMachine("a") + ", " + p.DebianMachine("unseen") + `}
facts: {kinds: [packages]}
resources:
  own: {type: query, machine: a, sql: "select 1 from packages p where p.machine = :machine and name = 'telnet'"}
  others: {type: query, machine: a, sql: "select 1 from packages where machine <> :machine and name = 'telnet'"}
  saved: {type: query, query: pending-updates}
  placed: {type: query, machine: a, query: pending-updates}`)
	p.Install("a", map[string]string{"base": "1"})
	p.Gather()
	p.Observe()
	p.Want("select id, verdict from units order by 1",
		"others@a|unknown; own@a|pass; placed@a|pass; saved@localhost|unknown")
}

func TestACustomFactThatFailsKeepsItsValue(t *testing.T) {
	p := fixture.New(t)
	p.Load("machines: {a: {transport: local}}\n" +
		"facts: {kinds: [facts], custom: {tier: 'echo noise >&2; cat tier', huge: 'cat huge'}}")
	const custom = "select name, value, last_seen from facts where name glob 'custom.*' order by 1"
	p.Write("tier", "gold\xff\n")
	p.Write("huge", "small")
	p.Gather()
	p.Later(time.Hour)
	testbed.Must(t, os.Remove(p.Path("tier")))
	p.Write("huge", strings.Repeat("x", 1<<20))
	p.Gather()
	p.Want(custom, "custom.huge|small|2026-02-01T00:00:00Z; custom.tier|gold\uFFFD|2026-02-01T00:00:00Z")
	p.Want("select kind, subject, detail like '%limit%No such file%' from problems", "facts|a/facts|1")

	p.Load("machines: {a: {transport: local}}\nfacts: {kinds: [facts], custom: [{name: other, command: echo 1}]}")
	p.Gather()
	p.Want(custom, "custom.other|1|2026-02-01T01:00:00Z")
	p.Want("select kind, old, new from changes", "fact||first seen; problem||facts; problem|facts|")
}

func TestAClientsUDPPortMakesNoHistory(t *testing.T) {
	p := fixture.New(t)
	p.Load("facts: {kinds: [listeners]}")
	p.Gather()
	client, err := net.ListenPacket("udp", "127.0.0.1:0")
	testbed.Must(t, err)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	tcp := "tcp " + server.Addr().String()
	ours := fmt.Sprintf(" in ('%s', 'udp %s') order by 1", tcp, client.LocalAddr())
	p.Later(time.Hour)
	p.Gather()
	p.Want("select protocol, process from listeners where protocol || ' ' || address || ':' || port"+ours,
		"tcp|facts.test; udp|facts.test")
	_ = client.Close()
	_ = server.Close()
	p.Later(time.Hour)
	p.Gather()
	p.Want("select key from fact_history where key"+ours, tcp)
	p.Want("select key from fact_item where key"+ours, tcp)
	p.Want("select detail from changes where replace(substr(subject, 11), '@localhost', '')"+ours, "added; removed")
}
