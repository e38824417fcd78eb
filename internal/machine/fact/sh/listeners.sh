# A UDP socket counts if it is bound, and connected to no one.
list_summary() {
	set -- /proc/net/tcp /proc/net/udp
	for table in /proc/net/tcp6 /proc/net/udp6; do
		[ ! -e $table ] || set -- "$@" $table
	done
	awk -v OFS='\t' '
		FNR == 1 { protocol = substr(FILENAME, 11, 3) }
		$4 == (protocol == "tcp" ? "0A" : "07") { print "socket", protocol, $2, $8, $10 }
	' "$@"
}

# Finds who holds each socket. Of several processes it takes the first, which is the parent of the others.
list_details() {
	printf 'uid\t%s\n' "$(id -u)"
	printf 'ephemeral\t%s\n' "$(cat /proc/sys/net/ipv4/ip_local_port_range)"
	case $seen in socket*) ;; *) return 0 ;; esac
	entries passwd | awk -F : '{ print "user\t" $3 "\t" $1 }'
	{ printf '%s\n' "$seen"; cd /proc && ls -lnq [0-9]*/fd self/fdinfo; } 2>/dev/null | awk '
		$1 == "socket" { wanted["socket:[" $5 "]"] = $5; next }
		/^[0-9]+\/fd:$/ { pid = $0 + 0 }
		NF > 2 && $(NF - 1) == "->" && ($NF in wanted) && (!($NF in holder) || pid < holder[$NF]) { holder[$NF] = pid }
		END {
			for (socket in holder) {
				file = "/proc/" holder[socket] "/comm"
				if ((getline name <file) > 0) print "holder\t" wanted[socket] "\t" name
				close(file)
			}
		}' 2>/dev/null
}
