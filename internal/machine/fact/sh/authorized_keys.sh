# Reads accounts, and prints "USER<tab>PATH" for each of $patterns.
key_files() {
	patterns=$(printf '%s\n' "$patterns" | xargs printf '%s\n') awk '
		function expand(pattern,   path, at, token) {
			sub(/^~\//, "%h/", pattern)
			while ((at = index(pattern, "%"))) {
				token = substr(pattern, at + 1, 1)
				path = path substr(pattern, 1, at - 1)
				path = path (token == "h" ? entry[6] : token == "u" ? entry[1] : token == "U" ? entry[3] : token)
				pattern = substr(pattern, at + 2)
			}
			path = path pattern
			return path ~ /^\// ? path : entry[6] "/" path
		}
		BEGIN { count = split(ENVIRON["patterns"], patterns, "\n") }
		split($0, entry, ":") >= 6 {
			for (i = 1; i <= count; i++) {
				line = entry[1] "\t" expand(patterns[i])
				if (tolower(patterns[i]) != "none" && !printed[line]++) print line
			}
		}'
}

# Whether each Match goes by the account alone, and so holds for all of its logins or for none.
matches_only_accounts() {
	! sshd_lines "$sshd_config" match | cut -f 5 | grep -Eviq '^(all|((user|group) [^ ]+ ?)+)$'
}

# Prints "USER<tab>PATH" for each file that sshd reads at some login.
all_key_files() {
	name=''
	read_setting authorizedkeysfile '.ssh/authorized_keys .ssh/authorized_keys2'
	if [ -n "$by_account" ]; then
		printf '%s\n' "$accounts" | while IFS= read -r account; do
			name=${account%%:*}
			find_key_settings </dev/null
			printf '%s\n' "$account" | key_files
		done
	else
		patterns="$text $matched"
		printf '%s\n' "$accounts" | key_files
	fi
}

# A user chooses what is in the file and what it links to, so only lines that look like a key leave the host.
keys_in() {
	{ head -c 1048577 "$path" || printf '\n#failed\n'; } | user=$user awk '
		$0 == "#failed" { print "unread\t" ENVIRON["user"] "\tread error" }
		{ size += length($0) + 1; sub(/\r$/, "") }
		/^[ \t]*#/ { next }
		/(ssh|ecdsa|sk|rsa)-[^ \t]*[ \t]+AAAA/ { print "key\t" ENVIRON["user"] "\t" $0 }
		END { if (size > 1048576) print "unread\t" ENVIRON["user"] "\ttoo large" }'
}

list_file() {
	if [ -f "$path" ] && [ -r "$path" ]; then
		keys_in
	elif [ -f "$path" ]; then
		printf 'unread\t%s\tpermission\n' "$user"
	elif [ ! -e "$path" ]; then
		printf 'unread\t%s\t' "$user"
		why_missing "$path"
	fi
}

list_matches() (
	set +f
	IFS=
	# shellcheck disable=SC2086 # it is a glob
	set -- $path
	for path; do list_file || exit; done
)

list_summary() {
	PATH=$PATH:/usr/sbin:/sbin
	find_served_config
	matched=$([ ! -e "$sshd_config" ] || sshd_lines "$sshd_config" authorizedkeysfile | awk -F '\t' '$1 == "match" { print $5 }')
	by_account=
	if [ -n "$matched" ]; then
		if matches_only_accounts && settings_for root >/dev/null; then by_account=1; else printf 'unsure_match\n'; fi
	fi
	accounts=$(entries passwd) && files=$(all_key_files) || return
	list_silent_directories
	if [ -e /etc/ssh ] && [ ! -x /etc/ssh ]; then printf 'unread_config\n'; fi
	[ ! -e "$sshd_config" ] || sshd_lines "$sshd_config" authorizedkeyscommand | awk -F '\t' '
		$1 == "unread" { print "unread_config" }
		$1 != "unread" && tolower($5) != "none" { print "key_command" }'
	printf '%s\n' "$files" | while IFS='	' read -r user path; do
		case $path in
		'') printf 'unread\t%s\tmissing\n' root ;;
		*[*?[]*) if expands_wildcards; then list_matches; else list_file; fi ;;
		*) list_file ;;
		esac || exit
	done
}
