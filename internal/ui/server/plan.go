package server

import (
	"cmp"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/service"
)

var planKeys = []string{
	"operation", "target", "dependencies", "children", "ghosts", "no-cascade", "all", "include-held",
	"machine", "tag",
}

// planSwitches are the keys that are on or off.
var planSwitches = []string{"no-cascade", "all", "include-held"}

func (s *server) plan(w http.ResponseWriter, r *http.Request) error {
	request, err := readPlanRequest(r, "diff")
	if err != nil {
		return err
	}
	diff, err := switchOf(r.URL.Query(), "diff")
	if err != nil {
		return err
	}
	options := service.PlanOptions{Request: request, Diff: diff}
	result, err := readHeavily(r.Context(), s.readers, s.Service.Plan, options)
	if err != nil {
		return err
	}
	return writeJSON(w, result.PlanWithPreview)
}

func (s *server) planSQL(w http.ResponseWriter, r *http.Request) error {
	request, err := readPlanRequest(r)
	if err != nil {
		return err
	}
	result, err := readHeavily(r.Context(), s.readers, s.Service.PlanSQL, service.PlanOptions{Request: request})
	if err != nil {
		return err
	}
	return writeJSON(w, result)
}

// records is for a client that plans a manifest of its own. That is never sent here, where its templates would run.
func (s *server) records(w http.ResponseWriter, r *http.Request) error {
	file, err := readHeavily(r.Context(), s.readers, s.Service.OpenRecords, struct{}{})
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/gzip")
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if _, err := io.Copy(packed, file); err == nil { // without its end, the client knows it for cut
		_ = packed.Close()
	}
	return nil
}

// readPlanRequest refuses any key but those of a plan and the route's own.
func readPlanRequest(r *http.Request, ownKeys ...string) (service.PlanRequest, error) {
	query := r.URL.Query()
	keys := slices.Concat(planKeys, ownKeys)
	for key := range query {
		if !slices.Contains(keys, key) {
			return service.PlanRequest{}, refusal.Invalid.Errorf("a plan has no option %q, only %v", key, keys)
		}
	}
	if err := refuseEmptySwitches(r.URL.RawQuery); err != nil {
		return service.PlanRequest{}, err
	}
	return planRequestOf(query)
}

// refuseEmptySwitches distinguishes all= from all, which url.Values can't. Only the second means true.
func refuseEmptySwitches(rawQuery string) error {
	pairs := strings.Split(rawQuery, "&")
	for _, key := range planSwitches {
		if slices.Contains(pairs, key+"=") {
			return service.EmptyValue("--" + key)
		}
	}
	return nil
}

// planRequestOf passes empty values on, for the service to refuse.
func planRequestOf(query url.Values) (service.PlanRequest, error) {
	request := service.PlanRequest{
		Operation:    query.Get("operation"),
		Targets:      query["target"],
		Machines:     query["machine"],
		Tags:         query["tag"],
		Dependencies: query["dependencies"],
		Children:     query["children"],
		Ghosts:       query["ghosts"],
	}
	if slices.Contains(query["operation"], "") { // a request can't distinguish that from none
		return request, service.EmptyValue("the operation")
	}
	var errs [3]error
	request.NoCascade, errs[0] = switchOf(query, "no-cascade")
	request.All, errs[1] = switchOf(query, "all")
	request.IncludeHeld, errs[2] = switchOf(query, "include-held")
	return request, cmp.Or(errs[:]...)
}

// switchOf reads an option that is on or off. As on a command line, its name alone turns it on.
func switchOf(query url.Values, key string) (bool, error) {
	value := query.Get(key)
	if value == "" {
		return query.Has(key), nil
	}
	isOn, err := strconv.ParseBool(value)
	if err != nil {
		return false, refusal.Invalid.Errorf("%s takes true or false", key)
	}
	return isOn, nil
}
