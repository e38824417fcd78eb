package server

import (
	"errors"
	"net/http"

	"github.com/state/state/internal/refusal"
)

var refusalStatuses = map[refusal.Reason]int{
	refusal.Invalid:     http.StatusBadRequest,
	refusal.NotFound:    http.StatusNotFound,
	refusal.Unavailable: http.StatusServiceUnavailable,
	refusal.Busy:        http.StatusTooManyRequests,
	refusal.TimedOut:    http.StatusGatewayTimeout,
}

var errTooLarge = errors.New("the request passes the limit of 64 KiB")

// statusOf is the one place where an error gets its status. What isn't a refusal is our fault, and is logged.
func (s *server) statusOf(r *http.Request, err error) int {
	reason, refused := refusal.ReasonOf(err)
	switch {
	case refused:
		return refusalStatuses[reason]
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case r.Context().Err() != nil: // the client has left, or we are stopping
		return http.StatusServiceUnavailable
	}
	s.Log.Error("a request failed", "path", r.URL.Path, "error", err)
	return http.StatusInternalServerError
}

// isRefusal is true of the errors that a page with a form shows beside it.
func isRefusal(err error) bool {
	_, refused := refusal.ReasonOf(err)
	return refused
}

type errorReply struct {
	Error string `json:"error"`
}

func writeError(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = writeJSON(w, errorReply{err.Error()})
}
