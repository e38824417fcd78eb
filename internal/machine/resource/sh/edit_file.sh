# COMMAND...: replaces the file at $path with what the command prints, if that differs. The file keeps its owner, its
# mode and its attributes, a link to it stays a link, and a copy is kept.
edit_file() {
	if [ -L "$path" ]; then path=$(readlink -f "$path") || exit; fi
	new=${path%/*}/.state-edit
	stage
	(umask 077; [ -n "$in_place" ] || set -C; "$@" >"$new") || exit
	if [ "$(sha256sum <"$new")" != "$(sha256sum <"$path")" ]; then
		inherit
		validate
		keep_copy
		replace || exit
		to_disk "$path" "${path%/*}/" || exit
	fi
	rm -f "$new"
	trap - EXIT
}
