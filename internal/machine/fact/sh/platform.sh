# NAME: the host's own name. This prints the rest of what a template may ask about.
list_platform() {
	PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
	printf 'system\t%s\n' "$(uname -s)"
	for file in /etc/debian_version /etc/centos-release; do
		[ ! -r "$file" ] || printf 'point_version\t%s\n' "$(head -n 1 "$file")"
	done
	list_fqdn "$1"
	list_processors
	list_package_managers
	printf 'init\t%s\n' "$(name_init)"
	list_addresses
}

# NAME: prints the names of its first address. A resolver that doesn't answer leaves no line at all.
list_fqdn() {
	if ! command -v getent >/dev/null; then
		printf 'names\t%s\n' "$(hostname -f 2>/dev/null)"
		return
	fi
	found=$(look_up ahosts "$1") || return 0
	[ -z "$found" ] || found=$(look_up hosts "${found%% *}") || return 0
	printf 'names\t%s\n' "$(printf '%s\n' "$found" | awk 'NR == 1 { $1 = ""; print }')"
}

# DATABASE KEY: it is no failure that the key has no entry.
look_up() {
	timeout 5 getent "$1" "$2" 2>/dev/null || [ $? -eq 2 ]
}

list_processors() {
	awk -F '[ \t]*:[ \t]*' '
		$1 == "processor" { processors++ }
		$1 == "physical id" && !($2 in seen) { seen[$2]; sockets++ }
		$1 == "cpu cores" && !cores { cores = $2 }
		$1 == "siblings" && !siblings { siblings = $2 }
		END {
			if (!cores) cores = 1
			if (!siblings) siblings = cores
			if (processors) printf "processors\t%d\t%d\t%d\n", sockets ? sockets : processors, cores, siblings / cores + 0.5
		}
	' /proc/cpuinfo 2>/dev/null
}

list_package_managers() {
	[ ! -e /run/ostree-booted ] || printf 'manager\tatomic_container\n'
	for path in /usr/bin/dnf /usr/bin/microdnf /usr/bin/zypper /usr/bin/yum /sbin/apk /usr/bin/pacman /usr/bin/apt-get; do
		[ -e "$path" ] || continue
		case $(readlink -f "$path") in
		/usr/bin/dnf5) printf 'manager\tdnf5\n' ;;
		*) printf 'manager\t%s\n' "${path##*/}" ;;
		esac
	done
}

# The first process names it, unless that is a shell or just "init". Then what is installed does.
name_init() {
	first=$(cat /proc/1/comm 2>/dev/null)
	case $first in
	'' | init | *sh) ;;
	runit-init | openrc-init) echo "${first%-init}" && return ;;
	*) printf '%s\n' "$first" && return ;;
	esac
	if command -v systemctl >/dev/null && [ -d /run/systemd/system ]; then
		echo systemd
	elif [ -e /sbin/openrc ]; then
		echo openrc
	elif command -v systemctl >/dev/null && readlink /sbin/init | grep -q 'systemd$'; then
		echo systemd
	elif [ -d /etc/init.d ]; then
		echo sysvinit
	else
		echo service
	fi
}

# `ip route get` only consults the routing table, and sends nothing. Any address on the internet would do.
list_addresses() {
	command -v ip >/dev/null || return 0
	printf 'route4\t%s\n' "$(ip -4 route get 8.8.8.8 2>/dev/null | head -n 1)"
	printf 'route6\t%s\n' "$(ip -6 route get 2404:6800:400a:800::1012 2>/dev/null | head -n 1)"
	find /sys/class/net -mindepth 1 -maxdepth 1 2>/dev/null | awk -F / '{ print "device\t" $NF }'
	ip -o addr show 2>/dev/null | awk '$3 ~ /^inet6?$/ { sub("/.*", "", $4); print "address\t" $2 "\t" $4 }'
}
