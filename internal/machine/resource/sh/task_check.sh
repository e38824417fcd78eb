# Our own part of a task's check. It reports through exit code 125 and a line that starts with "state: ".

# FOLDER
enter_working_dir() {
	cd "$1" 2>/dev/null || { echo "state: $(why_missing "$1/."): working_dir"; exit 125; }
}

# PATH NAME
check_artifact() {
	[ -e "$1" ] || { printf 'state: %s: %s' "$(why_missing "$1")" "$2"; exit 125; }
}
