package server

import "github.com/state/state/internal/report"

type suspects struct {
	Subject string
	Rows    []report.Suspect
}

// suspectsOf has no rows for a subject that is right.
func (s *server) suspectsOf(v *visit, subject string, problems int) (found suspects, err error) {
	found.Subject = subject
	if problems > 0 {
		found.Rows, err = s.Service.Suspects(v.Context(), subject)
	}
	return found, err
}
