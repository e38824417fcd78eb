package cd_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/observers/cd"
)

const rowCounts = `
	select (select count(*) from deploy), (select count(*) from sync), (select count(*) from change),
	       (select count(*) from application_span), (select count(*) from deploy_gap),
	       (select count(*) from application_source), (select count(*) from healthy_revision)`

// A question is asked of the store after one of a case's polls.
type question struct {
	AfterPoll int `json:"after_poll"`
	SQL       string
	Rows      [][]any
}

// answer formats the right rows as the fixture does.
func (q question) answer() string {
	rows := make([]string, len(q.Rows))
	for i, row := range q.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if cell != nil {
				cells[j] = fmt.Sprint(cell)
			}
		}
		rows[i] = strings.Join(cells, "|")
	}
	return strings.Join(rows, "; ")
}

// A landingQuestion asks whether a commit has landed at one of a case's polls.
type landingQuestion struct {
	AfterPoll   int `json:"after_poll"`
	Commit, App string
	Exit        []int // each that would be honest
}

type answers struct {
	Questions []question
	Landed    []landingQuestion
}

func readAnswers(t *testing.T, folder string) (want answers) {
	testbed.Must(t, json.Unmarshal([]byte(readFile(t, folder+"/want.json")), &want))
	return want
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(text)
}

func TestSavedListings(t *testing.T) {
	cases, _ := filepath.Glob("testdata/*/want.json")
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range cases {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) { replayCase(t, fixture.New(t), folder) })
	}
}

func replayCase(t *testing.T, p *fixture.Project, folder string) {
	questions := readAnswers(t, folder).Questions
	polls, _ := filepath.Glob(folder + "/poll-*.json")
	for i, poll := range polls {
		first := observePoll(t, p, poll)
		again := observePoll(t, p, poll)
		if again != first {
			t.Errorf("poll %d again added rows: %s, then %s", i+1, first, again)
		}
		for _, q := range questions {
			if q.AfterPoll == i+1 {
				p.Want(q.SQL, q.answer())
			}
		}
	}
	wantNoSecret(t, p)
}

// observePoll stores a listing, lets a minute pass, and returns how many rows the history's tables have.
func observePoll(t *testing.T, p *fixture.Project, poll string) string {
	_, err := cd.Observe(t.Context(), p.Store, cd.Cluster{From: poll, RequireApps: new(false)})
	testbed.Must(t, err)
	p.Later(time.Minute)
	return p.Rows(rowCounts)
}

func TestTheListingsOfArgosOwnCommand(t *testing.T) {
	withoutKind := strings.NewReplacer(`"apiVersion": "argoproj.io/v1alpha1",`, "", `"kind": "Application",`, "")
	web := withoutKind.Replace(testbed.NewApp("web").Deploy(a).JSON())
	api := withoutKind.Replace(testbed.NewApp("api").Deploy(a).JSON())
	if strings.Contains(web, "apiVersion") {
		t.Fatal("it still has its kind")
	}
	const present = "select name from applications where gone_at is null order by name"
	p := fixture.New(t)
	seeText(t, p, cd.Cluster{}, "["+web+"]")
	seeText(t, p, cd.Cluster{}, api) // as from `app get`, which says nothing of the others
	p.Want(present, "api; web")
	seeText(t, p, cd.Cluster{}, "["+api+"]")
	p.Want(present, "api")
}
