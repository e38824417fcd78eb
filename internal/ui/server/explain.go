package server

import (
	"net/http"

	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/wire"
)

func (s *server) why(w http.ResponseWriter, r *http.Request) error {
	request, err := readPlanRequest(r, "id")
	if err != nil {
		return err
	}
	options := service.WhyOptions{Target: r.URL.Query().Get("id"), Request: request}
	why, err := readHeavily(r.Context(), s.readers, s.Service.Why, options)
	if err != nil {
		return err
	}
	return writeJSON(w, why)
}

func (s *server) graph(w http.ResponseWriter, r *http.Request) error {
	dependents, err := switchOf(r.URL.Query(), "dependents")
	if err != nil {
		return err
	}
	options := service.GraphOptions{Targets: r.URL.Query()["target"], Dependents: dependents}
	graph, err := readHeavily(r.Context(), s.readers, s.Service.Graph, options)
	if err != nil {
		return err
	}
	return writeJSON(w, graph)
}

func describeViews(w http.ResponseWriter, r *http.Request) error {
	views, err := service.Views(r.URL.Query().Get("view"))
	if err != nil {
		return err
	}
	return writeJSON(w, views)
}

func (s *server) running(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	options := service.LandedOptions{Apps: query["app"], Selector: query.Get("selector")}
	options.Clusters.Name = query.Get("cluster")
	apps, err := readHeavily(r.Context(), s.readers, s.Service.Running, options)
	if err != nil {
		return err
	}
	return writeJSON(w, wire.Running{Applications: apps})
}
