# COMMAND MARK: runs a user's command, and prints its stdout after the mark.
print_custom() {
	state_command=$1 state_mark=$2
	set --
	value=$(eval "$state_command") || exit
	printf '%s\n%s' "$state_mark" "$value"
}
