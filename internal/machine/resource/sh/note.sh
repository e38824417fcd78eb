# FIELD...: reports them to the controller as data, apart from the step's output. If that has hung up, the step goes on.
note() {
	trap '' PIPE
	{ printf '%s\037' "$@" && printf '\036'; } >&9 || :
	trap - PIPE
} 2>/dev/null
