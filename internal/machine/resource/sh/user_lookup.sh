# Reads the account $name.

# FILE KEY: prints the entry of /etc/passwd, group or shadow with that name, and exits 2 if there is none.
# A group may also be given by its number, and so may a user.
lookup_file() {
	[ -r "/etc/$1" ] || { echo "/etc/$1: Permission denied" >&2; return 1; }
	while IFS= read -r entry || [ -n "$entry" ]; do
		case $2 in *[!0-9]*) key=$entry ;; *) key=${entry#*:*:} ;; esac
		if [ "${key%%:*}" = "$2" ]; then printf '%s\n' "$entry"; return; fi
	done <"/etc/$1"
	return 2
}

# DATABASE KEY: the same, from wherever the host keeps its accounts.
lookup() {
	if has getent; then getent "$1" "$2"; else lookup_file "$1" "$2"; fi
}

# ENTRY NUMBER: prints that field.
# shellcheck disable=SC2086 # lists are split into words
field() (
	set -f
	IFS=:
	fields=$1 number=$2
	set -- $fields
	[ $# -lt "$number" ] || { shift $((number - 1)); printf '%s\n' "$1"; }
)

# Sets $expiry to the day when the account expires, and $password to locked or open. The hash is never printed.
read_shadow() {
	shadow=$(lookup_file shadow "$name" 2>/dev/null) || shadow=
	expiry=$(field "$shadow" 8)
	case $shadow in "$name:!"*) password=locked ;; *) password=open ;; esac
}

# Sets $receipt to the file in which a destroy notes how it found the account. Administrators lock accounts in the very
# way that we do, so nothing else tells our lock from theirs.
find_receipt() {
	receipt=${XDG_STATE_HOME-}
	case $receipt in /*) ;; *) receipt=~root/.local/state ;; esac
	receipt=$receipt/state/locked/$name
}

# Whether our destroy locked the account, and it is still so. If so it sets $old_expiry, $old_password and $origin.
is_locked_by_us() {
	read_shadow
	find_receipt
	[ "$expiry" = 1 ] && [ -f "$receipt" ] && IFS=: read -r old_expiry old_password origin <"$receipt"
}

# Exits 0 if the account is there, 1 if not, and 2 if that is unknown. One that we made and destroyed is not.
is_there() {
	lookup passwd "$name" >/dev/null || { [ $? = 2 ] && return 1; return 2; }
	! is_locked_by_us || [ "$origin" != made ]
}

# GROUP...: prints those that list the account and aren't among these, nor its primary one.
other_groups() {
	entries group | name=$name wanted=":$(printf '%s:' "$@")" primary=$(field "$(lookup passwd "$name")" 4) awk -F : '
		index("," $4 ",", "," ENVIRON["name"] ",") && $3 != ENVIRON["primary"] &&
			!index(ENVIRON["wanted"], ":" $1 ":") && !index(ENVIRON["wanted"], ":" $3 ":") { print $1 }'
}

# GROUP: exits 0 if the group lists the account, 1 if not, and 2 if that is unknown. A primary group lists no one.
is_listed_in() {
	entry=$(lookup group "$1") || { [ $? = 2 ] && return 1; return 2; }
	case ,$(field "$entry" 4), in *,"$name",*) ;; *) return 1 ;; esac
}
