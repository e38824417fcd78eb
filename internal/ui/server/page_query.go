package server

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/queries"
)

type sqlBody struct {
	Saved           []queries.Query
	Chosen          queries.Query
	Boxes           []queries.Parameter
	Clusters        []string
	IsUnasked       bool
	Link, CSV, JSON string
	Answer          answer
}

// sqlPage keeps the whole question in its URL. Its links also have the moments that empty boxes stood for.
func (s *server) sqlPage(v *visit) (*page, error) {
	query, err := s.queryOfForm(v.form)
	if err != nil {
		return nil, err
	}
	body := sqlBody{Saved: s.Service.SavedQueries(), Chosen: query, Boxes: query.Inputs()}
	if body.Clusters, err = s.clustersFor(v, body.Boxes); err != nil {
		return nil, err
	}
	body.IsUnasked = isUnasked(v.form, body.Boxes)
	moved, err := pinParameters(v.form, query)
	if err == nil && !moved {
		err = pinDefaults(v.form, query)
	}
	switch {
	case err != nil:
		body.Answer.Error = err.Error()
	case moved:
		return &page{MovedTo: "/sql?" + v.form.Encode()}, nil
	case !body.IsUnasked && strings.TrimSpace(query.SQL) != "":
		body.Answer, err = s.ask(v, query, parametersOfForm(v.form))
		if err != nil {
			return nil, err
		}
	}
	question := maps.Clone(v.form)
	question.Del("from")
	body.Link = "/sql?" + v.form.Encode()
	body.CSV = "/sql/download?format=csv&" + question.Encode()
	body.JSON = "/sql/download?format=json&" + question.Encode()
	return &page{Title: "SQL", Template: "sql", Section: "/sql", Body: body, IsStill: true}, nil
}

// clustersFor lists those to choose from, if a box takes one.
func (s *server) clustersFor(v *visit, boxes []queries.Parameter) ([]string, error) {
	takesCluster := func(p queries.Parameter) bool { return p.Of == queries.OfCluster }
	if s.Service.IsAcross() || !slices.ContainsFunc(boxes, takesCluster) {
		return nil, nil
	}
	names, err := s.Service.Names(v.Context(), service.NamesOptions{Kind: report.ClusterNames})
	slices.Sort(names)
	return names, err
}

// isUnasked is true of a link that leaves a needed parameter out. A form that was sent has every box, even if empty.
func isUnasked(form url.Values, boxes []queries.Parameter) bool {
	return slices.ContainsFunc(boxes, func(p queries.Parameter) bool { return p.Required && !form.Has("p."+p.Name) })
}

func (s *server) queryOfForm(form url.Values) (queries.Query, error) {
	if name := form.Get("name"); name != "" {
		return s.Service.SavedQuery(name)
	}
	return queries.Query{SQL: form.Get("sql")}, nil
}

// pinParameters pins the times that were typed, and reports whether one has moved.
func pinParameters(form url.Values, query queries.Query) (moved bool, err error) {
	var keys []string
	for _, p := range query.Parameters {
		if p.Type == "time" {
			keys = append(keys, "p."+p.Name)
		}
	}
	if slices.Contains(keys, "p.since") && slices.Contains(keys, "p.until") {
		if moved, err = pinStretch(form, "p.since", "p.until"); err != nil {
			return false, err
		}
	}
	otherMoved, err := pinTimes(form, keys...)
	return moved || otherMoved, err
}

// pinDefaults gives each time that was left empty the moment that its default means now.
func pinDefaults(form url.Values, query queries.Query) error {
	var keys []string
	for _, p := range query.Parameters {
		if key := "p." + p.Name; p.Type == "time" && p.Default != nil && !form.Has(key) {
			form.Set(key, *p.Default)
			keys = append(keys, key)
		}
	}
	_, err := pinTimes(form, keys...)
	return err
}

// parametersOfForm reads the boxes called p.NAME. An empty one takes the default.
func parametersOfForm(form url.Values) map[string]string {
	parameters := map[string]string{}
	for key := range form {
		name, isParameter := strings.CutPrefix(key, "p.")
		if value := strings.TrimSpace(form.Get(key)); isParameter && value != "" {
			parameters[name] = value
		}
	}
	return parameters
}
