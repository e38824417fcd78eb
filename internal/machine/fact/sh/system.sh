# shellcheck disable=SC2086 # lists are split into words
list_summary() {
	names=$(uname -nrm) || return
	printf 'uname\t%s\n' "$names"
	for release in /etc/os-release /usr/lib/os-release /dev/null; do
		[ ! -e "$release" ] || break
	done
	awk '
		FILENAME == "/proc/stat" && /^cpu[0-9]/ { cpus++ }
		FILENAME == "/proc/stat" && /^btime / { print "boot_time\t" $2 }
		FILENAME == "/proc/meminfo" && /^MemTotal:/ { print "memory_kib\t" $2 }
		FILENAME == "/proc/meminfo" && /^SwapTotal:/ { print "swap_kib\t" $2 }
		FILENAME ~ /boot_id$/ { print "boot_id\t" $1 }
		FILENAME ~ /release$/ { print "release\t" $0 }
		END { print "cpus\t" cpus }
	' /proc/stat /proc/meminfo /proc/sys/kernel/random/boot_id "$release" || return
	set -- $names
	if wants_reboot "$2"; then printf 'reboot_required\n'; fi
	list_platform "$1"
}
