# Leaves out what holds no data of the host's, and what containers and logins mount as they come and go. Of two mounts
# on one path, the later hides the earlier.
mounts() {
	awk -v OFS='\t' '
		BEGIN {
			split("autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs efivarfs fusectl hugetlbfs " \
				"mqueue nfsd nsfs proc pstore ramfs rootfs rpc_pipefs securityfs selinuxfs squashfs sysfs tracefs " \
				"fuse.gvfsd-fuse fuse.lxcfs fuse.portal fuse.snapfuse", names, " ")
			for (i in names) pseudo[names[i]] = 1
		}
		$2 != "/" && ($3 in pseudo || $2 ~ /^\/(proc|sys)(\/|$)/) { next }
		$2 ~ /^\/(var\/lib\/(docker|containerd|containers\/storage|kubelet\/pods)|run\/(user|containerd|docker|k3s))\/./ &&
			$2 ~ /\/(merged|rootfs|shm|volumes|volume-subpaths|user)(\/|$)/ { next }
		$3 == "tmpfs" && $2 ~ /^\/(dev|run\/.*)$/ { next }
		{
			if (!($2 in last)) order[++count] = $2
			last[$2] = $1 OFS $3
		}
		END {
			for (i = 1; i <= count; i++) {
				escaped = order[i]
				gsub(/\\/, "&0", escaped)
				print escaped, order[i], last[order[i]]
			}
		}' /proc/self/mounts
}

# PATH...: fails if one of them hangs. A stat that can't be killed is left behind, with no pipe of ours.
# shellcheck disable=SC2016 # for the inner shell
measure() {
	timeout -s KILL 5 sh -c 'sizes=$(stat -f -c "%S %b %f %a %n" "$@" 2>/dev/null); printf "%s\n" "$sizes"' sh "$@" </dev/null
} 2>/dev/null

measure_each() {
	for path; do measure "$path" & done | sort
}

# The use is rounded here, as df does, so that the digest moves only with the figure.
list_summary() {
	table=$(mounts) || return
	set --
	while IFS='	' read -r escaped rest; do
		printf 'mount\t%s\n' "$rest"
		case $escaped in
		*\\0012*) ;;
		*\\*) set -- "$@" "$(printf %b "$escaped")" ;;
		*) set -- "$@" "$escaped" ;;
		esac
	done <<-END
		$table
	END
	{ measure "$@" || measure_each "$@"; } | awk 'NF {
		used = $2 - $3
		percent = used + $4 > 0 ? used * 100 / (used + $4) : 0
		if (percent > int(percent)) percent = int(percent) + 1
		printf "size\t%.0f\t%d\t", $1 * $2, percent
		sub(/^[^\/]*/, "")
		print
	}'
}
