# Finds out what sshd makes of its config: from sshd itself, and from the files where it can't be asked.

tab='	'

# Functions for awk that take a line of the config apart. A keyword that repeats adds up; of any other the first wins.
sshd_awk='
	function keyword(text) {
		sub(/^[ \t]+/, "", text); sub(/[ \t=\r].*/, "", text); text = tolower(text)
		return text == "challengeresponseauthentication" ? "kbdinteractiveauthentication" : text
	}
	function value(text) {
		sub(/^[ \t]*[^ \t=]+[ \t=]*/, "", text); sub(/[ \t]+#.*/, "", text); gsub(/[ \t\r]+/, " ", text)
		sub(/ $/, "", text)
		return text
	}
	function repeats(word) {
		return word ~ /^(acceptenv|(allow|deny)(users|groups)|host(key|certificate)|listenaddress|port|subsystem)$/ ||
			word == "include" || word == "match"
	}'

# FILE KEYWORD SCOPE TOP DEPTH: prints the lines that set a keyword, in the order in which sshd reads them, as
# "SCOPE TOP FILE NUMBER VALUE" with tabs. SCOPE is global, all for "Match all", match, or unread for a file that we may
# not read. TOP is the line of the outermost file that leads there.
sshd_lines() (
	if [ ! -r "$1" ]; then printf 'unread\t%s\t%s\n' "${4:-0}" "$1"; exit; fi
	[ "${5:-0}" -lt 16 ] || exit 0
	awk -v wanted="$2" -v outer="${3:-global}" "$sshd_awk"'
		BEGIN { scope = outer }
		{ word = keyword($0) }
		word == "match" && outer != "match" { scope = tolower(value($0)) == "all" ? "all" : "match" }
		word == wanted || word == "include" { print scope "\t" NR "\t" word "\t" value($0) }' <"$1" |
		while IFS=$tab read -r scope number word text; do
			if [ "$word" != include ]; then
				printf '%s\t%s\t%s\t%s\t%s\n' "$scope" "${4:-$number}" "$1" "$number" "$text"
				continue
			fi
			included_by "$text" | while IFS= read -r file; do
				sshd_lines "$file" "$2" "$scope" "${4:-$number}" $((${5:-0} + 1))
			done
		done
)

# PATTERNS: prints the files that an Include names, and any folder of them that we may not list.
included_by() (
	set +f
	IFS=
	printf '%s\n' "$1" | xargs printf '%s\n' | while read -r glob; do
		case $glob in /*) ;; *) glob=/etc/ssh/$glob ;; esac
		if [ -d "${glob%/*}" ] && [ ! -r "${glob%/*}" ]; then printf '%s\n' "${glob%/*}"; fi
		for file in $glob; do
			if [ -f "$file" ]; then printf '%s\n' "$file"; fi
		done
	done
)

# Sets $sshd_config to the config of the sshd that we came in by, or else to the usual one.
find_served_config() {
	ancestor=$$
	while [ "${ancestor:-0}" -gt 1 ] && read -r status <"/proc/$ancestor/stat"; do
		case $status in *'(sshd) '*)
			sshd_config=$(tr '\0' ' ' <"/proc/$ancestor/cmdline" | sed -n 's|.* -f *\(/[^ ]*\).*|\1|p')
			[ -z "$sshd_config" ] || return 0
			;;
		esac
		status=${status##*) ? } ancestor=${status%% *}
	done
	sshd_config=/etc/ssh/sshd_config
	[ -e "$sshd_config" ] || [ ! -e "/usr$sshd_config" ] || sshd_config=/usr$sshd_config
} 2>/dev/null

# Sets $sshd_config to the main file of the config that $path is a part of, and $configures_sshd.
find_sshd_config() {
	configures_sshd=
	case $path in
	*/sshd_config) sshd_config=$path ;;
	*/sshd_config.d/*.conf) sshd_config=${path%.d/*} ;;
	*/sshd_config.d/* | /etc/ssh/*)
		find_served_config
		[ "$path" -ef "$sshd_config" ] || is_included || return 0
		;;
	*) return 0 ;;
	esac
	[ -e "$sshd_config" ] || sshd_config=$path
	configures_sshd=1
}

is_included() {
	awk "$sshd_awk"'keyword($0) == "include" { print value($0) }' "$sshd_config" 2>/dev/null |
		while IFS= read -r patterns; do included_by "$patterns"; done | grep -qxF -e "$path"
}

# ARGUMENT...: prints the settings in effect, and exits 1 if sshd can't be asked. -G, since OpenSSH 9.3, needs neither
# root nor host keys.
ask_sshd() {
	has sshd || return 1
	answer=$(sshd -G -f "$sshd_config" "$@" || sshd -T -f "$sshd_config" "$@") && [ -n "$answer" ] || return 1
	printf '%s\n' "$answer" | sort -u
} 2>/dev/null

# CONFIG: prints why sshd would not start with it.
sshd_complaints() {
	has sshd || return 0
	said=$(sshd -t -f "$1" 2>&1) && return
	printf '%s\n' "$said" | tr -d '\r' | grep -Ev 'Deprecated option|Unsupported option|terminating, [0-9]+ bad'
}
