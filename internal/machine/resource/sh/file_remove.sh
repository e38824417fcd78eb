# STATE STAMP FOLDER...: removes $path if it is still of that state, and never a tree. It stays if it is in one of the
# folders, where another unit manages a file of its name.
remove_path() (
	state=$1 own_stamp=$2
	shift 2
	for other_folder; do
		if [ "$other_folder" -ef "${path%/*}/" ]; then
			note remark "$path stays: another unit manages it"
			note unchanged "$path"
			exit 0
		fi
	done
	if [ "$state" = directory ] && is_folder; then rmdir "$path" && to_disk "${path%/*}/"; exit; fi
	if { [ "$state" = symlink ] && [ -L "$path" ]; } || { [ "$state" = file ] && is_regular; }; then
		keep_copy "$own_stamp"
		rm -f "$path" && to_disk "${path%/*}/"
		exit
	fi
	if is_present; then refuse "$path is no longer a $state, so it stays"; fi
	[ "$(why_missing "$path")" = missing ] || refuse "can't look at $path"
	note remark "$path was gone already"
)

remove_file() {
	remove_left_over
	remove_path "$@" || exit
}
