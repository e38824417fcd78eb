package conformance

import (
	"slices"
	"testing"

	"github.com/state/state/internal/testbed"
)

// Every scenario ends in a comparison, which is worth only as much as it sees.
func TestSnapshotsSeeEachKindOfChange(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Systemd}, func(b *Box) {
		b.Sh(`cd /srv; for name in acl attribute content mode owner rewritten; do echo a >$name; done; ln -s a link`)
		before := b.Snapshot()
		b.Sh(`
			cd /srv
			setfacl -m u:deploy:r acl
			setfattr -n user.a -v b attribute
			echo b >content
			chmod u+s mode
			chown deploy owner
			echo a >rewritten
			ln -sf b link
			rm /etc/debian_version
			rm -r /etc/skel
			mkdir /etc/skel
			mount -t tmpfs -o mode=755 disk /opt
			touch /opt/new /var/log/noise`)
		want := []string{
			"/etc/debian_version", "/etc/skel/.bash_logout", "/etc/skel/.bashrc", "/etc/skel/.profile", "/opt/new",
			"/srv/acl", "/srv/attribute", "/srv/content", "/srv/link", "/srv/mode", "/srv/owner", "mount:/opt",
		}
		wantTouched := []string{"/srv/rewritten"}
		if b.Host == Systemd {
			b.Sh(`systemctl stop cron; systemctl restart dbus`)
			want = append(want, "unit:cron.service")
			wantTouched = append(wantTouched, "unit:dbus.service")
		}
		after := b.Snapshot()
		b.wantSubjects(before.Differences(after), want)
		b.wantSubjects(before.Touches(after), append(wantTouched, want...))
	})
}

func (b *Box) wantSubjects(differences []testbed.Difference, want []string) {
	b.T.Helper()
	var got []string
	for _, difference := range differences {
		got = append(got, difference.Subject)
	}
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		b.T.Errorf("got %q, want %q", got, want)
	}
}
