# PROGRAM: whether it is installed.
has() { command -v "$1" >/dev/null; }

# LIST WORD: whether the word is among those of the list, which has spaces between them.
has_word() { case " $1 " in *" $2 "*) ;; *) return 1 ;; esac; }

# MESSAGE...: ends the script as failed.
refuse() { printf '%s\n' "$*"; exit 1; }

# PATH...: returns once those files or folders are on the disk, or fails and says why. A new name needs its folder too.
# What can't be opened, such as a link or a file that we may not read, is synced with its whole file system.
# The sync of rust-coreutils, and that of a small busybox, takes everything along.
to_disk() {
	disk_scope=
	for disk_path; do
		shift
		if [ -L "$disk_path" ] || [ ! -r "$disk_path" ] || { [ ! -f "$disk_path" ] && [ ! -d "$disk_path" ]; }; then
			disk_scope=-f
			case $disk_path in */*) disk_path=${disk_path%/*}/ ;; *) disk_path=. ;; esac
		fi
		set -- "$@" "$disk_path"
	done
	disk_said=$(LC_ALL=C sync ${disk_scope:+"$disk_scope"} -- "$@" 2>&1) && return
	case $disk_said in
	*'Input/output error'* | *'I/O error'* | *'No space left'* | *'uota exceeded'* | *'Read-only file system'*)
		printf '%s\n' "$disk_said"
		return 1
		;;
	esac
	# A folder may be closed to us, and some file systems can't sync one.
	sync
}
