# Brings $path to its state, under set -e. Each apply_ function takes the stamps of what we last wrote.
#
#   want_owner, want_group, want_mode  each may be empty
#   ignored                            the keys that what is there already keeps as they are

# FILE NAME_FORMAT NUMBER_FORMAT WANTED
id_differs() {
	case $4 in
	'') return 1 ;;
	*[!0-9]*) [ "$(stat -c "$2" "$1")" != "$4" ] ;;
	*) [ "$(stat -c "$3" "$1")" != "$4" ] ;;
	esac
}

# FILE IGNORED: an owner that is right is left alone, since chown clears setuid bits and capabilities even then.
set_attributes() {
	to_owner=$want_owner to_group=$want_group
	if has_word "$2" owner; then to_owner=; fi
	if has_word "$2" group; then to_group=; fi
	if id_differs "$1" %U %u "$to_owner" || id_differs "$1" %G %g "$to_group"; then
		chown -h -- "$to_owner${to_group:+:$to_group}" "$1"
	fi
	# After chown, which clears setuid; and with five digits, or a folder keeps its setgid bit.
	if [ -n "$want_mode" ] && ! has_word "$2" mode; then chmod "0$want_mode" "$1"; fi
}

# For what is there already.
mend_attributes() {
	set_attributes "$path" "$ignored"
	to_disk "$path"
}

refuse_folder() { if is_folder; then refuse "$path is a directory, which is never replaced"; fi; }

apply_absent() {
	if is_folder; then
		rmdir "$path"
	else
		keep_copy "$@"
		rm -f "$path"
	fi
	[ ! -d "${path%/*}/" ] || to_disk "${path%/*}/"
}

apply_directory() {
	if [ -L "$path" ]; then refuse "$path is a symlink, which is never replaced by a directory"; fi
	if [ -d "$path" ]; then mend_attributes; return; fi
	make_folders "$path" "$want_owner"
	set_attributes "$path" ''
	[ -z "$want_owner$want_group$want_mode" ] || to_disk "$path"
}

# Makes it a link to $want_target.
apply_symlink() {
	refuse_folder
	if [ -L "$path" ] && { has_word "$ignored" target || [ "$(readlink "$path")" = "$want_target" ]; }; then
		mend_attributes
		return
	fi
	make_folders "${path%/*}" "$want_owner"
	keep_copy "$@"
	ln -sfn -- "$want_target" "$path"
	note stamp "link $(readlink "$path")"
	set_attributes "$path" ''
	to_disk "$path"
}
