# Finds the files from which sshd takes the keys of the account $name, and why it might pass one over.

newline='
'

# ACCOUNT: asks as for a login from where we came. Where that is unknown, the address is one that no network has.
# shellcheck disable=SC2086 # lists are split into words
settings_for() {
	set -- "$1" ${SSH_CONNECTION:-192.0.2.1 0 192.0.2.2 22}
	ask_sshd -C "user=$1,host=$2,addr=$2,laddr=$4,lport=$5"
}

# KEYWORD DEFAULT: sets $text to what the files say, for an sshd that can't be asked, and $unsure if they can't tell.
read_setting() {
	text=
	while IFS=$tab read -r scope _ file number found; do
		case $scope in
		unread) unsure="$file: Permission denied, so the files that sshd reads are unknown: use sudo" ;;
		match) unsure="sshd can't be asked whether $file line $number is for $name" ;;
		all) text=$found; break ;;
		global) text=${text:-$found} ;;
		esac
	done <<-END
		$([ ! -e "$sshd_config" ] || sshd_lines "$sshd_config" "$1")
	END
	text=${text:-$2}
}

# Sets $patterns and $strict, and $unsure to why they are only a guess.
find_key_settings() {
	unsure=
	find_served_config
	if settings=$(settings_for "$name"); then
		patterns=$(printf '%s\n' "$settings" | sed -n 's/^authorizedkeysfile //p')
		strict=$(printf '%s\n' "$settings" | sed -n 's/^strictmodes //p')
		# sshd prints a name with a space as if it were two, so its quotes are taken from the config.
		case $patterns in *' '*)
			quoted=$(sshd_lines "$sshd_config" authorizedkeysfile | cut -f 5 | patterns=$patterns awk '
				{ bare = $0 } gsub(/"/, "", bare) && bare == ENVIRON["patterns"] { print; exit }')
			patterns=${quoted:-$patterns}
			;;
		esac
	else
		read_setting authorizedkeysfile '.ssh/authorized_keys .ssh/authorized_keys2'
		patterns=$text
		read_setting strictmodes yes
		strict=$text
	fi
}

# Prints each pattern as a whole path, with its tokens filled in.
expand_patterns() {
	printf '%s\n' "$patterns" | xargs printf '%s\n' | h=$home u=$name U=$account_uid awk '
		tolower($0) != "none" && $0 != "" {
			rest = $0; path = ""
			sub(/^~\//, "%h/", rest)
			while ((at = index(rest, "%"))) {
				token = substr(rest, at + 1, 1)
				path = path substr(rest, 1, at - 1) (token ~ /[huU]/ ? ENVIRON[token] : token)
				rest = substr(rest, at + 2)
			}
			path = path rest
			print (path ~ /^\// ? path : ENVIRON["h"] "/" path)
		}'
}

# Before OpenSSH 10, a * is a character like any other.
expands_wildcards() { ! sshd -V 2>&1 | grep -q 'OpenSSH_[0-9]\.'; }

# PATH
add_file() {
	case $newline$files$newline in *"$newline$1$newline"*) ;; *) files=${files:+$files$newline}$1 ;; esac
}

# Sets $account, $home, $files, and $target to the file that gets new keys. Exits 1 if there is no such account.
find_keys() {
	account=$(lookup passwd "$name") || { [ $? = 2 ] || refuse "can't look up the user $name"; return 1; }
	home=$(field "$account" 6) account_uid=$(field "$account" 3)
	home=${home%/}
	find_key_settings
	files='' target=''
	while IFS= read -r path; do
		case $path in
		'') ;;
		*[*?[]*) if expands_wildcards; then add_matches; fi ;;
		*)
			add_file "$path"
			[ -n "$target" ] || is_shared || target=$path
			;;
		esac
	done <<-END
		$(expand_patterns)
	END
	target=${target:-${files%%"$newline"*}}
}

add_matches() {
	old_separators=$IFS
	IFS=
	for match in $path; do
		if [ -f "$match" ]; then add_file "$match"; fi
	done
	IFS=$old_separators
}

# COMMAND...: runs it with $path set to each file, and stops at the first that fails.
each_file() {
	while IFS= read -r path; do
		[ -z "$path" ] || ("$@") </dev/null || return
	done <<-END
		$files
	END
}

# Whether $path also opens root, as one does that has no token in its name. A key for root opens every account anyway.
# shellcheck disable=SC2254 # a pattern may have wildcards
is_shared() (
	[ "$account_uid" != 0 ] || exit 1
	case $path in "$home"/*) exit 1 ;; esac
	if settings=$(settings_for root); then patterns=$(printf '%s\n' "$settings" | sed -n 's/^authorizedkeysfile //p'); fi
	name=root account_uid=0 home=/root
	expand_patterns | {
		while IFS= read -r roots; do
			case $path in $roots) exit 0 ;; esac
		done
		exit 1
	}
)

# GID: Debian's sshd lets a group write that has the account as its only member.
is_private_group() {
	[ -e /etc/debian_version ] && [ "$1" = "$(field "$account" 4)" ] || return 1
	case $(lookup group "$1") in "$name":*: | "$name":*:"$name") ;; *) return 1 ;; esac
}

# PATH BIT: whether the account has that right, 4 or 1, by $owner, $group and $mode. An ACL may give it any.
account_may() {
	if [ "$account_uid" = 0 ]; then return 0; fi
	if [ "$owner" = "$account_uid" ]; then [ $((0$mode >> 6 & $2)) != 0 ]; return; fi
	if [ $((0$mode & $2)) != 0 ]; then return 0; fi
	if [ $((0$mode >> 3 & $2)) != 0 ] && has_word "$(id -G "$name")" "$group"; then return 0; fi
	case $(ls -ld "$1") in ??????????+*) ;; *) return 1 ;; esac
}

# FILE: prints why sshd passes it over. StrictModes holds for it and for each folder above, as far as the home.
flaw_of() (
	at=$(readlink -f "$1") real_home=$(readlink -f "$home/") needs=4
	while read -r owner group mode <<-END
		$(stat -c '%u %g %a' "${at:-/}")
	END
	do
		flaw=
		if ! account_may "${at:-/}" "$needs"; then
			flaw="$name can't read ${at:-/}"
		elif [ "$strict" = no ]; then
			:
		elif [ "$owner" != 0 ] && [ "$owner" != "$account_uid" ]; then
			flaw="${at:-/} belongs to uid $owner (StrictModes)"
		elif [ $((0$mode & 2)) != 0 ] || { [ $((0$mode & 020)) != 0 ] && ! is_private_group "$group"; }; then
			flaw="others can write ${at:-/}, with mode $mode (StrictModes)"
		fi
		if [ -n "$flaw" ]; then echo "sshd ignores $1: $flaw"; exit; fi
		if [ -z "$at" ] || [ "$at" = "$real_home" ]; then exit 0; fi
		at=${at%/*} needs=1
	done
)
