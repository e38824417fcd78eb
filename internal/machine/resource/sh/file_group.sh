# Runs the steps of several regular files, which share their two syncs. The script defines a function file_NUMBER for
# each. That sets the variables of file_write.sh and $part, and then runs its arguments, followed by the file's stamps.
#
# A note "step NUMBER" says whose notes follow. A step ends with the note "ended CODE OUTPUT", once it is on the disk.

awaits_sync=99

# NUMBER
turn_to() {
	"file_$1" :
	note step "$1"
}

survey_parts() {
	start=$PWD
	for step in $steps; do
		turn_to "$step"
		# A survey changes the working folder.
		case $path in /*) ;; *) cd "$start" || continue ;; esac
		survey_part "$part" survey_file
	done
}

# NUMBER FUNCTION: sets $code and $output.
attempt() {
	output=$(trap - PIPE; set -e; "file_$1" "$2" 2>&1)
	code=$?
}

# STAMP...: a file that is written in place has nothing to wait for.
stage_in_group() {
	prepare_file
	[ -n "$is_staged" ] || return 0
	if [ -z "$in_place" ]; then trap - EXIT; exit "$awaits_sync"; fi
	commit_file "$@"
	file_to_disk
}

# STAMP...: where the shared sync has failed, each file is written anew, so that only the one at fault fails. Another
# sync would not do, since the kernel reports a lost write only once.
commit_in_group() {
	if [ -z "$are_synced" ]; then
		rm -f "$new-$$"
		apply_file "$@"
		return
	fi
	new=$new-$$ in_place='' unsynced=''
	trap 'rm -f "$new"' EXIT
	commit_file "$@"
}

# PATH...: sets $are_synced, or else $output.
all_to_disk() {
	are_synced='' output=''
	if [ $# = 0 ] || output=$(to_disk "$@"); then are_synced=1; fi
}

# Stages a new file without starting a process, and leaves its mode to give_mode. If that fails, it says nothing.
stage_quickly() {
	if [ "$encoding" != text ] || [ -n "$want_owner$want_group" ] || is_present; then return 1; fi
	remove_left_over
	[ -d "${path%/*}/" ] && [ ! -e "$new-$$" ] && [ ! -L "$new-$$" ] || return 1
	set -C
	printf %s "$payload" >"$new-$$"
	code=$?
	set +C
	[ "$code" = 0 ] || { rm -f "$new-$$"; return 1; }
} 2>/dev/null

# MODE: gives it to those of $lack_mode that want it. Where that fails, they are left for the usual way.
give_mode() {
	shared_mode=$1 sharing=''
	set --
	for step in $lack_mode; do
		"file_$step" :
		[ "${want_mode:-0644}" = "$shared_mode" ] || continue
		sharing="$sharing $step"
		set -- "$@" "$new-$$"
	done
	if chmod "0$shared_mode" "$@" 2>/dev/null; then return; fi
	for step in $sharing; do
		turn_to "$step"
		stage_slowly || ended="$ended $step"
	done
}

# Stages the file of $step, or else ends that step and fails.
stage_slowly() {
	attempt "$step" stage_in_group
	[ "$code" = "$awaits_sync" ] || { note ended "$code" "$output"; return 1; }
}

# Sets $staged to the steps that await their rename, but for those of $ended.
stage_all() {
	staged='' lack_mode='' modes='' ended=''
	umask 077
	for step in $steps; do
		turn_to "$step"
		if stage_quickly; then
			lack_mode="$lack_mode $step"
			has_word "$modes" "${want_mode:-0644}" || modes="$modes ${want_mode:-0644}"
		else
			stage_slowly || continue
		fi
		staged="$staged $step"
		set -- "$@" "$new-$$"
	done
	for mode in $modes; do give_mode "$mode"; done
	all_to_disk "$@"
}

# A file that replaces nothing needs only its rename. If that fails, it says nothing.
commit_quickly() {
	[ -n "$are_synced" ] && ! is_present && mv -f "$new-$$" "$path" 2>/dev/null && note stamp "$new_stamp"
}

# Sets $committed to the steps whose files are in their place.
commit_all() {
	committed='' last_folder=''
	for step in $staged; do
		if has_word "$ended" "$step"; then continue; fi
		turn_to "$step"
		code=0
		commit_quickly || attempt "$step" commit_in_group
		if [ "$code" != 0 ]; then note ended "$code" "$output"; continue; fi
		committed="$committed $step"
		set -- "$@" "$path"
		[ "${path%/*}/" = "$last_folder" ] || set -- "$@" "${path%/*}/"
		last_folder=${path%/*}/
	done
	all_to_disk "$@"
}

# NUMBER...
apply_group() {
	steps=$*
	survey before
	stage_all
	commit_all
	survey after
	for step in $committed; do
		note step "$step"
		if [ -n "$are_synced" ]; then note ended 0 ''; else note ended 1 "$output"; fi
	done
}
