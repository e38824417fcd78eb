package report

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/queries"
)

// An Event is a row of the saved query app, with one word for it taken out of its detail.
type Event struct {
	Kind      string // commit, sync, deploy, health, gap, gone, back or created
	Word      string // such as deployed, rollback, sync Failed or Healthy
	Since, At string // the same, but for a gap
	Revision  string
	Who       string
	Detail    string
}

// IsGap is true of deploys that had left CD's history before it was observed.
func (e Event) IsGap() bool { return e.Kind == "gap" }

// IsAction is true of what CD or a person did to the application.
func (e Event) IsAction() bool { return !slices.Contains([]string{"commit", "health", "gap"}, e.Kind) }

// readEvents has the newest first. It leaves out a full sync that succeeded at once, since that has its deploy.
func readEvents(tx *db.Tx, key int64) (events []Event) {
	query := `SELECT kind, kind AS word, at AS since, at, revision, who, detail FROM (` + queries.AppByKeySQL() + `)`
	rows := tx.Query(query, sql.Named("key", key), sql.Named("name", "*"), sql.Named("since", nil))
	for event := range db.Rows[Event](rows) {
		if event.Kind != "sync" || event.Detail != "Succeeded" {
			events = append(events, event.worded())
		}
	}
	slices.Reverse(events)
	return events
}

func (e Event) worded() Event {
	switch e.Kind {
	case "health":
		e.Word, e.Detail = e.Detail, ""
	case "gap":
		e.Word = "missed"
		e.Detail, e.At, _ = strings.Cut(e.Detail, ", between this time and ")
	case "deploy":
		e.Word = "deployed"
		if rest, isRollback := strings.CutPrefix(e.Detail, "a rollback"); isRollback {
			e.Word, e.Detail = "rollback", strings.TrimPrefix(rest, ", ")
		}
	case "sync":
		end := strings.IndexAny(e.Detail+",", ",:")
		outcome, rest := e.Detail[:end], strings.TrimLeft(e.Detail[end:], ",: ")
		if strings.HasPrefix(e.Detail[end:], ", a dry run") {
			e.Word = "dry run" // which changes nothing, however it ends
		} else {
			e.Word, e.Detail = "sync "+outcome, rest
		}
	}
	return e
}
