package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// siteHost has sshd's config, and offers packages that bring only the files and the programs which the site relies on.
const siteHost = `
	mkdir -p /etc/ssh
	printf '%s\n' '#PermitRootLogin prohibit-password' 'Match User backup' '  PasswordAuthentication yes' \
		>/etc/ssh/sshd_config
	ln -s /bin/true /usr/sbin/sshd
	pg=/etc/postgresql/17/main
	offer postgresql-17 17.6 \
		postinst="mkdir -p $pg; echo '#listen_addresses = 1' >$pg/postgresql.conf; : >$pg/pg_hba.conf"
	offer haproxy 3.0 conffile=/etc/haproxy/haproxy.cfg postinst='ln -s /bin/true /usr/sbin/haproxy'`

func TestTheThreeTierExample(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU}, func(b *Box) {
		testbed.Run(b.T, "cp", "-R", module+"/examples/three-tier/.", b.Dir)
		b.Env = []string{"STATE_SECRET_DB_PASSWORD=hunter2"}
		machines := "params: {booted: false}\nmachines:\n"
		hosts := map[string]*Box{}
		add := func(name string) {
			host := &Box{T: b.T, Host: GNU, host: testbed.StartChroot(b.T, string(GNU), program(b.T, "survey"))}
			host.Sh(packageTools + siteHost)
			hosts[name] = host
			machines += fmt.Sprintf("  %s: {%s, roles: [%s]}\n", name, host.machine(), name[:len(name)-1])
			b.Write("machines.yaml", machines)
		}
		converge := func() {
			b.Must("apply", "--yes")
			b.Must("observe", "--exit-code")
			b.Must("plan", "--exit-code")
		}
		for _, name := range []string{"lb1", "lb2", "app1", "app2", "db1"} {
			add(name)
		}
		b.Must("load", "--strict")
		converge()
		hosts["app1"].Sh(`ok grep -q 'password: "hunter2"' /etc/shop/shop.yaml; is 'oncall adm ops' id -Gn oncall`)
		hosts["db1"].Sh(`is 'PasswordAuthentication no' sed -n 2p /etc/ssh/sshd_config`)

		add("app3")
		converge()
		b.want("select id from applies where run = (select max(run) from applies) and machine <> 'app3' order by 1",
			"balancer/config@lb1; balancer/config@lb2")
		if config := hosts["lb2"].Sh("cat /etc/haproxy/haproxy.cfg"); strings.Count(config, ":8080 weight 4") != 3 {
			b.T.Errorf("the balancer has:\n%s", config)
		}
	})
}
