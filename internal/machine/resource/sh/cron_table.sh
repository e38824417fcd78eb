# Reads and installs the crontab of $owner.

newline='
'
spools='/var/spool/cron /var/spool/cron/crontabs /var/spool/cron/tabs /var/cron/tabs /etc/crontabs'

# Sets $dialect to which cron this is, since each reads a command in its own way.
find_dialect() {
	program=$(command -v crontab) || { echo 'crontab is not installed'; exit 127; }
	dialect=cronie
	if [ -f /etc/debian_version ] && [ -x /usr/sbin/cron ]; then dialect=debian; fi
	case $(readlink -f "$program") in */busybox* | */bbsuid) dialect=busybox ;; esac
	if [ "$program" = crontab ] || [ "$program" -ef "$(command -v busybox)" ]; then dialect=busybox; fi
}

owner_exists() { id -u "$owner" >/dev/null 2>&1; }

# Some crons refuse -u to all but root, even with one's own name.
owners_crontab() {
	if [ "$owner" = "$(id -un)" ]; then crontab "$@"; else crontab -u "$owner" "$@"; fi
}

# Prints whether the spool has a table of $owner's: yes, no, or unseen.
look_in_spool() {
	answer=unseen closed=
	for spool in $spools; do
		[ -d "$spool" ] || continue
		[ -x "$spool" ] || closed=1
		if [ -e "$spool/$owner" ] && [ ! -d "$spool/$owner" ]; then echo yes; return; fi
		answer=no
	done
	if [ -n "$closed" ]; then echo unseen; else echo "$answer"; fi
}

# Sets $table, with its last line ends. It fails, and says why, unless that is surely all of it.
read_table() {
	if table=$(unset CRONTAB_NOHEADER; owners_crontab -l 2>/dev/null && echo .); then
		table=${table%.}
		return 0
	fi
	table=
	owner_exists || return 0
	# Having no table, being refused and failing to read it all exit 1.
	complaint=$(owners_crontab -l 2>&1 >/dev/null)
	case $?:$(look_in_spool) in
	1:no) return 0 ;;
	# Most spools are closed to all but root. There is no other evidence then, and any other answer counts as a failure.
	1:unseen) [ "$complaint" != "no crontab for $owner" ] || return 0 ;;
	esac
	printf '%s\n' "can't read the crontab of $owner: ${complaint%%"$newline"*}"
	return 1
}

# Like read_table, for writing it back. Debian's crontab lists a carriage return as \r, but gives an editor the bytes.
read_exact_table() {
	read_table || return
	case $dialect:$table in debian:*'\r'*) ;; *) return 0 ;; esac
	table=$(export VISUAL=cat; owners_crontab -e 2>/dev/null && echo .) && table=${table%.} && [ -n "$table" ] && return
	echo "can't read the crontab of $owner byte for byte"
	return 1
}

# crontab doesn't wait for the disk.
table_to_disk() {
	set --
	for spool in $spools; do
		[ ! -d "$spool" ] || set -- "$@" "$spool"
		[ ! -f "$spool/$owner" ] || set -- "$@" "$spool/$owner"
	done
	to_disk "$@"
}

# TEXT
install_table() {
	if [ -z "$1" ]; then
		complaint=$(owners_crontab -r 2>&1) && { table_to_disk; return; }
	else
		complaint=$(printf %s "$1" | owners_crontab - 2>&1) && { table_to_disk; return; }
	fi
	printf '%s\n' "the crontab of $owner is unchanged: $(printf %s "$complaint" | tr '\n' ' ')"
	return 1
}
