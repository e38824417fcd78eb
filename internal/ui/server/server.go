// Package server lets others read a store while the service keeps it fresh: an API that openapi.json specifies,
// metrics, and a page. It never applies.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/service/daemon"
)

// shutdownGrace is how long the requests under way may take to end.
const shutdownGrace = 3 * time.Second

// Config says what to serve, and where.
type Config struct {
	Service *service.Service
	Log     *slog.Logger

	Listen          string
	TokenFile       string
	TLSCert, TLSKey string
	BehindProxy     bool // which ends TLS
	QueryTimeout    time.Duration
}

type server struct {
	Config
	token string
	*readers
	signedOut *revocations
}

func newServer(config Config, token string) *server {
	return &server{Config: config, token: token, readers: newReaders(config), signedOut: readRevocations(config)}
}

// Run serves until ctx ends. The keeper starts once the address is ours, and Run waits for it.
func Run(ctx context.Context, keeper *daemon.Daemon, config Config) error {
	token, tokenFile, err := loadToken(config.TokenFile, config.Service.StorePath()+".token")
	if err != nil {
		return err
	}
	s := newServer(config, token)
	defer s.close()
	listener, err := s.listen(tokenFile)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	web := s.webServer(ctx)
	var background sync.WaitGroup
	if !s.Service.IsAcross() {
		s.refreshCaches(ctx) // so that the first request is as quick as any
		background.Go(func() { s.keepRefreshing(ctx) })
	}
	background.Go(func() { keeper.Run(ctx) })
	background.Go(func() { shutDownAfter(ctx, web) })
	err = web.Serve(listener)
	stop()
	background.Wait()
	if !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	s.Log.Info("stopped")
	return nil
}

func (s *server) webServer(ctx context.Context) *http.Server {
	return &http.Server{
		Handler:           s.handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2*time.Minute + s.QueryTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    largestRequest,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
}

func shutDownAfter(ctx context.Context, web *http.Server) {
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		_ = web.Close()
	}
}

func (s *server) listen(tokenFile string) (net.Listener, error) {
	tlsConfig, err := s.tlsConfig()
	if err != nil {
		return nil, err
	}
	address, err := s.address()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	scheme := "http"
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
		scheme = "https"
	}
	url := scheme + "://" + listener.Addr().String()
	s.Log.Info("listening", "url", url, "token_file", tokenFile, "store", s.Service.StorePath())
	return listener, nil
}

// address is where to listen. It refuses one at which the token would cross a network in the clear.
func (c Config) address() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if !address.IP.IsLoopback() && c.TLSCert == "" && !c.BehindProxy {
		return nil, refusal.Invalid.Errorf("--listen %q is beyond loopback, where plain HTTP would show the token: "+
			"give --tls-cert and --tls-key, or --behind-proxy if something else ends TLS", c.Listen)
	}
	return address, nil
}

// tlsConfig is nil for plain HTTP.
func (s *server) tlsConfig() (*tls.Config, error) {
	if s.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func (s *server) handler() http.Handler {
	public := http.NewServeMux()
	public.HandleFunc("GET /healthz", s.health)
	public.HandleFunc("GET /sign-in", s.signInPage)
	public.HandleFunc("POST /sign-in", s.signIn)
	public.Handle("/", s.requireToken(s.privateRoutes()))
	bounded := http.MaxBytesHandler(public, largestRequest)
	return withSafeHeaders(http.NewCrossOriginProtection().Handler(bounded))
}

// health needs no token, and so gives no detail.
func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	if s.Service.StoreProblem() != nil {
		http.Error(w, "the store can't be written", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

// privateRoutes are those that need the token.
func (s *server) privateRoutes() http.Handler {
	routes := http.NewServeMux()
	for pattern, handle := range s.queryRoutes() {
		routes.Handle(pattern, s.api(handle))
	}
	routes.Handle("GET /sql", s.page(s.sqlPage))
	routes.HandleFunc("GET /sql/download", s.download)
	routes.Handle("GET /sign-out", http.RedirectHandler("/", http.StatusSeeOther))
	routes.HandleFunc("POST /sign-out", s.signOut)
	if s.Service.IsAcross() {
		routes.Handle("GET /{$}", http.RedirectHandler("/sql?name=problems", http.StatusFound))
		routes.Handle("/", s.api(func(http.ResponseWriter, *http.Request) error {
			return refusal.NotFound.Errorf("this server reads several sites, and so only answers queries")
		}))
		return routes
	}
	for pattern, handle := range s.storeRoutes() {
		routes.Handle(pattern, s.api(handle))
	}
	routes.Handle("GET /{$}", s.page(s.overviewPage))
	routes.Handle("GET /problems", s.page(s.problemsPage))
	routes.Handle("GET /machines", s.page(s.machinesPage))
	routes.Handle("GET /machine", s.page(s.machinePage))
	routes.Handle("GET /compare", s.page(s.comparePage))
	routes.Handle("GET /exposure", s.page(s.exposurePage))
	routes.Handle("GET /packages", s.page(s.packagesPage))
	routes.Handle("GET /trends", s.page(s.trendsPage))
	routes.Handle("GET /units", s.page(s.unitsPage))
	routes.Handle("GET /unit", s.page(s.unitPage))
	routes.Handle("GET /applications", s.page(s.applicationsPage))
	routes.Handle("GET /application", s.page(s.applicationPage))
	routes.Handle("GET /plan", s.page(s.planPage))
	routes.Handle("GET /changes", s.page(s.changesPage))
	return routes
}

func withSafeHeaders(next http.Handler) http.Handler {
	policy := "default-src 'none'; style-src " + hashOf(style) + "; script-src " + hashOf(script) + "; " +
		"connect-src 'self'; img-src data:; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
