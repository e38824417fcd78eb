package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ui/wire"
)

// loadToken reads the token's file, or its default, which it makes at the first start.
func loadToken(given, fallback string) (token, path string, err error) {
	path = given
	if path == "" {
		path = fallback
		if err := makeTokenIfMissing(path); err != nil {
			return "", "", err
		}
	}
	token, err = wire.ReadToken(path)
	return token, path, err
}

func makeTokenIfMissing(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("can't keep a token beside the store, so give --token-file: %w", err)
	}
	db.HandFileToOwnerOf(filepath.Dir(path), file)
	_, err = file.WriteString(rand.Text() + "\n")
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// same takes as long whatever the texts, and whatever their lengths.
func same(a, b string) bool {
	first := sha256.Sum256([]byte(a))
	second := sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(first[:], second[:]) == 1
}

func (s *server) admits(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(token), s.token)
	}
	_, admits := s.sessionOf(r)
	return admits
}

type signInForm struct {
	Next  string
	Wrong bool
}

func (s *server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.admits(r) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="state"`)
		if strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == "/metrics" {
			writeError(w, http.StatusUnauthorized, errors.New("this needs the token, as Authorization: Bearer TOKEN"))
			return
		}
		s.askToSignIn(w, signInForm{Next: r.URL.RequestURI()})
	})
}

func (s *server) askToSignIn(w http.ResponseWriter, form signInForm) {
	s.writePage(w, http.StatusUnauthorized, &page{Title: "Sign in", Template: "sign-in", Body: form})
}

// signInPage is where a reload leads after a wrong token.
func (s *server) signInPage(w http.ResponseWriter, r *http.Request) {
	if s.admits(r) {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	s.writePage(w, http.StatusOK, &page{Title: "Sign in", Template: "sign-in", Body: signInForm{Next: "/"}})
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	next := r.PostFormValue("next")
	if !isOwnPage(next) {
		next = "/"
	}
	if !same(strings.TrimSpace(r.PostFormValue("token")), s.token) {
		s.Log.Warn("a sign-in with the wrong token", "from", r.RemoteAddr)
		s.askToSignIn(w, signInForm{Next: next, Wrong: true})
		return
	}
	setCookie(w, r, s.newSession(time.Now().Add(sessionLife)), int(sessionLife.Seconds()))
	http.Redirect(w, r, next, http.StatusSeeOther)
}

// isOwnPage keeps a sign-in from leading to another site, or to signing in or out.
func isOwnPage(link string) bool {
	isPath := strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "//")
	// A browser drops these, or reads them as a slash.
	mayMislead := strings.ContainsAny(link, "\\\t\r\n")
	return isPath && !mayMislead && !strings.HasPrefix(link, "/sign-")
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	if session, admits := s.sessionOf(r); admits {
		if err := s.signedOut.add(session); err != nil {
			s.Log.Warn("a sign-out holds only until the next start", "error", err)
		}
	}
	setCookie(w, r, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

// setCookie is Lax so that a shared link opens; no GET changes anything.
func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name:     cookieName(r),
		Value:    value,
		Path:     "/",
		MaxAge:   seconds,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
