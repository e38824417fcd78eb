# Writes the regular file $path. Beside the variables of file_apply.sh it has:
#
#   want_digest  of the content; empty where none is declared
#   new_stamp    the stamp of what is written, unless it is private
#   private      set if the content holds a secret
#   new          the name to stage it under
#   encoding     text or base64, for what is in $payload; or feed, and then $payload is its size

print_content() {
	case $encoding in
	text) print_text "$payload" ;;
	base64) printf %s "$payload" | base64 -d ;;
	feed) print_feed ;;
	esac
}

write_new() {
	umask 077
	[ -n "$in_place" ] || set -C
	print_content >"$new"
	set +C
}

# Writes the content to $new, which only we can read.
stage_content() {
	stage
	# The user's command gets the login's umask.
	if [ -n "$validator" ]; then (write_new); else write_new; fi
	if [ "$encoding" = feed ] && [ "$(stat -c %s "$new")" != "$payload" ]; then refuse "only a part of $path arrived"; fi
}

content_fits() {
	if [ -z "$want_digest" ] || has_word "$ignored" content; then return 0; fi
	take_stamp && [ "$stamp" = "$want_digest" ]
}

# Whether the file holds a secret, or is about to, and has readers that $want_mode doesn't give it. Sets $old_mode.
# With an ACL, the group's bits are the most that any of its entries grants.
is_exposed() {
	[ -n "$private" ] || return 1
	old_mode=$(stat -c %a "$path") || exit
	[ $((0$old_mode & 044 & ~0$want_mode)) != 0 ]
}

# To close the file unasked could lock out the daemon that reads it.
refuse_exposure() {
	if [ -n "$want_mode" ] && ! has_word "$ignored" mode; then return; fi
	is_exposed || return 0
	cure='give it a mode, such as "0600", or "0640" with a group'
	[ -z "$want_mode" ] || cure='take mode out of ignore_drift, or chmod it'
	refuse "others can read $path (mode $old_mode), and its content has a secret: $cure"
}

# The staged secret must not have the old file's readers, even for a moment.
inherit_unexposed() {
	if is_exposed; then
		chmod go-r "$path"
		inherit
		chmod "0$old_mode" "$path"
	else
		inherit
	fi
}

give_attributes() {
	if is_regular; then
		inherit_unexposed
		if [ -z "$in_place" ]; then set_attributes "$new" "$ignored"; fi
		return
	fi
	if [ -z "$want_mode" ]; then
		if [ -n "$private" ]; then chmod 600 "$new"; else chmod 644 "$new"; fi
	fi
	set_attributes "$new" ''
}

# Makes $new all that $path is to be, and sets $is_staged. It leaves the bytes of a file alone unless they differ.
prepare_file() {
	is_staged=
	refuse_folder
	if is_regular; then refuse_exposure; fi
	if is_regular && content_fits; then mend_attributes; return; fi
	if [ -z "$want_digest" ] && is_present; then
		refuse "$path is not a file, and there is no content to replace it with"
	fi
	make_folders "${path%/*}" "$want_owner"
	stage_content
	give_attributes
	validate
	is_staged=1
}

replace_regular() {
	# What is written in place must not be readable, even for a moment, by more than it is meant for.
	if [ -n "$in_place" ]; then set_attributes "$path" "$ignored"; fi
	replace
	if [ -n "$in_place" ]; then set_attributes "$path" "$ignored"; fi
}

create_regular() {
	staged_to_disk
	# mv would follow a link to a folder.
	if [ -L "$path" ] && [ -d "$path" ]; then rm -f "$path"; fi
	mv -f "$new" "$path"
}

# STAMP...: puts $new in the place of $path.
commit_file() {
	refuse_folder
	keep_copy "$@"
	if [ -n "$in_place" ] || is_regular; then replace_regular; else create_regular; fi
	trap - EXIT
	if [ -n "$private" ]; then note stamp "$(inode_stamp)"; else note stamp "$new_stamp"; fi
}

file_to_disk() { to_disk "$path" "${path%/*}/"; }

apply_file() {
	prepare_file
	[ -n "$is_staged" ] || return 0
	commit_file "$@"
	file_to_disk
}
