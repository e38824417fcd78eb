# Lists what a host has, from the databases alone: apt and dnf take too long to start for a check.
#
#   #host|MANAGER|NATIVE ARCHITECTURES                      none, where no package is foreign
#   NAME|ARCHITECTURE|STATUS|VERSION|MULTI-ARCH|PROVIDES    a row
#   #auto|NAME|ARCHITECTURE                                 it is there only as a dependency

# Autoremove never takes the base: the essential and required packages, and what they can't do without. So those
# aren't listed as automatic. One dpkg-query tells all of it, since reading the database is what takes the time.
apt_list() {
	own_arch=$(dpkg --print-architecture)
	echo "#host|apt|$own_arch all"
	row='${Package}|${Architecture}|${Status}|${Version}|${Multi-Arch}|${Provides}'
	all=$(dpkg-query -W -f "$row"';${Package};${Status};${Essential};${Priority};${Pre-Depends}, ${Depends}\n') || return
	printf '%s\n' "$all" | awk -F ';' -v own_arch="$own_arch" '
		{ print $1 }
		$3 ~ / installed$/ {
			needs[$2] = $6
			if (($4 == "yes" || $5 == "required") && !in_base[$2]++) base[++count] = $2
		}
		END {
			for (i = 1; i <= count; i++) {
				for (n = split(needs[base[i]], wanted, ", "); n > 0; n--) {
					name = wanted[n]
					sub(/[ :].*/, "", name)
					if (!index(wanted[n], "|") && (name in needs) && !in_base[name]++) base[++count] = name
				}
			}
			while ((getline line <"/var/lib/apt/extended_states") > 0) {
				split(line, word, " ")
				if (word[1] == "Package:") { name = word[2]; arch = "" }
				if (word[1] == "Architecture:") arch = word[2]
				if (word[1] == "Auto-Installed:" && word[2] == 1 && !(arch == own_arch && in_base[name])) {
					print "#auto|" name "|" arch
				}
			}
		}'
}

# NAME: reports whether a repository has a package of that very name.
apt_has_real() {
	apt-cache -o APT::Cmd::Pattern-Only=true show "$1" 2>/dev/null | awk -v want="${1%%:*}" '
		$1 == "Package:" { name = $2 }
		$1 == "Filename:" && name == want { found = 1 }
		END { exit !found }'
}

dnf_list() {
	if [ -e /lib64/ld-linux-x86-64.so.2 ] && [ "$(uname -m)" = x86_64 ]; then
		echo '#host|dnf|x86_64 x86_64_v2 x86_64_v3 x86_64_v4 amd64 noarch (none)'
	else
		echo '#host|dnf|'
	fi
	evr='%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}'
	all=$(rpm -qa --qf "%{NAME}|%{ARCH}|installed|$evr|same|[%{PROVIDENAME}, ]\n") || return
	# A kernel provides each of its symbols, by the ten thousand.
	printf '%s\n' "$all" | sed -e 's/kernel([^,]*, //g' -e 's/ksym([^,]*, //g'
	if has dnf5; then dnf5_reasons; elif has dnf; then dnf4_reasons; fi 2>/dev/null
	return 0
}

dnf5_reasons() {
	sed -n 's/^"\(.*\)\.\([^.]*\)" *= *{ *reason *= *"[Weak ]*Dependency".*/#auto|\1|\2/p' \
		/usr/lib/sysimage/libdnf5/packages.toml
}

# PROGRAM ARGUMENT...: runs it in the Python that dnf 4 and yum bring.
system_python() {
	for python in /usr/libexec/platform-python /usr/bin/python3 /usr/bin/python2; do
		if [ -x "$python" ]; then "$python" -BESc "$@"; return; fi
	done
	return 127
}

# The last word on each package in dnf's history. Opened as immutable, the database gets no files beside it.
dnf4_reasons() {
	[ -r /var/lib/dnf/history.sqlite ] && system_python '
import sqlite3
history = sqlite3.connect("file:/var/lib/dnf/history.sqlite?immutable=1", uri=True)
for row in history.execute("""
	SELECT name, arch FROM (
		SELECT name, arch, action, reason, max(trans_id)
		FROM trans_item JOIN trans ON trans.id = trans_id JOIN rpm USING (item_id)
		WHERE trans.state = 1              -- done
		  AND action NOT IN (3, 5, 7, 10)  -- the half of a replacement that leaves
		GROUP BY name, arch)
	WHERE action <> 8                      -- removed
	  AND reason IN (1, 4)                 -- a dependency, or a weak one
	"""):
	print("#auto|%s|%s" % row)'
}

# In apk's database P is a package's name, V its version, p what it provides, and f says whether its files or a script
# failed. Its world has what was asked for. The tag that it was asked for with stands in place of an architecture.
apk_list() {
	echo '#host|apk|'
	awk '
		function finish() {
			if (name != "") print name "|" tag "|" status "|" version "||" provides
			if (name != "" && !asked) print "#auto|" name "|"
			name = provides = tag = asked = ""
		}
		function look_up(word) { if (word in world) { asked = 1; if (tag == "") tag = world[word] } }
		BEGIN {
			while ((getline <"/etc/apk/world") > 0) {
				for (i = 1; i <= NF; i++) {
					sub(/[<>=~].*/, "", $i)
					split($i, part, "@")
					world[part[1]] = part[2]
				}
			}
		}
		/^P:/ { finish(); name = substr($0, 3); status = "installed"; look_up(name) }
		/^f:.*[fs]/ { status = "broken" }
		/^V:/ { version = substr($0, 3) }
		/^p:/ {
			$0 = substr($0, 3)
			for (i = 1; i <= NF; i++) {
				sub(/=.*/, "", $i)
				provides = provides $i ", "
				look_up($i)
			}
		}
		END { finish() }' /lib/apk/db/installed
}

list_packages() {
	choose_manager
	"${manager}_list"
}

# NAME
print_if_real() { if apt_has_real "$1"; then printf '#real|%s\n' "$1"; fi; }
