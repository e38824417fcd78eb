package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/testbed"
)

type kubeObject struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct{ Name, Namespace string }
	Data       map[string]string
	Spec       struct {
		Template struct {
			Spec struct{ Containers []container }
		}
	}
	text string
}

type container struct {
	Args   []string
	Env    []struct{ Name, Value string }
	Mounts []struct {
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

func kubeObjects(t *testing.T, text string) (objects []kubeObject) {
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := kubeObject{text: document}
		testbed.Must(t, yaml.Unmarshal([]byte(document), &object))
		objects = append(objects, object)
	}
	return objects
}

func applyShippedManifests(t *testing.T, kube *testbed.Kube) {
	for _, object := range kubeObjects(t, example(t, "kubernetes/state.k8s.yaml")) {
		path := strings.Replace("/apis/"+object.APIVersion, "/apis/v1", "/api/v1", 1)
		if object.Metadata.Namespace != "" {
			path += "/namespaces/" + object.Metadata.Namespace
		}
		kube.Apply(path+"/"+strings.ToLower(object.Kind)+"s/"+object.Metadata.Name, object.text)
	}
}

func applySidecar(t *testing.T, kube *testbed.Kube) {
	const path = "/apis/apps/v1/namespaces/state/statefulsets/state"
	kube.ApplyAs("litestream", path, example(t, "kubernetes/litestream.k8s.yaml"))
	merged := kube.Do(http.MethodGet, path, "")
	for _, kept := range []string{`"restartPolicy":"Always"`, `"replicate"`, `"--token-file"`, `"state-token"`} {
		if !strings.Contains(merged, kept) {
			t.Errorf("with the sidecar, the StatefulSet lacks %s", kept)
		}
	}
}

// A pod is the example's container as a process. Its volumes are folders of the project, and it listens on loopback.
type pod struct {
	*project
	args   []string
	config map[string]string
	local  *strings.Replacer
	edits  int
}

func newPod(t *testing.T, manifests string) *pod {
	p := &pod{project: newProject(t, "")}
	var spec container
	for _, object := range kubeObjects(t, manifests) {
		switch object.Kind {
		case "ConfigMap":
			p.config = object.Data
		case "StatefulSet":
			spec = object.Spec.Template.Spec.Containers[0]
		}
	}
	pairs := []string{":7878", "127.0.0.1:0"}
	for _, mount := range spec.Mounts {
		p.shell("mkdir ." + mount.Path)
		pairs = append(pairs, mount.Path+"/", p.path(mount.Path)+"/")
	}
	p.local = strings.NewReplacer(pairs...)
	for _, arg := range spec.Args {
		p.args = append(p.args, p.local.Replace(arg))
	}
	for _, variable := range spec.Env {
		p.env = append(p.env, variable.Name+"="+strings.TrimSuffix(p.local.Replace(variable.Value+"/"), "/"))
	}
	p.write("token/token", "given")
	p.writeCertificate("tls/tls.crt", "tls/tls.key")
	return p
}

// mountConfig swaps a link to a new folder and removes the old one, as the kubelet does.
func (p *pod) mountConfig() {
	p.edits++
	for name, text := range p.config {
		p.write(fmt.Sprintf("config/..%d/%s", p.edits, name), p.local.Replace(text))
		p.shell(fmt.Sprintf("test -L config/%s || ln -s ..data/%[1]s config/%[1]s", name))
	}
	p.shell(fmt.Sprintf("cd config; ln -s ..%d ..new; mv -T ..new ..data; rm -rf ..%d", p.edits, p.edits-1))
}

// joinCluster mounts the account's files for each command, in a namespace of its own.
func (p *pod) joinCluster(kube *testbed.Kube, token string) {
	needMountNamespace(p.t)
	p.write("account-token", token)
	port := kube.URL[strings.LastIndexByte(kube.URL, ':')+1:]
	p.env = append(p.env, "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT="+port)
	const script = `
		account=/var/run/secrets/kubernetes.io/serviceaccount
		mount -t tmpfs tmpfs /var/run
		mkdir -p $account
		cp account-token $account/token
		cp "$0" $account/ca.crt
		exec state "$@"`
	p.prefix = []string{"unshare", "--mount", "sh", "-ec", script, kube.Certificate()}
}

func testShippedManifests(t *testing.T, kube *testbed.Kube) {
	applyShippedManifests(t, kube)
	applySidecar(t, kube)
	token := kube.ServiceAccountToken("state", "state")
	kubeconfig := testbed.Kubeconfig(t, kube.URL, "token: "+token)
	p := newProject(t, "clusters: {prod: {kubeconfig: "+kubeconfig+"}}\nresources: {}")
	testbed.Eventually(t, "the role holds", func() bool { return p.start("doctor").Wait() == nil })
	p.run(0, "observe", "cluster prod: 2 applications")

	pod := newPod(t, example(t, "kubernetes/state.k8s.yaml"))
	pod.joinCluster(kube, token)
	// The volume has the store of a pod that had no manifest.
	pod.command(append(append([]string{"env", "-u", "STATE_MANIFEST"}, pod.prefix...),
		"observe", "cd", "--db", "data/state.db")...).ends(0, "cluster in-cluster: 2 applications")
	pod.mountConfig()
	serving := pod.start(pod.args...)
	serving.awaitOutput("listening")
	const perCluster = "select cluster, count(*) from applications where gone_at is null group by 1 order by 1"
	pod.want(perCluster, "in-cluster|2")
	pod.run(0, "doctor", "in-cluster")

	// Without git, since the repository of these apps is made up.
	pod.config["state.yaml"] = strings.NewReplacer("# staging:", "staging:", ", git: true", "").
		Replace(pod.config["state.yaml"])
	pod.shell("cp " + kubeconfig + " access/staging.kubeconfig")
	pod.mountConfig()
	pod.await(perCluster, "in-cluster|2; staging|2")
	pod.run(0, "status", "staging")
	pod.write("access/git-credentials", "https://reader:letmein@git.example.com\n")
	pod.shell("echo url=https://git.example.com/deploy.git | git credential fill | grep -x password=letmein")
	serving.signal(syscall.SIGTERM).ends(0, pod.path("data/state.db"))
}
