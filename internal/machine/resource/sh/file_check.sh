# Prints these lines about a batch of paths, each of which has a number and a label:
#
#   stat MODE:UID:GID:OWNER:GROUP:LABEL
#   DIGEST  LABEL
#   link NUMBER HEX
#   why NUMBER WORD

stat_format='stat %f:%u:%g:%U:%G:'

# TOOL...: from here on, the tools' errors are dropped. A fact that is missing shows them.
start_check() {
	for tool; do
		has "$tool" || { echo "$tool"; exit 127; }
	done
	exec 2>/dev/null
}

# NUMBER PATH
there() { [ -e "$2" ] || [ -L "$2" ] || { printf 'why %s ' "$1"; why_missing "$2"; false; }; }

regular() { [ -f "$1" ] && [ ! -L "$1" ]; }

# NUMBER PATH LABEL: starts no process for a path that is missing.
stat_one() { there "$1" "$2" && stat -c "$stat_format$3" "$2"; }

# PATH...
stat_all() { stat -c "$stat_format%n" "$@"; }

# NUMBER PATH
# shellcheck disable=SC2046 # joins od's lines
print_link() { [ -L "$2" ] && echo link "$1" $(readlink "$2" | od -An -v -tx1); }

# PATH LABEL
digest_one() { regular "$1" && sum=$(sha256sum <"$1") && echo "${sum%% *}  $2"; }

# PATH...: of those that are regular files.
digest_all() {
	for file; do
		shift
		if regular "$file"; then set -- "$@" "$file"; fi
	done
	[ $# = 0 ] || sha256sum "$@"
}
