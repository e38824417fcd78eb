# TAG ARGUMENT...: the first columns of one of systemctl's tables.
table() {
	tag=$1
	shift
	rows=$(systemctl "$@" --type=service --no-legend --no-pager --full) && [ -n "$rows" ] || return
	printf '%s\n' "$rows" | awk -v OFS='\t' -v tag="$tag" '{ print tag, $1, $2, (tag == "unit" ? $3 : "") }'
}

list_summary() {
	if [ -d /run/systemd/system ]; then
		table unit list-units --all --plain || return
	elif ! table unit list-units --all --plain 2>/dev/null; then
		no_systemd
		return
	fi
	table file list-unit-files || return
	# An instance is enabled on its own, and has no file to say so.
	shown=$(systemctl show --property=Id,UnitFileState '*@*.service') || return
	printf '%s\n' "$shown" | awk -F = -v OFS='\t' '
		function finish() { if (field["Id"] != "") print "file", field["Id"], field["UnitFileState"], ""; split("", field) }
		/^$/ { finish() }
		{ field[$1] = $2 }
		END { finish() }'
}

# A container has no services. A host with another init has, and we can't list them.
no_systemd() {
	read -r first 2>/dev/null </proc/1/comm
	case $first in
	init | openrc* | runit* | s6-* | procd) echo "its init is $first, and only systemd's services can be listed" >&2; return 1 ;;
	*) printf 'no_systemd\n' ;;
	esac
}
