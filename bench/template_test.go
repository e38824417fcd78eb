package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

const siteTemplate = `server {
    server_name {{ machine.name }}.{{ params.domain }};
    listen {{ params.port }}{{ ' ssl' if params.tls }};
{% for path, to in params.locations.items() %}
    location {{ path }} { proxy_pass http://{{ to | default('app') }}; }
{% endfor %}
    allow {{ params.nets | join(' ') }};
}
`

func BenchmarkTemplates(b *testing.B) {
	head := "params: {domain: shop.test, port: 443, tls: true, nets: [a, b], locations: {/: a, /b: b, /c: c}}\n" +
		"machines:\n"
	for i := range 1000 {
		head += fmt.Sprintf("  m%d: {roles: [web]}\n", i)
	}
	load := func(key string) job {
		dir := project(b, head+"resources:\n  site: {type: file, machine: all, path: /site, "+key+"}\n")
		testbed.Write(b, dir+"/site.j2", siteTemplate, 0o644)
		load := state(b, dir, "load")
		load.before = remove(b, dir, ".state")
		return load.expect(b, "1000 added")
	}
	plain := load(`content: "{{machine.name}}` + strings.Repeat("x", 200) + `"`)
	templated := load("template: site.j2")
	released := buildReleased(b)
	costs := medians(b, 11, templated, plain, released.does(templated), released.does(plain))
	compare("what their templates add, against format 10",
		costs[0].wall-costs[1].wall, costs[2].wall-costs[3].wall, "1 times")
	version := state(b, templated.dir, "version")
	starts := medians(b, 101, version, released.does(version))
	compare("start-up, against format 10", starts[0].wall, starts[1].wall, "1 times")
	compare("load of 1,000 machines with a template, against content", costs[0].wall, costs[1].wall, "2 times")
}
