# Saves and puts back the files on which a login depends.

# Prints a line for each path of login_paths: "saved", its name, kind, owner, mode and content, with spaces between.
save_files() {
	paths=$(login_paths) || refuse "$paths"
	printf '%s\n' "$paths" | while IFS= read -r path; do
		[ -n "$path" ] || continue
		save_file || exit
		if [ -L "$path" ] && [ -f "$path" ]; then path=$(readlink -f "$path") && save_file || exit; fi
	done
}

save_file() {
	kind=missing access='- -' content=
	if [ -L "$path" ]; then kind=link content=$(readlink "$path" | base64)
	elif [ -d "$path" ]; then kind=folder
	elif [ -f "$path" ]; then kind=regular content=$(base64 <"$path") || return
	elif [ -e "$path" ]; then return 0
	fi
	[ "$kind" = missing ] || access=$(stat -c '%u:%g %a' "$path") || return
	printf 'saved %s %s %s ' "$(printf %s "$path" | base64 | tr -d '\n')" "$kind" "$access"
	printf %s "$content" | tr -d '\n'
	echo
}

print_saved() { printf %s "$content" | base64 -d; }

# NAME KIND OWNER MODE CONTENT, as save_file has printed them.
put_back() (
	path=$(printf %s "$1" | base64 -d) content=$5
	case $2 in
	missing) [ -d "$path" ] && [ ! -L "$path" ] || rm -f "$path"; exit ;;
	link) [ "$(readlink "$path")" = "$(print_saved)" ] || ln -sfn -- "$(print_saved)" "$path"; exit ;;
	folder) [ -d "$path" ] || mkdir "$path" || exit ;;
	regular)
		[ ! -L "$path" ] || rm "$path" || exit
		if [ -f "$path" ]; then edit_file print_saved; else (umask 077; set -C; print_saved >"$path") || exit; fi
		;;
	esac
	[ "$(stat -c %u:%g "$path")" = "$3" ] || chown -h "$3" "$path" || exit
	[ "$(stat -c %a "$path")" = "$4" ] || chmod "0$4" "$path" || exit
	to_disk "$path" "${path%/*}/"
)

# Goes on after a failure, since any one file may be what lets us in.
status=0
restore() { put_back "$@" || status=1; }
