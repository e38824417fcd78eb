# Prints "USER<tab>PATH" for the two usual files of each account, and any that sshd's config names.
key_files() {
	set --
	for config in /etc/ssh/sshd_config /etc/ssh/sshd_config.d/*.conf; do
		if [ -f "$config" ] && [ -r "$config" ]; then set -- "$@" "$config"; fi
	done
	printf '%s\n' "$accounts" | awk '
		function expand(pattern,   path, at, token) {
			while ((at = index(pattern, "%"))) {
				token = substr(pattern, at + 1, 1)
				path = path substr(pattern, 1, at - 1)
				path = path (token == "h" ? entry[6] : token == "u" ? entry[1] : token == "U" ? entry[3] : token)
				pattern = substr(pattern, at + 2)
			}
			path = path pattern
			return path ~ /^\// ? path : entry[6] "/" path
		}
		BEGIN { patterns[++count] = ".ssh/authorized_keys"; patterns[++count] = ".ssh/authorized_keys2" }
		FILENAME ~ /^\/etc/ {
			gsub(/["=\r]/, " ")
			if (tolower($1) == "authorizedkeysfile") for (i = 2; i <= NF && $i !~ /^#/; i++) patterns[++count] = $i
			next
		}
		split($0, entry, ":") >= 6 {
			for (i = 1; i <= count; i++) {
				line = entry[1] "\t" expand(patterns[i])
				if (patterns[i] != "none" && !printed[line]++) print line
			}
		}
	' "$@" -
}

# A user chooses what is in the file and what it links to, so only lines that look like a key leave the host.
keys_in() {
	{ head -c 1048577 "$path" || printf '\n#failed\n'; } | user=$user awk '
		$0 == "#failed" { print "unread\t" ENVIRON["user"] "\tread error" }
		{ size += length($0) + 1; sub(/\r$/, "") }
		/^[ \t]*#/ { next }
		/(ssh|ecdsa|sk)-[^ \t]*[ \t]+AAAA/ { print "key\t" ENVIRON["user"] "\t" $0 }
		END { if (size > 1048576) print "unread\t" ENVIRON["user"] "\ttoo large" }'
}

list_summary() {
	accounts=$(entries passwd) && files=$(key_files) || return
	for config in /etc/ssh /etc/ssh/sshd_config /etc/ssh/sshd_config.d /etc/ssh/sshd_config.d/*.conf; do
		if [ -e "$config" ] && [ ! -r "$config" ]; then printf 'unread_config\n'; fi
	done
	printf '%s\n' "$files" | while IFS='	' read -r user path; do
		if [ -f "$path" ] && [ -r "$path" ]; then
			keys_in || exit
		elif [ -f "$path" ]; then
			printf 'unread\t%s\tpermission\n' "$user"
		elif [ ! -e "$path" ]; then
			printf 'unread\t%s\t' "$user"
			why_missing "$path"
		fi
	done
}
