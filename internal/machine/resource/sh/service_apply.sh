# Starts, stops, enables and disables the unit $name.

# systemd notices an edit to the files that it has read, but not a new one that takes their place.
is_overridden() {
	for file in "/etc/systemd/system/$id" "/run/systemd/system/$id"; do
		if [ -f "$file" ]; then [ -n "$fragment" ] && [ ! "$file" -ef "$fragment" ]; return; fi
	done
	return 1
}

# systemd keeps the old text of a unit that is running or has failed, and makes those of SysV scripts only now.
reload_if_stale() {
	[ "$stale" = yes ] || [ "$load" != loaded ] || is_overridden || return 0
	systemctl daemon-reload
	read_unit
}

# MESSAGE: of a failure, systemctl says only where to look.
refuse_with_status() {
	systemctl status --no-pager --full "$name" || :
	refuse "$1"
}

record_run() {
	record=$(run_record)
	(umask 077; mkdir -p "${record%/*}"; this_boot >"$record")
}

# VERB
start_by() {
	reload_if_stale
	case $load in
	masked) refuse "$name is masked: if it should run, run systemctl unmask $name" ;;
	not-found) refuse "there is no unit $name" ;;
	esac
	# After a few quick failures, systemd refuses even a unit that has been mended.
	[ "$active" != failed ] || systemctl reset-failed "$name"
	systemctl "$1" "$name" || refuse_with_status "systemctl $1 failed"
	read_unit
	if is_job && [ "$active" = inactive ] && ! has_run; then record_run; fi
	is_running || refuse_with_status "$name is $(shown_state) after its start: it ended, or a condition isn't met"
	# Only a service has a process to lose, and systemd takes most for started as soon as that exists.
	case $name in *.socket | *.timer | *.path | *.target | *.mount | *.automount | *.swap | *.slice) return ;; esac
	[ "$type" = oneshot ] || stays_up || refuse_with_status "$name died right after its start"
}

stop_unit() {
	is_down && return
	[ "$stale" != yes ] || systemctl daemon-reload
	systemctl stop "$name" || refuse_with_status "systemctl stop failed"
}

# disable also removes the link to a unit file that is kept elsewhere, and so the unit itself.
disable_unit() {
	link=/etc/systemd/system/$id
	target=$(readlink "$link") || target=
	systemctl disable "$unit"
	[ -n "$target" ] && [ ! -L "$link" ] || return 0
	ln -s "$target" "$link"
	systemctl daemon-reload
}

# shellcheck disable=SC2046 # lists are split into words
switch_off() {
	if [ "$file_state" = enabled ] || [ -n "$(first_at_boot $(also_units))" ]; then disable_unit; fi
}

apply_enabled() {
	read_file_state
	if [ "$enabled" = false ]; then
		if [ "$state:$file_state" = running:enabled ] && [ -L "/etc/systemd/system/$name.service" ] &&
			[ "$unit" != "$name" ]; then
			refuse "disabling $unit would take away its alias $name: declare it by its own name"
		fi
		switch_off
	elif ! is_enabled; then
		case $file_state in
		static | generated | transient) refuse "$name is $file_state, so it can't be enabled: take out enabled" ;;
		masked*) refuse "$name is masked: if it should start at boot, run systemctl unmask $name" ;;
		esac
		systemctl enable "$unit"
	fi
}

# The start comes first: an enabled that can't be had holds up no restart, and what can't start isn't enabled.
apply_service() {
	read_unit
	if [ "$state" = stopped ]; then
		ignores state || stop_unit
	elif is_running; then
		if [ -n "$on_trigger" ]; then start_by "$on_trigger"; fi
	elif ! ignores state; then
		start_by "${on_trigger:-start}"
	fi
	[ -z "$enabled" ] || ignores enabled || apply_enabled
	left=$(differences_left)
	[ -z "$left" ] || refuse "$left"
}

take_running() {
	read_unit
	stop_unit
	rm -f "$(run_record)"
}

take_enabled() {
	read_unit
	read_file_state
	switch_off
}
