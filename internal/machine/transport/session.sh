# The start of every session. state_nonce is set before it; nothing here is exported but the locale and PATH.
set +m
trap '' PIPE
LC_ALL=C
PATH=${PATH:-/usr/bin:/bin}:/usr/local/sbin:/usr/sbin:/sbin
export LC_ALL PATH

state_bash='sh'
command -v bash >/dev/null 2>&1 && state_bash=bash

# setsid is not part of coreutils, whose timeout also makes a process group.
state_group=
if command -v setsid >/dev/null 2>&1; then state_group=setsid
elif command -v timeout >/dev/null 2>&1; then state_group='timeout 0'
fi

state_mark() { printf '\n%s %s\n' "$state_nonce" "$*"; }

# SHELL SCRIPT: printf is built in, so the script is in no process's arguments.
state_start() {
	printf %s "$2" | (trap - PIPE; exec $state_group "$1" -s) 2>&1 7>&- 8<&- &
	state_pid=$!
	state_birth "$state_pid"
	state_pid_born=$state_born
}

# PID BIRTH SECONDS: kills the job when its time is up. Each second it looks whether the number is still the job's, and
# ends if not, since the shell that would end it may have been killed. A sleep that is killed only counts as a second.
# shellcheck disable=SC2016 # another shell runs it
state_watchdog_script='
pid=$1 born=$2 left=$3
while { sleep 1 || [ $? -gt 128 ]; } && kill -0 "$pid"; do
	if read -r stat <"/proc/$pid/stat"; then
		set -- ${stat##*) }
		[ "$1" != Z ] && [ "${20}" = "$born" ] || exit
	elif [ "$born" != - ]; then exit
	fi
	[ $((left -= 1)) -gt 0 ] || kill -9 "$pid" "-$pid"
done'

# SECONDS: the watchdog has its own group, so it outlives a dropped connection and dies with its sleep.
state_wait() {
	$state_group sh -c "$state_watchdog_script" sh "$state_pid" "$state_pid_born" "$1" \
		</dev/null >/dev/null 2>&1 7>&- 8<&- &
	state_watchdog=$!
	state_birth "$state_watchdog"
	state_then=$state_born
	wait "$state_pid"
	state_code=$?
	if state_runs "$state_watchdog" "$state_then"; then kill -9 "$state_watchdog" "-$state_watchdog"; fi
	wait "$state_watchdog"
} 2>/dev/null

# NUMBER SECONDS SHELL SCRIPT
state_check() {
	state_mark begin "$1" || exit
	state_start "$3" "$4"
	state_wait "$2"
	kill -9 "-$state_pid" 2>/dev/null
	state_mark end "$1" "$state_code"
}

# PID: when it started, which tells it from a later process with its number. Fails for a zombie.
# shellcheck disable=SC2086 # lists are split into words
state_birth() {
	state_born=-
	if [ -r "/proc/$1/stat" ] && read -r state_stat <"/proc/$1/stat"; then
		set -- ${state_stat##*) }
		state_born=${20}
		[ "$1" != Z ]
	fi
} 2>/dev/null

# PID BIRTH
state_runs() {
	{ kill -0 "$1" || [ -d "/proc/$1" ]; } && state_birth "$1" && [ "$state_born" = "$2" ]
} 2>/dev/null

# STEP: looks in each folder that state_reserve may have chosen. STEP may be a pattern.
state_alive() {
	for state_folder in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm; do
		for state_file in "$state_folder"/state-$1.pid; do
			if [ -f "$state_file" ] && read -r state_old state_then <"$state_file" &&
				state_runs "$state_old" "$state_then"
			then return 0
			fi
		done
	done
	return 1
} 2>/dev/null

# STEPS: a list of names.
state_any_alive() {
	for state_step in $1; do
		if state_alive "$state_step"; then return 0; fi
	done
	return 1
}

# STEPS PROCESS: writes the pid file of each, in $state_folder.
state_claim() {
	for state_step in $1; do
		state_new=$state_folder/state-$state_step.pid
		if [ -e "$state_new" ] || [ -L "$state_new" ]; then rm -f "$state_new"; fi
		set -C
		printf '%s\n' "$2" >"$state_new"
		state_code=$?
		set +C
		[ "$state_code" = 0 ] || return 1
	done
} 2>/dev/null

# STEPS
state_unclaim() {
	state_steps=$1
	set --
	for state_step in $state_steps; do set -- "$@" "$state_folder/state-$state_step.pid"; done
	rm -f "$@"
} 2>/dev/null

# STEP: takes the space for a step's pid file and for the start of its output, in the first folder that has it. So a
# folder that is full, or that the step fills, neither hides that it runs nor fails its echo. The output's file is
# unlinked, so that a daemon which inherits it neither holds the session open nor dies with it.
# shellcheck disable=SC2094 # one descriptor writes the file and the other reads it
state_reserve() {
	state_birth $$
	for state_folder in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm; do
		state_file=$state_folder/state-$1.pid
		state_out=$(mktemp "$state_folder/state-XXXXXX") || continue
		exec 7<>"$state_out" 8<"$state_out"
		printf '%16384s' '' >"$state_out"
		state_code=$?
		rm -f "$state_out" "$state_file"
		if [ $state_code = 0 ] && (set -C; printf '%s\n%40s' "$$ $state_born" '' >"$state_file"); then return 0; fi
		rm -f "$state_file"
		exec 7>&- 8<&-
	done
	return 1
} 2>/dev/null

# NUMBER SECONDS SHELL SCRIPT STEPS NOTES: its notes, if it may make any, come before the mark "noted".
state_change() {
	state_mark begin "$1" || exit
	if state_any_alive "$5"; then
		state_mark noted
		printf 'an earlier run is still alive on the host, as process %s' "$state_old"
		state_mark end "$1" -1
		return
	fi
	if ! state_reserve "${5%% *}"; then
		state_mark noted
		printf 'no temporary folder on the host has room, so nothing was run: free some space in %s' "${TMPDIR:-/tmp}"
		state_mark end "$1" -2
		return
	fi
	if $6; then state_start "$3" "$4" 9>&1 >&7; else state_start "$3" "$4" >&7; fi
	echo "$state_pid $state_pid_born" 2>/dev/null 1<>"$state_file"
	state_claim "${5#"${5%% *}"}" "$state_pid $state_pid_born"
	state_wait "$2"
	state_unclaim "$5"
	state_mark noted
	tail -c 65536 <&8
	exec 7>&- 8<&-
	state_mark end "$1" "$state_code"
}

# BYTES JOB...: the job reads that much of our stdin from descriptor 6. Nothing is sent before the mark, so this shell
# has read none of it, and each line begins with #, so what is left by a failure would run nothing.
state_feed() {
	state_mark feed || exit
	head -c "$1" | { shift; "$@" 6<&0 </dev/null; cat >/dev/null; }
}

# PID: kills it and all beneath it.
# shellcheck disable=SC2013 # the file is a list of words
state_kill() {
	kill -STOP "$1"
	for state_child in $(cat "/proc/$1"/task/*/children); do state_kill "$state_child"; done
	kill -9 "$1"
} 2>/dev/null

# Whether the light job still runs. Its number may have gone to another process, which then isn't our child.
# shellcheck disable=SC2086 # lists are split into words
state_light_runs() {
	[ -n "$state_light" ] && state_birth "$state_light" && [ "$state_born" != - ] || return 1
	set -- ${state_stat##*) }
	[ "$2" = $$ ]
}

state_stop() { if state_light_runs; then state_kill "$state_light"; fi; }

# What the controller no longer times gets a watchdog.
state_leave() {
	state_light_runs || return 0
	state_then=$state_born
	while state_runs "$state_light" "$state_then" && sleep 1; do
		[ $((state_light_seconds -= 1)) -le 0 ] || continue
		if state_runs "$state_light" "$state_then"; then state_kill "$state_light"; fi
		break
	done </dev/null >/dev/null 2>&1 &
}

state_light_check() {
	state_mark begin 0 || exit
	state_script=$1
	set --
	trap 'state_mark end 0 $?; state_mark "done"' EXIT
	eval "$state_script" 2>&1
	exit
}

state_light_change() {
	state_mark begin 0 || exit
	state_birth self
	for state_folder in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm; do
		if state_claim "$2" "${state_stat%% *} $state_born"; then break; fi
		state_unclaim "$2"
	done
	state_script=$1 state_steps=$2
	set --
	{ state_output=$(eval "$state_script" 2>&1); } 9>&1
	state_code=$?
	state_unclaim "$state_steps"
	state_mark noted
	[ -z "$state_output" ] || printf '%s\n' "$state_output"
	state_mark end 0 "$state_code"
	state_mark "done"
}

# As state_check or state_change, for a light job. It costs a fork and no program: it has no process group, and the
# controller keeps its time. For that this shell goes back to reading.
state_lightly() {
	if [ ! -r /proc/self/stat ] || { [ -n "$6" ] && state_any_alive "$6"; }; then
		"$@"
		state_mark "done"
		return
	fi
	[ -z "$state_light" ] || wait "$state_light"
	if [ -n "$6" ]; then state_light_change "$5" "$6" & else state_light_check "$5" & fi
	state_light=$! state_light_seconds=$3
}

state_light=
trap state_leave EXIT
state_mark hello
