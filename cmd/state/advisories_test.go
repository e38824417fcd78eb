package main

import (
	"testing"

	"github.com/state/state/internal/testbed"
)

const patchedManifest = `
machines: {web: {exec: [$DIR/host, $DIR/web]}}
facts: {machine: web, kinds: [packages]}
advisories: {from: osv}
notify: [{command: cat >> messages}]
resources:
  patched: {type: query, sql: "select package from vulnerabilities where severity = 'critical'"}`

func exposedProject(t *testing.T) *project {
	t.Parallel()
	p := newProject(t, patchedManifest)
	testbed.WriteDisguise(t, p.path("host"))
	p.write("web/os-release", "ID=debian\nVERSION_ID=12\n")
	p.write("web/boot_id", "1\n")
	p.write("web/status",
		"Package: ssh\nStatus: install ok installed\nVersion: 1.0\nArchitecture: all\nMaintainer: t\nDescription: t\n")
	p.write("osv/1.json", testbed.Advisory("DSA-1", `"aliases": ["CVE-2026-0001"],`, "Debian:12/ssh fixed=1.1"))
	return p
}

func TestAnAnswerOnVulnerabilitiesHasItsGaps(t *testing.T) {
	p := exposedProject(t)
	p.run(0, "observe facts")
	p.run(3, "query vulnerable --exit-code", "can't see advisories: not read yet")
	p.run(0, "observe --exit-code", "1 advisories")
	p.run(2, "query vulnerable --exit-code", "ssh")
	p.run(0, "query vulnerable --exit-code -p severity=low")
	p.run(2, "query exposure --exit-code -p cve=CVE-2026-0001", "web", "published before any machine's packages")
	p.run(3, "query exposure --exit-code -p cve=CVE-2026-0010", "no advisory names it")
	p.run(0, "status --exit-code")
	p.wantFile("messages", "(missing)") // that they had yet to be read was no news

	p.write("osv/2.json", testbed.Advisory("DSA-2", `"summary": "Critical: x",`, "Debian:12/ssh"))
	p.run(2, "observe advisories --exit-code")
	p.want("select kind, subject from problems", "drift|patched@localhost")

	p.shell("touch -d '4 days ago' osv/*")
	p.run(0, "observe advisories", "over three days old")
	p.run(3, "query vulnerable --exit-code -p machine=web", "over three days old")
	p.run(3, "observe advisories --from missing.zip", "can't read")
	p.shell("mv osv other; touch other/*")
	p.run(3, "observe advisories")
	p.run(0, "observe advisories --from other")
	p.want("select detail like '%/osv:%' from problems where kind = 'advisories'", "1")
	p.run(1, "retire advisories", "take that key out")
	p.manifest("resources: {}")
	p.run(0, "load")
	p.run(3, "query --exit-code vulnerable", "never observed")
	p.want("select count(*) from problems where kind = 'advisories'", "0")
}

func TestNothingIsDownloadedForNoMachine(t *testing.T) {
	t.Parallel()
	newProject(t, "").run(1, "observe advisories", "observe facts first")
}
