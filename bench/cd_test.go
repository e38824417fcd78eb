package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/state/state/internal/testbed"
)

func busyApps(count int) []*testbed.App {
	apps := make([]*testbed.App, count)
	for i := range apps {
		apps[i] = testbed.NewApp(fmt.Sprint("app-", i))
		apps[i].Resources = 20
		for deploy := range 10 {
			apps[i].Deploy(testbed.Commit(fmt.Sprintf("%x%x", i, deploy)))
		}
	}
	return apps
}

const rowCounts = `select
	(select count(*) from deploys),
	(select count(*) from syncs),
	(select count(*) from changes),
	(select count(*) from application_history),
	(select count(*) from application_sources),
	(select count(*) from applications)`

func BenchmarkApplications(b *testing.B) {
	kube := testbed.StartKube(b)
	dir := testbed.Dir(b)
	kube.InstallCRD("argoproj.io", "Application")
	kube.Namespace("argocd")
	for _, app := range busyApps(5000) {
		kube.Do(http.MethodPost, app.Collection(), app.JSON())
	}
	kubeconfig := testbed.Kubeconfig(b, kube.URL, "token: admin")
	kubectl := peer(b, dir, "kubectl", "--kubeconfig", kubeconfig, "get", "applications", "-A", "-o", "json")
	listing := filepath.Join(dir, "listing.json")
	testbed.Write(b, listing, kubectl.output(b), 0o644)
	info, err := os.Stat(listing)
	testbed.Must(b, err)
	figure("the listing of 5,000 Applications, as kubectl prints it", float64(info.Size())/1e6, "MB", "none")

	fromServer := state(b, dir, "observe", "cd", "--kubeconfig", kubeconfig)
	fromServer.before = remove(b, dir, ".local")
	fromFile := state(b, dir, "observe", "cd", "--from", listing)
	fromFile.before = remove(b, dir, ".local")
	costs := medians(b, 3, fromServer.expect(b, "50000 new deploys"), kubectl)
	compare("CPU of a first observation, against kubectl get -o json", costs[0].cpu, costs[1].cpu, "7 times less")
	theirs := buildReleased(b).does(fromFile)
	theirs.before = remove(b, dir, ".state")
	costs = medians(b, 5, fromFile, theirs)
	compare("the same from a file, against the release", costs[0].cpu, costs[1].cpu, "1.1 times")
	figure("the release's memory", theirs.peakMiB(b), "MiB", "none")
	figure("from a file", fromFile.peakMiB(b), "MiB", "150")
	figure("from the server", fromServer.peakMiB(b), "MiB", "150")

	rows := state(b, dir, "query", "-o", "raw", rowCounts)
	before := rows.output(b)
	fromServer.before = nil
	second := fromServer.run(b)
	figure("CPU of a second observation", milliseconds(second.cpu), "ms, adding no row outside runs", "no row")
	rows.expect(b, before)
}
