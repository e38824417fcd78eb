package main

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/state/state/internal/testbed"
)

func (p *project) writeCertificate(certFile, keyFile string) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	testbed.Must(p.t, err)
	p.write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	p.write(certFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
}

func TestServeFollowsTheManifestAndNeverApplies(t *testing.T) {
	t.Parallel()
	p := newProject(t, "resources: {flag: {type: file, path: flag, content: ''}}")
	serving, get := p.serve("--interval", "100ms")
	p.await("select verdict from units", "fail")
	p.wantFile("flag", "(missing)")
	p.run(0, "apply --yes")
	p.await("select observations > 2 from check_history where verdict = 'pass'", "1")
	if info, err := os.Stat(p.path(".state/state.db.token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}

	p.manifest("resources: {flag: {type: flie}}")
	testbed.Eventually(t, "the page shows the error", func() bool { return strings.Contains(get("/"), "unknown type") })
	p.want("select condition from units", "current")
	token := p.read(".state/state.db.token")
	serving.signal(syscall.SIGTERM).ends(0, "level=ERROR", "msg=stopped")

	serving, get = p.serve("--interval", "1h") // starts from the last good manifest
	p.wantFile(".state/state.db.token", token)
	p.write("apps.json", testbed.Listing(testbed.NewApp("web")))
	p.manifest("clusters: {prod: {from: apps.json}}\nresources: {root: {type: file, path: /, state: directory}}")
	p.await("select id from units where verdict = 'pass' union all select name from applications",
		"root@localhost; web")
	if metrics := get("/metrics"); !strings.Contains(metrics, "state_manifest_valid 1") {
		t.Error(metrics)
	}
	serving.signal(syscall.SIGTERM).ends(0)
	p.want("select count(*) from runs where outcome is null", "0")
}

func TestServeOverTLSWithAGivenToken(t *testing.T) {
	t.Parallel()
	p := newProject(t, "resources: {}")
	p.writeCertificate("cert", "key")
	p.write("token", "\n")
	p.run(1, "serve --listen 127.0.0.1:0 --token-file token", "empty")
	p.run(1, "serve --tls-cert cert", "--tls-key")
	p.write("token", "given\r\n")
	serving, get := p.serve("--tls-cert", "cert", "--tls-key", "key", "--token-file", "token")
	if plan := get("/v1/plan"); !strings.Contains(plan, `"phases":[]`) {
		t.Error(plan)
	}
	serving.signal(syscall.SIGTERM).ends(0, "url=https://")
}

func TestShippedAlertRulesAndGraphsAreAccepted(t *testing.T) {
	t.Parallel()
	testbed.Run(t, "promtool", "check", "rules", "../../examples/prometheus/alerts.yaml")
	testbed.Program(t, "dot")
	p := newProject(t, `
resources:
  'a"\': {type: task, command: x}
  c: {type: composite, resources: {<b>: {type: task, command: x, triggers: ['a"\']}}}`)
	p.shell("state graph -o dot | dot -Tsvg | grep '&lt;b&gt;@localhost'")
}
