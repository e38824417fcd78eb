provider=

# FILE...: prints what changes when one of the host's own lists does.
stamps() { stat -L -c 'stamp	%n %s %Y %Z' "$@" 2>/dev/null || :; }

list_summary() {
	choose_manager >&2
	printf 'manager\t%s\n' "$manager"
	case $manager in
	apt)
		row='${db:Status-Status}\t${Package}\t${Architecture}\t${Version}\t${source:Package}'
		dpkg-query -W -f "package\t$row\n" || return
		stamps /var/lib/apt/lists/*Packages* /etc/apt/preferences* /etc/apt/preferences.d/* \
			/etc/apt/sources.list /etc/apt/sources.list.d/*
		;;
	dnf)
		row='%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\t%{SOURCERPM}'
		rpm -qa --qf "package\tinstalled\t$row\n" || return
		stamps /var/cache/dnf/*/repodata/repomd.xml /var/cache/libdnf5/*/repodata/repomd.xml /etc/yum.repos.d/*
		;;
	apk)
		awk '
			/^[PAVo]:/ { field[substr($0, 1, 1)] = substr($0, 3) }
			/^$/ { finish() }
			END { finish() }
			function finish() {
				if (field["P"] != "") print "package\tinstalled\t" field["P"] "\t" field["A"] "\t" field["V"] "\t" field["o"]
				split("", field)
			}' /lib/apk/db/installed || return
		stamps /var/cache/apk/APKINDEX* /etc/apk/cache/APKINDEX*
		;;
	esac
}

list_details() {
	choose_manager
	if offers=$("${manager}_offers" 2>&1); then
		printf '%s\n' "$offers" | sed 's/^/offer	/'
	else
		printf '%s\n' "$offers" | sed -n '$s/^/no_offers	/p'
	fi
}

apt_offers() {
	has apt && has_lists || return 0
	apt_cached apt list --upgradable
}

dnf_offers() {
	has dnf && has_lists || return 0
	dnf_cached -q repoquery --upgrades --qf 'upgrade %{name} %{arch} %{evr}\n'
}

apk_offers() { apk --no-network version -l '<'; }
