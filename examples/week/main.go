// Command week fills a store with a made-up fleet's week, through the real observers and apply,
// with only the clock faked. Run it, and then serve what it made:
//
//	go run ./examples/week /tmp/week
//	go run ./cmd/state -C /tmp/week serve
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/service"
	"github.com/state/state/migrations"
)

//go:embed state.yaml
var manifestText []byte

const hours = 7 * 24

type week struct {
	dir      string
	now      time.Time
	store    *db.Store
	service  *service.Service
	clusters map[string][]*app
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: week NEW-FOLDER")
		os.Exit(1)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "week:", err)
		os.Exit(1)
	}
	fmt.Printf("Made a week in %s. Next: state -C %[1]s serve\n", os.Args[1])
}

func run(ctx context.Context, dir string) error {
	w, err := newWeek(ctx, dir)
	if err != nil {
		return err
	}
	defer w.service.Close()
	for hour := 0; hour <= hours; hour++ {
		if err := w.live(ctx, hour); err != nil {
			return err
		}
		w.now = w.now.Add(time.Hour)
	}
	return w.setViewsClock(ctx, migrations.ViewSQL("internal_clock"))
}

// setViewsClock replaces the query from which the views take the time. By the real one, all the week would be stale.
func (w *week) setViewsClock(ctx context.Context, query string) error {
	return w.store.Write(ctx, func(tx *db.Tx) error {
		tx.Exec("DROP VIEW internal_clock")
		tx.Exec("CREATE VIEW internal_clock AS " + query)
		return nil
	})
}

// live lets one hour happen, and observes it.
func (w *week) live(ctx context.Context, hour int) error {
	if err := w.setViewsClock(ctx, fmt.Sprintf("SELECT %d AS now", w.now.Unix())); err != nil {
		return err
	}
	w.deploys(hour)
	if err := errors.Join(w.incidents(hour), w.observe(ctx)); err != nil {
		return err
	}
	if hour == 0 || hour == 44 {
		return w.apply(ctx)
	}
	return nil
}

// newWeek makes the folder and its store, with a clock that stands a week ago.
func newWeek(ctx context.Context, dir string) (*week, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	w := &week{dir: dir, now: time.Now().Add(-hours * time.Hour), clusters: map[string][]*app{}}
	clock := func() time.Time { return w.now }
	w.store, err = db.Open(ctx, w.path(".state/state.db"), db.Options{Create: true, Clock: clock, Actor: "ci"})
	if err != nil {
		return nil, err
	}
	w.service = service.Over(w.store, service.Config{Manifest: w.path("state.yaml")})
	return w, nil
}

func (w *week) path(name string) string { return filepath.Join(w.dir, name) }

// incidents are what happens to the machines, and to the manifest.
func (w *week) incidents(hour int) (err error) {
	switch hour {
	case 0:
		for _, machine := range []string{"web1", "web2", "web3", "web4", "db1", "db2"} {
			err = errors.Join(err, os.MkdirAll(w.path("machines/"+machine), 0o755))
		}
		return errors.Join(err, os.WriteFile(w.path("state.yaml"), manifestText, 0o644))
	case 30, 140:
		return os.Chmod(w.path("machines/web2/etc/sshd_config"), 0o666)
	case 70, 90, 110, 160:
		return os.WriteFile(w.path("machines/db1/full"), nil, 0o644)
	case 76, 97, 118:
		return os.Remove(w.path("machines/db1/full"))
	case 150:
		edited := bytes.Replace(manifestText, []byte("workers: 4"), []byte("workers: 8"), 1)
		return os.WriteFile(w.path("state.yaml"), edited, 0o644)
	case 163:
		return os.Rename(w.path("machines/web4"), w.path("machines/web4.down"))
	}
	return nil
}

func (w *week) observe(ctx context.Context) error {
	for name, apps := range w.clusters {
		if err := os.WriteFile(w.path(name+".json"), listing(apps, w.now), 0o644); err != nil {
			return err
		}
	}
	if _, err := w.service.Load(ctx, service.LoadOptions{}); err != nil {
		return err
	}
	_, err := w.service.Observe(ctx, service.ObserveOptions{})
	return err
}

func (w *week) apply(ctx context.Context) error {
	result, err := w.service.Apply(ctx, service.ApplyOptions{})
	if err == nil && result.Summary.Failed+result.Summary.Blocked > 0 {
		return fmt.Errorf("an apply ended with %s", result.Summary.Counts())
	}
	return err
}
