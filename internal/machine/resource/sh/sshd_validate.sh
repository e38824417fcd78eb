# Has sshd try $new, a part of its config, before that takes the place of $path.

# Prints the main file with $new included in the place of $path.
config_with_new() {
	printf 'Include "%s"\n' "$(readlink -f "$new")"
	while IFS= read -r text || [ -n "$text" ]; do
		case ${text#"${text%%[! 	]*}"} in
		[Ii][Nn][Cc][Ll][Uu][Dd][Ee][\ =\	]*)
			included_by "$(printf '%s\n' "$text" | awk "$sshd_awk"'{ print value($0) }')" | while IFS= read -r file; do
				[ "$file" -ef "$path" ] || printf 'Include "%s"\n' "$file"
			done
			;;
		*) printf '%s\n' "$text" ;;
		esac
	done <"$sshd_config"
}

# Fails if sshd has a complaint about the config with $new in it that it hasn't now. So one bad line of two can be
# mended, and a host whose keys we may not read still gets its syntax checked.
sshd_accepts_new() (
	set +eC
	candidate=$new
	if [ "$path" != "$sshd_config" ] && [ ! "$path" -ef "$sshd_config" ] && [ -r "$sshd_config" ]; then
		candidate=$(mktemp) || exit
		trap 'rm -f "$candidate"' EXIT
		config_with_new >"$candidate"
	fi
	complaints=$(sshd_complaints "$candidate")
	[ -n "$complaints" ] || exit 0
	printf '%s\n' "$complaints" | known=$(sshd_complaints "$sshd_config"; sshd_complaints /dev/null) awk '
		{ sub(/^.* line [0-9]+: /, "") }
		!index(ENVIRON["known"] "\n", $0 "\n") { all = all separator $0; separator = "; " }
		END { if (all != "") { print all; exit 1 } }'
)
