package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

const incidentManifest = `
clusters: {prod: {context: test, namespaces: [shop], stale_after: 0, grace: 0}}
facts: {machine: db, kinds: [packages], every: 1s}
machines:
  db: {exec: [chroot, $DIR/root, env, TMPDIR=/tmp]}
  mail: {ssh_config: %s}
notify: [{command: cat >> messages}]
resources:
  pool: {type: file, machine: db, path: /etc/pool.conf, content: "size 100"}
  aliases: {type: file, machine: mail, path: $DIR/aliases, content: "root: ops"}
  api: {type: application, name: api, depends_on: [pool]}`

// An incident is an app that depends on a host, among other apps and hosts that keep changing.
type incident struct {
	*project
	kube   *testbed.Kube
	api    *testbed.App
	others []*testbed.App
}

func newIncident(t *testing.T, kube *testbed.Kube) *incident {
	manifest := fmt.Sprintf(incidentManifest, testbed.StartSSHD(t, "").Config)
	in := &incident{project: clusterProject(t, kube, manifest, nil), kube: kube}
	testbed.Must(t, os.Symlink(testbed.DebianRoot(t), in.path("root")))
	in.write("root/var/lib/apt/lists/none_Packages", "")
	in.write("root/etc/apt/sources.list", "")
	in.installPooler("1.0")
	for _, name := range []string{"api", "blog", "wiki", "chat", "docs"} {
		app := testbed.NewApp(name)
		app.Namespace = "shop"
		app.Now = time.Now().Add(-3 * time.Hour)
		in.others = append(in.others, app.Deploy(commitA))
		in.put(app, "argocd-controller")
	}
	in.api, in.others = in.others[0], in.others[1:]
	in.run(0, "apply --yes")
	in.run(0, "observe")
	return in
}

// put gives each app an image and a destination of its own, and then replaces pairs of old and new text.
func (in *incident) put(app *testbed.App, manager string, edits ...string) {
	object := strings.NewReplacer("shop/web:1", app.Name+":1",
		`"syncPolicy"`, `"destination": {"namespace": "`+app.Name+`"}, "syncPolicy"`).Replace(app.JSON())
	in.kube.ApplyAs(manager, app.Collection()+"/"+app.Name, strings.NewReplacer(edits...).Replace(object))
}

func (in *incident) installPooler(version string) {
	in.write("pooler/DEBIAN/control",
		"Package: pooler\nVersion: "+version+"\nArchitecture: all\nMaintainer: test\nDescription: test\n")
	in.shell("dpkg-deb -Znone -b pooler root/pooler.deb; chroot root dpkg -i /pooler.deb")
}

func deployNow(app *testbed.App, commit string) *testbed.App {
	app.Now = time.Now().Add(-2*time.Minute - time.Second)
	return app.Deploy(commit)
}

func (in *incident) changeOtherThings() {
	for i, app := range in.others {
		in.put(deployNow(app, testbed.Commit(fmt.Sprint(i))), "argocd-controller")
	}
	in.write("aliases", "root: nobody")
}

func testStagedIncidents(t *testing.T, kube *testbed.Kube) {
	kube.Namespace("shop")
	degrade := func(in *incident, edits ...string) {
		in.api.Health = "Degraded"
		in.put(in.api, "argocd-controller", edits...)
	}
	for cause, stage := range map[string]func(*incident){
		"itself|deploy|prod/shop/api|aaaaaaaa → bbbbbbbb": func(in *incident) {
			deployNow(in.api, commitB)
			degrade(in, "api:1", "api:broken")
		},
		"dependency|verdict|pool@db|pass → fail": func(in *incident) {
			in.write("root/etc/pool.conf", "size 1")
			degrade(in)
		},
		"dependency|fact|packages/pooler": func(in *incident) {
			in.installPooler("2.0")
			degrade(in)
		},
		"itself|spec|prod/shop/api|automated on → off, by kubectl-edit": func(in *incident) {
			in.put(in.api.Compare(commitB, "OutOfSync"), "kubectl-edit", `"selfHeal"`, `"enabled": false, "selfHeal"`)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			in := newIncident(t, kube)
			time.Sleep(time.Second) // until the facts are due
			stage(in)
			in.changeOtherThings()
			in.run(2, "observe --exit-code")
			in.wantSuspect(cause)
		})
	}
}

func (in *incident) wantSuspect(cause string) {
	raw := in.start("query", "suspects", "-p", "subject=prod/shop/api", "-o", "raw").ends(0)
	rows := strings.Split(strings.ReplaceAll(raw, "\t", "|"), "\n")
	if len(rows) < 6 || !strings.Contains(strings.Join(rows[:3], "\n"), cause) {
		in.t.Errorf("want %s among the first three, and then the rest:\n%s", cause, raw)
	}
	subject := strings.Split(cause, "|")[2]
	for _, shown := range []string{in.start("why", "api").ends(0), in.read("messages")} {
		_, suspects, _ := strings.Cut(strings.ToLower(shown), "changed just before")
		if !strings.Contains(suspects, subject) {
			in.t.Errorf("%s isn't a suspect in:\n%s", subject, shown)
		}
	}
}
