package server

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
)

type unitRow struct{ ID, Type, Condition, Verdict, Detail, CheckedAt string }

func readUnitRows(query txn.Query) (rows []unitRow) {
	var u unitRow
	for range query.Each(&u.ID, &u.Type, &u.Condition, &u.Verdict, &u.Detail, &u.CheckedAt) {
		rows = append(rows, u)
	}
	return rows
}

func (s *server) unitsPage(r *http.Request) (*page, error) {
	p, filter := &page{Title: "Units", Template: "units", Section: "/units", Pager: newPager(r, "from", 100)}, r.URL.Query()
	return p, txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		p.Body = trim(p.Pager, readUnitRows(tx.Query(`
			SELECT id, type, condition, verdict, detail, checked_at FROM units
			WHERE instr(id, ?1) AND ?2 IN ('', condition) AND ?3 IN ('', verdict) AND ?4 IN ('', machine)
			ORDER BY id`+p.Pager.limit(), filter.Get("q"), filter.Get("condition"), filter.Get("verdict"), filter.Get("machine"))))
		return nil
	})
}

type unitDetails struct {
	*report.Unit
	Timeline        *timeline
	Spans           []span
	Applies         []applied
	Needs, NeededBy []unitRow
}

type span struct {
	Value, Detail, FirstSeen, LastSeen, EndedAt string
	Observations                                int
}

type applied struct{ Action, Outcome, StartedAt, Actor, Detail, Output string }

const mostListed = 100

func (s *server) unitPage(r *http.Request) (*page, error) {
	id := r.URL.Query().Get("id")
	var d unitDetails
	err := txn.Read(r.Context(), s.Store, func(tx *txn.Tx) (err error) {
		if d.Unit, err = report.ReadUnit(tx, id); err != nil {
			return err
		}
		const neighbours = `SELECT u.id, e.kind, u.condition, u.verdict, u.detail, u.checked_at FROM edges e CROSS JOIN units u `
		d.Needs = readUnitRows(tx.Query(neighbours+`ON u.id = e.needs WHERE e.id = ? LIMIT ?`, id, mostListed))
		d.NeededBy = readUnitRows(tx.Query(neighbours+`ON u.id = e.id WHERE e.needs = ? LIMIT ?`, id, mostListed))
		return d.readHistory(tx, r)
	})
	if errors.Is(err, report.ErrNoUnit) {
		err = refusal{http.StatusNotFound, errors.New("there is no unit " + id)}
	}
	return &page{Title: id, Template: "unit", Section: "/units", Body: d}, err
}

func (d *unitDetails) readHistory(tx *txn.Tx, r *http.Request) (err error) {
	var v span
	for range tx.Query(`
		SELECT verdict, detail, first_seen, last_seen, ended_at, observations FROM check_history
		WHERE id = ? ORDER BY first_seen DESC, ended_at IS NOT NULL, ended_at DESC LIMIT 500`, d.ID).
		Each(&v.Value, &v.Detail, &v.FirstSeen, &v.LastSeen, &v.EndedAt, &v.Observations) {
		d.Spans = append(d.Spans, v)
	}
	var a applied
	for range tx.Query(`
		SELECT action, s.outcome, s.started_at, actor, s.detail, output FROM step s JOIN run ON run.key = s.run
		WHERE id = ? ORDER BY s.key DESC LIMIT 20`, d.ID).Each(&a.Action, &a.Outcome, &a.StartedAt, &a.Actor, &a.Detail, &a.Output) {
		a.Outcome = cmp.Or(a.Outcome, "running")
		d.Applies = append(d.Applies, a)
	}
	if d.Timeline, err = newTimeline(r, v.FirstSeen, tx.Now); err != nil {
		return err
	}
	verdicts, applies := d.Timeline.track("Verdicts", false), d.Timeline.track("Applies", true)
	for _, v := range d.Spans {
		d.Timeline.add(verdicts, v.FirstSeen, v.LastSeen, v.Value, v.Detail)
	}
	for _, a := range d.Applies {
		d.Timeline.add(applies, a.StartedAt, a.StartedAt, a.Outcome, a.Action)
	}
	d.Spans = d.Spans[:min(len(d.Spans), 20)]
	return nil
}
