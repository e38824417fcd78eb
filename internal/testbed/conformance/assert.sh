# What every script of a scenario starts with.
set -eu

# is WANT COMMAND...: the command prints that, but for its last newlines.
is() {
	is_want=$1
	shift
	is_got=$("$@") || { echo "$*: exit $?, want [$is_want]"; exit 1; }
	[ "$is_got" = "$is_want" ] || { echo "$*: got [$is_got], want [$is_want]"; exit 1; }
}

# ok COMMAND...: it succeeds. Unlike set -e, this says which command didn't.
ok() { "$@" || { echo "$*: exit $?, want success"; exit 1; }; }

# not COMMAND...: it fails. Under set -e, a command after ! would never end the script.
not() { ! "$@" || { echo "$*: succeeded, want a failure"; exit 1; }; }

