# FILE: whether it can be opened for writing, which test -w doesn't tell of a running program, nor on busybox of a
# read-only disk.
opens() { (: >>"$1") 2>/dev/null; }

# Sets $new to a name for the new file: beside $path, so that it can be renamed into place, or else in the temporary
# folder, for a file that may be written in a folder that may not.
stage() {
	remove_left_over
	new=$new-$$
	unsynced=$new
	trap 'rm -f "$new"' EXIT
	if [ -e "$new" ] || [ -L "$new" ]; then rm -f "$new"; fi
	in_place=
	if [ ! -f "$path" ] || [ -L "$path" ]; then return; fi
	if (umask 077; set -C; : >"$new") 2>/dev/null; then
		rm "$new"
	elif opens "$path"; then
		new=$(mktemp "${TMPDIR:-/tmp}/state-XXXXXX")
		in_place=1
		unsynced=
	fi
}

# Renamed before it is on the disk, the new file could be empty after a crash.
staged_to_disk() {
	[ -z "$unsynced" ] || to_disk "$unsynced" || refuse "can't write the new file to the disk; $path is unchanged"
	unsynced=
}

# TEXT: prints it without starting a process. dash calls any failure an I/O error, so cat is then asked for the cause.
print_text() {
	printf %s "$1" && return
	echo | cat
	return 1
}

# FILE: its owner and mode, and the mark that ls gives a file with an ACL.
access_of() {
	listed=$(ls -ld "$1")
	echo "$(stat -c %u:%g "$1") ${listed%% *}"
}

copy_attributes() {
	# cp would leave the ACL that a new file gets from its folder.
	if has setfacl; then setfacl -b "$new"; fi
	cp --attributes-only --preserve=all "$path" "$new" && [ "$(access_of "$path")" = "$(access_of "$new")" ]
} 2>/dev/null

copy_owner_and_mode() { chown "$(stat -c %u:%g "$path")" "$new" && chmod "0$(stat -c %a "$path")" "$new"; }

# Gives $new the owner, mode, ACL, extended attributes and label of $path. Where cp can't, as on busybox, or we may
# not give a file away, only writing into $path keeps them. That would also change the file under its other names.
inherit() {
	[ -z "$in_place" ] || return 0
	if copy_attributes; then
		touch "$new"
	elif [ "$(stat -c %h "$path")" = 1 ] || ! copy_owner_and_mode 2>/dev/null; then
		chmod 600 "$new"
		in_place=1
	fi
}

# Takes the room that it needs before it touches the old bytes, so that a full disk leaves them whole.
overwrite() {
	old_size=$(stat -c %s "$path")
	new_size=$(stat -c %s "$new")
	if [ "$new_size" -gt "$old_size" ] && ! tail -c "+$((old_size + 1))" "$new" >>"$path"; then
		truncate -s "$old_size" "$path"
		return 1
	fi
	cat "$new" 1<>"$path" || return
	[ "$new_size" -ge "$old_size" ] || truncate -s "$new_size" "$path"
}

# The kernel takes capabilities and setuid bits from a file that is written, so they are given back.
write_in_place() {
	mode=$(stat -c %a "$path")
	capabilities=$(getcap "$path" 2>/dev/null) || capabilities=
	[ -w "$path" ] || chmod u+w "$path"
	written=0
	overwrite || written=$?
	[ "$(stat -c %a "$path")" = "$mode" ] || chmod "0$mode" "$path"
	[ -z "$capabilities" ] || setcap "${capabilities#"$path "}" "$path"
	rm -f "$new"
	return "$written"
}

# Puts $new in the place of a file. One that is bind-mounted can't be renamed over, and a running program can't be
# written into.
replace() {
	staged_to_disk
	if [ -z "$in_place" ] && mv -f "$new" "$path" 2>/dev/null; then return; fi
	if [ -w "$path" ] && ! opens "$path"; then
		copy_owner_and_mode
		mv -f "$new" "$path"
	else
		write_in_place
	fi
	in_place=1
}

# Has the user's command $validator accept $new, if the script sets one, and sshd, if find_sshd_config says so.
validator=
configures_sshd=
validate() {
	[ -z "$validator" ] || (export new; eval "$validator") 9>&- ||
		refuse "validate refused the new file; $path is unchanged"
	[ -z "$configures_sshd" ] || complaint=$(sshd_accepts_new) ||
		refuse "sshd refuses the new $path, so it is unchanged: $complaint"
}
