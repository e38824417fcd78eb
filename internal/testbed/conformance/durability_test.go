package conformance

import "testing"

func TestWhatIsDoneSurvivesAReset(t *testing.T) {
	t.Parallel()
	On(t, []Host{Systemd}, func(b *Box) {
		// The kernel must not write back by itself before the reset.
		b.Sh(`echo old >/srv/conf; sync; echo 0 >/proc/sys/vm/dirty_writeback_centisecs`)
		b.Manifest(`conf: {type: file, path: /srv/conf, content: new}`)
		b.Must("apply", "--yes")
		vm.Reset(b.T)
		b.Sh(`is new cat /srv/conf; is old cat /root/.local/state/state/copies/conf-*/*`)
	})
}

func TestEachHostSyncsWhatItCannotOpen(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Rust, Busybox}, func(b *Box) {
		b.Sh(`mkdir /srv/own; chown deploy /srv/own; echo old >/srv/own/conf; chown deploy /srv/own/conf`)
		b.Login = Ordinary
		b.Manifest(`
			link: {type: file, path: /srv/own/link, state: symlink, target: nowhere}
			closed: {type: file, path: /srv/own/closed, mode: "0000"}
			drop: {type: file, path: /srv/own/a/drop, state: directory, mode: "0300"}
			conf: {type: file, path: /srv/own/conf, content: new}`)
		b.Must("apply", "--yes")
		b.Sh(`cd /srv/own; is nowhere readlink link; is 0 stat -c %a closed; is 300 stat -c %a a/drop; is new cat conf`)
	})
}
