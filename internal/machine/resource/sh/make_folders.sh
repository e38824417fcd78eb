account() { getent passwd "$1" || grep -E "^($1:|[^:]*:[^:]*:$1:)" /etc/passwd; } 2>/dev/null

# FOLDER ACCOUNT: sets $heir to the account's "UID:GID" if the folder is its home.
note_home() {
	IFS=: read -r _ _ uid gid _ home _ <<-END
		$(account "$2")
	END
	if [ "${uid:-0}" != 0 ] && { [ "${home%/}" = "$1" ] || [ "$home" -ef "$1" ]; }; then heir=$uid:$gid; fi
}

# FOLDER: sets $heir if a folder that exists is in a user's home. That of a system account, such as /bin, is root's.
find_heir() {
	heir=
	[ "$(id -u)" = 0 ] || return 0
	inner=$(cd -P "$1/" && pwd)
	while [ -z "$heir" ] && [ -n "${inner#/}" ]; do
		[ -O "$inner" ] || note_home "$inner" "$(stat -c %u "$inner")"
		inner=${inner%/*}
	done
}

# FOLDER OWNER: sets $heir if a folder that is yet to be made is the home of OWNER, who may be empty, or of a local
# user. A system account that can't log in has none, so /var/www isn't given to the web server.
find_future_heir() {
	[ "$(id -u)" = 0 ] || return 0
	while IFS=: read -r _ _ uid gid _ home shell; do
		if [ "${home%/}" != "$1" ] || [ "$uid" = 0 ]; then continue; fi
		case $shell in
		*/nologin | */false) if [ "$uid" -lt 1000 ] || [ "$uid" = 65534 ]; then continue; fi ;;
		esac
		heir=$uid:$gid
		return
	done <<-END
		$([ -z "$2" ] || account "$2"; cat /etc/passwd)
	END
}

# FOLDER OWNER: makes it and those above it with mode 755, whatever the umask. Those in a user's home are that user's.
make_folders() {
	[ ! -d "$1/" ] || return 0
	if [ -d "${1%/*}/" ]; then find_heir "${1%/*}"; else make_folders "${1%/*}" "$2"; fi
	[ -n "$heir" ] || find_future_heir "$1" "$2"
	case $1 in */.ssh | */.gnupg) mode=700 ;; *) mode=755 ;; esac
	(umask 022; mkdir "$1") || [ -d "$1" ] || exit
	[ "$mode" = 755 ] || chmod "$mode" "$1"
	[ -z "$heir" ] || chown -h "$heir" "$1"
	to_disk "$1" "${1%/*}/" || exit
}
