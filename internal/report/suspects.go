package report

import (
	"database/sql"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/queries"
)

// A Suspect is a row of the saved query suspects: something that changed just before a problem began.
type Suspect struct {
	At       string `json:"at"`
	Relation string `json:"relation"`
	Kind     string `json:"kind"`
	Subject  string `json:"subject"`
	Change   string `json:"change"`
}

// ReadSuspects returns the first three that have to do with a subject. Without a time, it takes its newest problem's.
func ReadSuspects(tx *db.Tx, subject string, at *string) []Suspect {
	query := `SELECT at, relation, kind, subject, change FROM (` + queries.SuspectsSQL + `)
		WHERE relation <> 'elsewhere' ORDER BY rank LIMIT 3`
	return db.All[Suspect](tx.Query(query,
		sql.Named("subject", subject), sql.Named("at", at), sql.Named("within", int64(time.Hour.Seconds()))))
}

// InWords has no time.
func (s Suspect) InWords() string { return s.Kind + " " + s.Subject + ": " + s.Change }
