package report

// A Severity sums up the problems of a machine, a unit or an application in one word.
type Severity string

// The severities.
const (
	Unseen  Severity = "unseen"  // so all else that is known of it is old
	Wrong   Severity = "wrong"   // it has a problem
	Held    Severity = "held"    // whatever else is true of it
	Pending Severity = "pending" // it has none, and waits for an apply or a rollout
	Gone    Severity = "gone"    // only an application
	Right   Severity = "right"
)

// Severities are in the order that they are shown.
var Severities = []Severity{Unseen, Wrong, Held, Pending, Gone, Right}

var severityRanks = map[Severity]int{Unseen: 0, Wrong: 1, Held: 2, Pending: 3, Gone: 4, Right: 5}

func (s Severity) compare(other Severity) int { return severityRanks[s] - severityRanks[other] }

func (s Severity) worse(other Severity) Severity {
	if other.compare(s) < 0 {
		return other
	}
	return s
}

// IsOld reports whether the values shown beside it are only what was last seen.
func (s Severity) IsOld() bool { return s == Unseen || s == Gone }

func severityOf(problems []*LinkedProblem) Severity {
	severity := Right
	for _, p := range problems {
		severity = severity.worse(p.Severity())
	}
	return severity
}

// A Tally counts things by their severity.
type Tally map[Severity]int

// A Share is one number of a tally.
type Share struct {
	Severity Severity
	Count    int
}

// Shares leaves out the counts of zero.
func (t Tally) Shares() (shares []Share) {
	for _, severity := range Severities {
		if t[severity] > 0 {
			shares = append(shares, Share{severity, t[severity]})
		}
	}
	return shares
}

// Worst is Right for an empty tally.
func (t Tally) Worst() Severity {
	if shares := t.Shares(); len(shares) > 0 {
		return shares[0].Severity
	}
	return Right
}
