package conformance

import "testing"

// serviceTools write units. A daemon and a job log each of their starts.
const serviceTools = `
	unit() { file=/usr/lib/systemd/system/$1; shift; printf '%s\n' "$@" >"$file"; }
	daemon() {
		name=$1; shift
		unit "$name.service" [Service] "ExecStart=/bin/sh -c 'echo >>/run/%N.starts; exec sleep 9999'" "$@"
	}
	job() {
		name=$1; shift
		unit "$name.service" [Service] Type=oneshot "ExecStart=/bin/sh -c 'echo >>/run/%N.starts'" "$@"
	}
	install='[Install]
WantedBy=multi-user.target'
	starts() { wc -l <"/run/$1.starts"; }
	active() { systemctl is-active "$@" | xargs; }
	enabled() { systemctl is-enabled "$@" 2>/dev/null | xargs; }
`

// The machine is slow, so each scenario has many units.
func TestService(t *testing.T) {
	Run(t, []Scenario{serviceKinds(), servicesFound(), servicesRefused()})
}

// serviceKinds has one of each kind that is enabled in its own way. Clean-up must undo all of it.
func serviceKinds() Scenario {
	return Scenario{
		Name: "absent",
		On:   []Host{Systemd},
		Prepare: serviceTools + `
			daemon each@ "$install"
			daemon until-boot "$install"
			daemon linked "$install"
			mv /usr/lib/systemd/system/linked.service /opt
			daemon real "$install"
			ln -s real.service /usr/lib/systemd/system/nick.service
			job once "$install"
			job tick
			unit tick.timer [Timer] OnActiveSec=1d [Install] WantedBy=timers.target
			daemon side [Install] Also=side.socket
			unit side.socket [Socket] ListenStream=/run/side [Install] WantedBy=sockets.target
			printf '%s\n' '#!/bin/sh' '### BEGIN INIT INFO' '# Provides: legacy' '# Required-Start:' \
				'# Required-Stop:' '# Default-Start: 2 3 4 5' '# Default-Stop:' '### END INIT INFO' >/etc/init.d/legacy
			chmod +x /etc/init.d/legacy
			update-rc.d legacy defaults-disabled
			systemctl --no-reload enable --runtime until-boot
			systemctl link /opt/linked.service`,
		Resources: `
			each: {type: service, name: each@one, enabled: true}
			until-boot: {type: service, enabled: true}
			linked: {type: service, enabled: true}
			nick: {type: service, enabled: true}
			once: {type: service, enabled: true}
			tick: {type: service, name: tick.timer, enabled: true}
			side: {type: service, enabled: true}
			legacy: {type: service, enabled: true}`,
		Verdict: Fail,
		Detail:  "enabled-runtime, want enabled",
		Applied: serviceTools + `
			is 'active active active active active active' active each@one until-boot linked real tick.timer legacy
			is 1 starts once
			is enabled enabled side.socket`,
		Reboot: true,
		Cleaned: serviceTools + `
			is 'disabled linked disabled disabled' enabled each@one linked real side.socket
			is disabled enabled legacy
			is 'inactive inactive inactive inactive' active each@one real tick.timer legacy`,
		// The reboot ended until-boot's being enabled, and started side's socket.
		Ignore: []string{"unit:until-boot.service", "unit:side.socket", "unit:*.slice"},
	}
}

// servicesFound were there before us, or are only partly ours.
func servicesFound() Scenario {
	const services = `
		web: {type: service, enabled: true, triggers: [conf]}
		sshd: {type: service, name: nick, enabled: true, triggers: [conf]}
		soft: {type: service, reload: true, triggers: [conf]}
		half: {type: service, enabled: true}
		pulled: {type: service, enabled: true}
		idle: {type: service}
		lone: {type: service}
		stays: {type: service}
		door: {type: service, name: door.socket}
		off: {type: service, state: stopped, enabled: false}
		gone: {type: service, state: stopped, enabled: false}
		left: {type: service, enabled: true, lifecycle: {ignore_drift: [enabled]}}`
	return Scenario{
		Name: "right, wrong and someone else's",
		On:   []Host{Systemd},
		Prepare: serviceTools + `
			for name in web half off left; do daemon $name "$install"; done
			daemon real "$install" Alias=nick.service
			daemon soft 'ExecReload=/bin/touch /run/soft.reloaded'
			daemon pulled
			ln -s ../pulled.service /usr/lib/systemd/system/multi-user.target.wants/
			daemon idle
			unit idle.socket [Socket] ListenStream=/run/idle
			job lone
			job stays RemainAfterExit=yes
			daemon door
			unit door.socket [Socket] ListenStream=/run/door
			systemctl enable web real off
			systemctl start web real soft half off pulled idle.socket`,
		Resources: "\n\t\tconf: {type: file, path: /etc/web.conf, content: one}" + services,
		Verdict:   Fail,
		Applied: serviceTools + `
			is 2 starts web; is 2 starts real; is 1 starts half; is 1 starts lone
			is 1 starts soft; ok test -e /run/soft.reloaded
			is 'inactive inactive active active active' active idle off left stays door.socket
			is 'enabled disabled disabled' enabled half off left`,
		Edits: []Edit{{
			Shell:     `sed s/9999/8888/ /usr/lib/systemd/system/web.service >/etc/systemd/system/web.service`,
			Resources: "\n\t\tconf: {type: file, path: /etc/web.conf, content: two}" + services,
			Verdict:   Fail,
			Applied:   serviceTools + `ok pgrep -fx 'sleep 8888'; is 1 starts lone`,
		}},
		Cleaned: serviceTools + `
			is 'active active active active inactive' active web real half pulled left
			is 'enabled enabled disabled' enabled web real half`,
		Differs: []string{"unit:off.service", "/etc/systemd/system/*/off.service", "/etc/systemd/system/web.service"},
	}
}

// servicesRefused can't be had, and each says why.
func servicesRefused() Scenario {
	return Scenario{
		Name: "refused",
		On:   []Host{Systemd},
		Prepare: serviceTools + `
			unit dies.service [Service] "ExecStart=/bin/sh -c 'sleep 1; exit 1'" "$install"
			daemon fixed
			daemon hidden
			daemon door
			unit door.socket [Socket] ListenStream=/run/door
			systemctl mask hidden
			systemctl start fixed door.socket door`,
		Resources: `dies: {type: service, enabled: true}`,
		Verdict:   Fail,
		Refused:   "dies died right after its start",
		Applied:   serviceTools + `is disabled enabled dies; systemctl reset-failed dies`,
		Edits: []Edit{{
			Resources: `
				conf: {type: file, path: /etc/fixed.conf, content: one}
				fixed: {type: service, enabled: true, triggers: [conf]}`,
			Verdict: Fail,
			Detail:  "static, and nothing starts it at boot",
			Refused: "fixed is static, so it can't be enabled",
			Applied: serviceTools + `is 2 starts fixed`,
		}, {
			Resources: `hidden: {type: service}`,
			Verdict:   Fail,
			Refused:   "hidden is masked",
		}, {
			Resources: `door: {type: service, state: stopped}`,
			Verdict:   Fail,
			Refused:   "door.socket starts it again on demand",
			Applied:   serviceTools + `is 'inactive active' active door door.socket`,
		}, {
			Resources: `
				socket: {type: service, name: door.socket, state: stopped}
				door: {type: service, state: stopped, depends_on: [socket]}`,
			Verdict: Fail,
		}},
		Differs: []string{"unit:door.service", "unit:door.socket"},
	}
}
