# The journal in $folder, whose log for this machine is named $log_name. $store and $token name this apply.
# These run in the session's shell, so $$ lives as long as the session, and the functions of session.sh are defined.

log=$folder/$log_name

# Sets $claim to the file by which this session holds the lock.
name_claim() {
	state_birth $$
	# shellcheck disable=SC2154 # state_birth sets it
	claim=$folder/lock.$store.$token.$$.$state_born
}

require_lock() {
	name_claim
	[ -f "$claim" ] || refuse 'its lock was lost'
	umask 007
}

# LINES
append_log() {
	require_lock
	printf %s "$1" >>"$log" || exit
}

sync_log() { to_disk "$log"; }

# LINES STAMP
rewrite_log() {
	require_lock
	new=$folder/new.$token.$$
	trap 'rm -f "$new" "$new.stamp"' EXIT
	set -C
	printf %s "$1" >"$new" && printf '%s\n' "$2" >"$new.stamp" && to_disk "$new" "$new.stamp" &&
		mv -f "$new" "$log" && mv -f "$new.stamp" "$folder/stamp" && trap - EXIT &&
		to_disk "$folder" "${folder%/*}"
}

release_lock() {
	name_claim
	state_alive "$store-*" || rm -f "$claim"
}
