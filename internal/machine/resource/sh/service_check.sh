# Compares the unit $name with $state and $enabled.

# UNIT PROPERTY
property() { systemctl show --property="$2" "$1" | { IFS='=' read -r _ value; printf %s "$value"; }; }

read_unit() {
	properties=Id,LoadState,ActiveState,SubState,Result,Type,RemainAfterExit,TriggeredBy,FragmentPath,NeedDaemonReload
	properties=$properties,InvocationID,NRestarts,ActiveEnterTimestampMonotonic,ExecMainExitTimestampMonotonic
	shown=$(systemctl show --property=$properties "$name") || exit
	id='' load='' active='' sub='' result='' type='' remains='' triggers=''
	fragment='' stale='' invocation='' restarts='' since='' exited=''
	while IFS='=' read -r key value; do
		case $key in
		Id) id=$value ;;
		LoadState) load=$value ;;
		ActiveState) active=$value ;;
		SubState) sub=$value ;;
		Result) result=$value ;;
		Type) type=$value ;;
		RemainAfterExit) remains=$value ;;
		TriggeredBy) triggers=$value ;;
		FragmentPath) fragment=$value ;;
		NeedDaemonReload) stale=$value ;;
		InvocationID) invocation=$value ;;
		NRestarts) restarts=$value ;;
		ActiveEnterTimestampMonotonic) since=$value ;;
		ExecMainExitTimestampMonotonic) exited=$value ;;
		esac
	done <<-END
		$shown
	END
	[ -n "$active" ] || exit 1 # in a chroot, systemctl exits 0 and shows nothing
}

is_up() { case $active in active | reloading | refreshing) ;; *) return 1 ;; esac; }
is_down() { [ "$active" = inactive ] || [ "$active" = failed ]; }

# Whether it does its work and ends, so that it is never active.
is_job() { [ "$type" = oneshot ] && [ "$remains" != yes ]; }

sockets() {
	for trigger in $triggers; do
		case $trigger in *.socket) printf '%s\n' "$trigger" ;; esac
	done
}

listening_sockets() {
	for socket in $(sockets); do
		[ "$(property "$socket" ActiveState)" != active ] || printf '%s\n' "$socket"
	done
}

# systemd forgets an ended unit that nothing refers to. So a file of ours names the boot in which we ran such a job.
run_record() {
	records=${XDG_STATE_HOME-}
	case $records in /*) ;; *) records=${HOME-}/.local/state ;; esac
	# sudo may keep the caller's home, where root's folders would be in the way.
	if [ "$(id -u)" = 0 ] && [ -z "${XDG_STATE_HOME-}" ] && [ ! -O "${HOME-}" ]; then records=~root/.local/state; fi
	printf %s "$records/state/ran/$name"
}

this_boot() { cat /proc/sys/kernel/random/boot_id; }
has_run() { [ "${exited:-0}" != 0 ] || [ "$(cat "$(run_record)" 2>/dev/null)" = "$(this_boot)" ]; }

# Running is also a job that is under way or has ended well since the boot, and a service whose socket waits for it.
is_running() {
	is_up && return
	is_job && [ "$active" = activating ] && [ "$sub" != auto-restart ] && return
	[ "$active:$load:${result:-success}" = inactive:loaded:success ] || return 1
	[ -n "$(listening_sockets)" ] || { is_job && has_run; }
}

settling_seconds=2

# Whether the same run of it is still up a moment later.
stays_up() {
	watched=$invocation:$restarts
	sleep "$settling_seconds"
	read_unit
	is_running && { ! is_up || [ "$invocation:$restarts" = "$watched" ]; }
}

# One that dies over and over is active for a moment each time.
has_just_come_back() {
	is_up && [ "${restarts:-0}" != 0 ] && [ -n "$since" ] || return 1
	read -r uptime _ </proc/uptime
	[ $((${uptime%.*} - since / 1000000)) -le "$settling_seconds" ]
}

# Only is-enabled asks the SysV tools. Its exit code is 0 for much that doesn't start at boot.
file_state_of() { systemctl is-enabled "$1" 2>/dev/null || :; }

# Sets $file_state, and $unit to the name that systemd enables it by, which is never an alias.
read_file_state() {
	unit=$name
	file_state=$(file_state_of "$unit")
	[ "$file_state" = alias ] || return 0
	unit=$id
	file_state=$(file_state_of "$unit")
}

# Whether it has no switch of its own, and starts at boot only if another unit brings it in.
has_no_switch() { case $file_state in static | generated | indirect) ;; *) return 1 ;; esac; }

# UNIT...: prints the first that starts at boot. Of one with no switch, such as a target, that it is up must do.
first_at_boot() {
	for other; do
		case $(file_state_of "$other") in
		enabled) ;;
		disabled | masked* | *-runtime | linked | transient) continue ;;
		*) [ "$(property "$other" LoadState):$(property "$other" ActiveState)" != loaded:inactive ] || continue ;;
		esac
		printf %s "$other"
		return
	done
}

# Prints the units that are enabled and disabled in its place.
also_units() { [ "$file_state" != indirect ] || systemctl cat "$unit" | sed -n 's/^Also *= *//p'; }

wanting_units() { printf '%s\n' "$(property "$unit" WantedBy)" "$(property "$unit" RequiredBy)" "$(also_units)"; }

# shellcheck disable=SC2046,SC2086 # lists are split into words
is_enabled() {
	[ "$file_state" = enabled ] || { has_no_switch && [ -n "$(first_at_boot $(wanting_units) $triggers)" ]; }
}

# Prints the unit that would start it after a boot although its own switch is off.
# shellcheck disable=SC2046 # lists are split into words
starter() {
	if has_no_switch; then set -- $(wanting_units); fi
	if [ "$state" = stopped ] && [ "$load" != masked ]; then set -- "$@" $(sockets); fi
	first_at_boot "$@"
}

compare_enabled() {
	read_file_state
	if [ "$enabled" = false ]; then
		[ "$file_state" != enabled ] || { differs enabled "enabled, want disabled"; return; }
		other=$(starter)
		[ -z "$other" ] || differs enabled "$other starts it after a boot, want disabled"
	elif is_enabled; then :
	elif has_no_switch; then differs enabled "$file_state, and nothing starts it at boot, want enabled"
	else differs enabled "${file_state:-no unit file}, want enabled"
	fi
}

shown_state() {
	if [ -n "$sub" ] && [ "$sub" != "$active" ]; then echo "$active ($sub)"; else echo "$active"; fi
}

compare_stopped() {
	is_down || { differs state "$(shown_state), want stopped"; return; }
	[ "$load" = loaded ] || return 0
	for socket in $(listening_sockets); do
		differs state "$socket starts it again on demand: declare that stopped too, and depend on it"
	done
}

compare() {
	read_unit
	if [ "$state" = stopped ]; then
		compare_stopped
	elif is_running; then
		if has_just_come_back && ! stays_up; then differs state "keeps dying, want running"; fi
	else
		case $load in
		not-found) differs '' "no such unit"; return ;;
		masked) differs '' "is masked"; return ;;
		esac
		differs state "$(shown_state), want running"
	fi
	[ -z "$enabled" ] || compare_enabled
}

survey_running() { ! is_down || is_running; }

survey_enabled() { read_file_state; is_enabled; }
