package main

import (
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/service/daemon"
	"github.com/state/state/internal/ui/server"
)

type serveCmd struct {
	Listen       string        `default:"127.0.0.1:7878" placeholder:"ADDR" help:"Where to listen; by default 127.0.0.1:7878."`
	Interval     time.Duration `default:"5m" placeholder:"DURATION" help:"How often to check hosts; by default 5m."`
	TLSCert      string        `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate."`
	TLSKey       string        `name:"tls-key" and:"tls" placeholder:"FILE" help:"And this key."`
	BehindProxy  bool          `help:"Serve plain HTTP beyond loopback, since something else ends TLS."`
	QueryTimeout time.Duration `default:"10s" placeholder:"DURATION" help:"How long one query may take; by default 10s."`
	Parallel     int           `default:"${parallel}" placeholder:"N" help:"How many machines at once."`
	NoObserve    bool          `help:"Only serve what others store, as beside cron jobs or for a backup."`
	Across       []string      `sep:"none" placeholder:"GLOB" help:"With --no-observe: answer queries from these stores as one. May be repeated."`
	clusterFlags
}

func (serveCmd) Help() string {
	return `It never applies. Logs go to stderr, as JSON with --format json. Example:

  state serve --interval 1m &
  curl -H "Authorization: Bearer $(cat .state/state.db.token)" 127.0.0.1:7878/v1/plan`
}

func (c serveCmd) Run(e *env) error {
	if c.Interval <= 0 || c.QueryTimeout <= 0 {
		return errors.New("--interval and --query-timeout must be more than 0")
	}
	if len(c.Across) > 0 && !c.NoObserve {
		return errors.New("--across only reads, so give --no-observe too")
	}
	if err := e.readAcross(c.Across); err != nil {
		return err
	}
	service.LimitMemory()
	e.unmute()
	e.stopOnSignal()
	log := newLogger(e.globals)
	keeper, err := e.service.Serve(e.ctx, service.ServeOptions{
		Options:  daemon.Options{Log: log, Observe: !c.NoObserve, Interval: c.Interval},
		Parallel: c.Parallel,
		Clusters: c.choice(),
	})
	if err != nil {
		return err
	}
	return server.Run(e.ctx, keeper, server.Config{
		Service:      e.service,
		Log:          log,
		Listen:       c.Listen,
		TokenFile:    e.TokenFile,
		TLSCert:      c.TLSCert,
		TLSKey:       c.TLSKey,
		BehindProxy:  c.BehindProxy,
		QueryTimeout: c.QueryTimeout,
	})
}

func newLogger(g globals) *slog.Logger {
	options := &slog.HandlerOptions{}
	if g.Quiet {
		options.Level = slog.LevelWarn
	}
	if g.Format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
