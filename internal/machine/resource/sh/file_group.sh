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

# STAMP...: where the shared sync has failed, each file is synced again, so that only the one at fault fails.
commit_in_group() {
	new=$new-$$ in_place='' unsynced=''
	[ -n "$are_synced" ] || unsynced=$new
	trap 'rm -f "$new"' EXIT
	commit_file "$@"
}

sync_in_group() { file_to_disk; }

# PATH...: sets $are_synced.
all_to_disk() {
	are_synced=
	if [ $# = 0 ] || to_disk "$@" >/dev/null; then are_synced=1; fi
}

# Sets $staged to the steps that await their rename.
stage_all() {
	staged=
	for step in $steps; do
		turn_to "$step"
		attempt "$step" stage_in_group
		if [ "$code" != "$awaits_sync" ]; then note ended "$code" "$output"; continue; fi
		staged="$staged $step"
		set -- "$@" "$new-$$"
	done
	all_to_disk "$@"
}

# Sets $committed to those of $staged that are in their place.
commit_all() {
	committed='' last_folder=''
	for step in $staged; do
		turn_to "$step"
		attempt "$step" commit_in_group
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
		code=0 output=''
		[ -n "$are_synced" ] || attempt "$step" sync_in_group
		note ended "$code" "$output"
	done
}
