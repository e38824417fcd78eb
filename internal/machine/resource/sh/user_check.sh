# Prints what the check of the account $name needs.

# Ends the script if there is none.
print_account() {
	entry=$(lookup passwd "$name") || { [ $? = 2 ] && echo none; exit; }
	printf 'passwd:%s\n' "$entry"
	if is_locked_by_us; then echo locked; fi
}

# HOME
print_missing_home() { [ -e "$1" ] || echo "home:$(why_missing "$1")"; }

# GROUP...
print_groups() {
	for group; do
		if entry=$(lookup group "$group"); then printf 'group:%s\n' "$entry"; else [ $? = 2 ] || exit; fi
	done
}

# GROUP...
print_other_groups() { other_groups "$@" | sed 's/^/other:/'; }

# HASH: it is compared on the host, so that neither one is ever printed.
compare_password() {
	shadow=$(lookup_file shadow "$name") || [ $? = 2 ] || exit
	[ "$(field "$shadow" 2)" = "$1" ] || echo password:differs
}
