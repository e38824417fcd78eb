# Keeps the lines of $keys among the keys of the account $name, and with $exclusive no others.

# MODE: reads keys. "state" prints what differs, "lacking" our keys that aren't there as they should be, "text" the
# lines that may stay, and "without" those that aren't our keys.
# A key is the same whatever its comment, and not with other options.
work_out() {
	keys=$keys awk -v mode="$1" -v exclusive="$exclusive" '
		function squeezed(text) { gsub(/[ \t\r]+/, " ", text); sub(/^ /, "", text); return text " " }
		function key_end(text) { return match(text, /(^| )(ssh|ecdsa|sk)-[^ "]+ AAAA[^ "]+ /) ? RSTART + RLENGTH : 0 }
		BEGIN {
			count = split(ENVIRON["keys"], wanted, "\n")
			for (i = 1; i <= count; i++) {
				text = squeezed(wanted[i])
				start[i] = substr(text, 1, key_end(text) - 1)
				words = split(start[i], word, " ")
				blob[i] = " " word[words] " "
			}
		}
		/^[ \t]*(#|\r?$)/ { if (mode == "text" || mode == "without") print; next }
		{
			text = squeezed($0)
			for (i = count; i > 0 && !index(text, blob[i]); i--);
			if (!i) {
				others++
				if (mode == "without" || mode == "text" && !exclusive) print
			} else if (mode == "without") {
			} else if (index(text, start[i]) == 1) {
				if (mode == "text") print
				right[i] = 1
			} else {
				wrong[i] = 1
			}
		}
		END {
			for (i = 1; i <= count; i++) {
				if (mode == "lacking" && !right[i]) print wanted[i]
				if (wrong[i]) altered++; else if (!right[i]) missing++
			}
			if (mode != "state") exit
			if (missing) print "keys missing: " missing
			if (altered) print "keys with other options: " altered
			if (others && exclusive) print "keys that are not listed: " others
		}'
}

# Prints the file at $path, with a last newline, and nothing if it is missing.
print_keys() {
	if [ -f "$path" ] && [ -r "$path" ]; then awk 1 <"$path"; return; fi
	[ ! -e "$path" ] && [ "$(why_missing "$path")" = missing ] || refuse "$path: Permission denied, or not a file"
}

# Sets $present to the lines of all the files.
read_keys() { present=$(each_file print_keys) || refuse "${present##*"$newline"}"; }

# MODE
of_all() { printf '%s\n' "$present" | work_out "$1"; }

# MODE
of_file() { print_keys | work_out "$1"; }

has_our_keys() { [ "$(of_file without)" != "$(print_keys)" ]; }

report_flaw() { if has_our_keys; then flaw_of "$path"; fi; }

list_differences() {
	of_all state
	[ -n "$files" ] || [ -z "$keys" ] || echo "sshd reads no file of keys for $name: AuthorizedKeysFile is $patterns"
	each_file report_flaw
}

compare() {
	find_keys || { differs '' 'no such user'; return; }
	read_keys
	found=$(list_differences)
	[ -n "$found" ] || [ -z "$unsure" ] || refuse "$unsure"
	printf '%s\n' "$found" | while read -r difference; do
		[ -z "$difference" ] || differs keys "$difference"
	done
}

# BLOB
has_key() {
	find_keys || return 1
	present=$(each_file print_keys) || return 2
	printf '%s\n' "$present" | grep -v '^[[:space:]]*#' | grep -qF -e "$1"
}

# The account owns its home, and could point these at a file that only root may write.
refuse_links() {
	if [ -L "${path%/*}" ] || [ -L "$path" ] || { [ -e "$path" ] && [ "$(stat -c %h "$path")" != 1 ]; }; then
		refuse "$path is reached through a link, so it is unchanged"
	fi
	above=${path%/*}
	while case $above in "$home"/*) ;; *) false ;; esac; do
		[ ! -L "$above" ] || refuse "$path is reached through a link, so it is unchanged"
		above=${above%/*}
	done
}

refuse_others_file() {
	refuse_links
	! is_shared || refuse "$path opens other accounts too, so it is unchanged: put %u in sshd's AuthorizedKeysFile"
}

new_text() {
	of_file text
	if [ "$path" = "$target" ] && [ -n "$lacking" ]; then printf '%s\n' "$lacking"; fi
}

# sshd reads the file as the account. Outside the home it is root's, so that the account can't add keys of its own.
create_keys() {
	case $path in
	"$home"/*)
		[ -d "$home/" ] || refuse "the home of $name, $home, is missing"
		make_folders "${path%/*}" "$name"
		(umask 077; set -C; printf '%s\n' "$lacking" >"$path") || exit
		[ "$(id -u)" != 0 ] || chown -h "$account_uid:$(field "$account" 4)" "$path" || exit
		;;
	*)
		make_folders "${path%/*}" ''
		(umask 022; set -C; printf '%s\n' "$lacking" >"$path") || exit
		;;
	esac
	to_disk "$path" "${path%/*}" || exit
}

# CREATE...: the command for a file that is missing.
edit_keys() {
	[ "$(new_text)" != "$(print_keys)" ] || return 0
	refuse_others_file
	if [ -e "$path" ]; then edit_file new_text; else "$@"; fi
}

# Takes away others' right to write the file and ~/.ssh. The home, and who owns what, are for a person to decide.
mend_modes() {
	[ -n "$(report_flaw)" ] || return 0
	refuse_others_file
	chmod go-w "$path" || exit
	[ "${path%/*}" != "$home/.ssh" ] || chmod go-w "${path%/*}" || exit
}

# CREATE...
edit_all_keys() {
	read_keys
	lacking=$(of_all lacking)
	[ -z "$lacking" ] || [ -n "$target" ] ||
		refuse "sshd reads no file that could take the keys of $name: AuthorizedKeysFile is $patterns"
	each_file edit_keys "$@" || exit
}

apply_keys() {
	find_keys || refuse "there is no user $name: make it first, with a resource of type user"
	[ -n "$(compare)" ] || return 0
	edit_all_keys create_keys
	each_file mend_modes || exit
	left=$(differences_left)
	[ -z "$left" ] || refuse "$left"
}

# A step that would be refused changes no line. An account that is missing may be made by an earlier step.
preview_keys() {
	if ! find_keys; then
		path="the keys of $name"
		[ -z "$keys" ] || edit_file printf '%s\n' "$keys"
	elif [ -n "$(compare)" ]; then
		read_keys
		(edit_all_keys edit_file new_text) || :
	fi
}

remove_from_file() {
	(print_keys >/dev/null) || refuse "$path: Permission denied, or not a file"
	has_our_keys || return 0
	refuse_others_file
	edit_file of_file without
}

# The usual file counts even if sshd doesn't read it now: it may have when the keys were added, and may again.
remove_keys() {
	find_keys || return 0
	add_file "$home/.ssh/authorized_keys"
	each_file remove_from_file || exit
}

# Prints what a change to the keys may touch, if they are those of the account that we log in with.
login_paths() {
	find_keys && [ "$account_uid" = "${SUDO_UID:-$(id -u)}" ] || return 0
	add_file "$home/.ssh/authorized_keys"
	printf '%s\n' "$files"
}
