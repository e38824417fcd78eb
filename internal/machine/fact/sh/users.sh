# No password's field leaves the host, only whether it is locked. An old host may have it in passwd or group.
list_summary() {
	accounts=$(entries passwd) && groups=$(entries group) || return
	list_silent_directories
	shadow=/etc/shadow
	if [ ! -r $shadow ]; then
		[ ! -e $shadow ] || printf 'no_shadow\n'
		shadow=/dev/null
	fi
	printf '%s\n' "$accounts" '#groups' "$groups" | awk -F : -v OFS='\t' -v now="$(date +%s)" '
		function locked(password) { return password ~ /^[!*]/ }
		FILENAME ~ /shadow$/ { print "shadow", $1, locked($2), ($8 ~ /^[0-9]+$/ && $8 * 86400 <= now); next }
		$0 == "#groups" { in_groups = 1 }
		/^[#+-]/ { next }
		in_groups && NF >= 3 { print "group", $1, $3, $4; next }
		NF >= 6 {
			print "user", $1, $3, $4, $6, $7
			if ($2 != "x" && $2 != "*") print "shadow", $1, locked($2), 0
		}
	' - $shadow
}
