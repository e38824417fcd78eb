package server

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/service"
)

func (s *server) gitops(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	deploys, err := strconv.Atoi(cmp.Or(query.Get("history"), "10"))
	if err != nil || deploys < 0 {
		return refusal.Invalid.Errorf("history takes a number of deploys, from 0")
	}
	options := service.GitOpsOptions{Cluster: query.Get("cluster"), Deploys: deploys}
	reply, err := readHeavily(r.Context(), s.readers, s.Service.GitOps, options)
	if err != nil {
		return err
	}
	return writeJSON(w, reply)
}
