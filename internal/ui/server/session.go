package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const sessionLife = 30 * 24 * time.Hour

func (s *server) sign(text string) string {
	mac := hmac.New(sha256.New, []byte(s.token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs by port, since a browser gives all the services of a host one jar.
func cookieName(r *http.Request) string {
	return fmt.Sprintf("state_session_%.4x", sha256.Sum256([]byte(r.Host)))
}

// newSession is a cookie's value: an expiry and a random name, signed with the token. So it doesn't give the token
// away, outlives a restart, and ends when the token is replaced.
func (s *server) newSession(expiry time.Time) string {
	session := fmt.Sprint(expiry.Unix(), "-", rand.Text())
	return session + "." + s.sign(session)
}

// sessionOf returns the request's session, without its signature, if that admits it.
func (s *server) sessionOf(r *http.Request) (session string, admits bool) {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return "", false
	}
	session, signature, _ := strings.Cut(cookie.Value, ".")
	return session, same(signature, s.sign(session)) && !hasExpired(session) && !s.signedOut.has(session)
}

func hasExpired(session string) bool {
	expiry, _, _ := strings.Cut(session, "-")
	seconds, _ := strconv.ParseInt(expiry, 10, 64)
	return time.Now().Unix() >= seconds
}

// revocations are the sessions that were signed out and haven't expired. A file beside the store keeps them over a
// restart.
type revocations struct {
	path     string
	mutex    sync.Mutex
	sessions map[string]bool
}

func readRevocations(config Config) *revocations {
	r := &revocations{path: config.Service.StorePath() + ".signed-out", sessions: map[string]bool{}}
	text, _ := os.ReadFile(r.path) // there is none before the first
	for session := range strings.FieldsSeq(string(text)) {
		if !hasExpired(session) {
			r.sessions[session] = true
		}
	}
	return r
}

func (r *revocations) has(session string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.sessions[session]
}

func (r *revocations) add(session string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.sessions[session] = true
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprintln(file, session)
	return err
}
