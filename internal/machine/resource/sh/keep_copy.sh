# Sets $stamp to what identifies the file or link at $path.
take_stamp() {
	if [ -L "$path" ]; then stamp="link $(readlink "$path")"
	elif [ -f "$path" ] && stamp=$(sha256sum <"$path"); then stamp=${stamp%% *}
	else stamp=unknown
	fi
} 2>/dev/null

# A digest would let a reader of the store guess at a secret, so a file that holds one is identified by its inode.
inode_stamp() { stat -c 'inode %i %s %y' "$path"; }

# Sets $copies to the folder for the copies of $path, which only this account can enter.
find_copies() {
	copies=${XDG_STATE_HOME-}
	case $copies in /*) ;; *) copies=${HOME-}/.local/state ;; esac
	# sudo may keep the caller's home, where root's folders would be in the way.
	if [ "$(id -u)" = 0 ] && [ -z "${XDG_STATE_HOME-}" ] && [ ! -O "${HOME-}" ]; then copies=~root/.local/state; fi
	name=$(locate "$path"; printf %s "$place" | sha256sum)
	copies=$copies/state/copies/$(printf '%.40s-%.12s' "${path##*/}" "$name")
	(umask 077; mkdir -p "$copies") && chmod 700 "${copies%/*}" "$copies"
}

# Makes $copy without cp, since that of rust-coreutils changes the mode of what a link points to. A device, a FIFO or
# a socket has no bytes to keep, so it is described.
write_copy() (
	umask 077
	if [ -L "$path" ]; then ln -s -- "$(readlink "$path")" "$copy"
	elif [ -f "$path" ]; then cat "$path" >"$copy"
	else ls -ld "$path" >"$copy"
	fi
)

# Syncs $copy, and with the first of a path all the folders that may have been made for it. A staged file goes along,
# which saves a process.
copy_to_disk() {
	set -- "$copy" "$copies" ${unsynced:+"$unsynced"}
	above=$copies
	while [ "$number" = 100000 ] && [ -n "$above" ] && [ -O "$above" ]; do
		above=${above%/*}
		set -- "$@" "$above/"
	done
	to_disk "$@" && unsynced=
}

# STAMP...: keeps a copy of what is at $path, unless that is nothing or has one of these stamps. It ends the script if
# it can't. Of each path the first copy stays, which is what was there before us, and the nine newest.
keep_copy() {
	[ -e "$path" ] || [ -L "$path" ] || return 0
	take_stamp
	for ours; do
		case $ours in
		"$stamp") return 0 ;;
		'inode '*) [ "$ours" != "$(inode_stamp)" ] || return 0 ;;
		esac
	done
	find_copies || refuse "can't keep a copy of $path in $copies, so it is unchanged"
	number=100000
	for copy in "$copies"/[1-9]*-*; do
		if [ -e "$copy" ] || [ -L "$copy" ]; then number=${copy##*/} number=${number%%-*}; fi
	done
	copy=$copies/$((number + 1))-$(date -u +%Y%m%dT%H%M%SZ)
	if ! write_copy || ! copy_to_disk; then
		rm -f "$copy"
		refuse "can't keep a copy of $path in $copies, so it is unchanged"
	fi
	note remark "kept a copy of what was there as $copy"
	set -- "$copies"/[1-9]*-*
	shift
	while [ $# -gt 9 ]; do rm -f "$1"; shift; done
}
