provider=

# FILE...: prints what changes when one of the host's own lists does.
stamps() { stat -L -c 'stamp	%n %s %Y %Z' "$@" 2>/dev/null || :; }

list_summary() {
	choose_manager >&2
	printf 'manager\t%s\n' "$manager"
	case $manager in
	apt)
		row='${db:Status-Status}\t${Package}\t${Architecture}\t${Version}\t${source:Package}\t${source:Version}'
		dpkg-query -W -f "package\t$row\n" || return
		find_apt_lists
		stamps "$apt_lists"*Packages* "$apt_lists"*Release /etc/apt/preferences* /etc/apt/preferences.d/* \
			/etc/apt/sources.list /etc/apt/sources.list.d/*
		;;
	dnf)
		row='%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\t%{SOURCERPM}\t'
		if rpm --querytags | grep -qx MODULARITYLABEL; then row="$row%|MODULARITYLABEL?{%{MODULARITYLABEL}}:{}|"; fi
		rpm -qa --qf "package\tinstalled\t$row\n" || return
		stamps /var/cache/dnf/*/repodata/repomd.xml /var/cache/libdnf5/*/repodata/repomd.xml /etc/yum.repos.d/*
		;;
	apk)
		awk '
			/^[PAVo]:/ { field[substr($0, 1, 1)] = substr($0, 3) }
			/^$/ { finish() }
			END { finish() }
			function finish() {
				if (field["P"] != "") print "package\tinstalled\t" field["P"] "\t" field["A"] "\t" field["V"] "\t" field["o"] "\t"
				split("", field)
			}' /lib/apk/db/installed || return
		stamps /var/cache/apk/APKINDEX* /etc/apk/cache/APKINDEX*
		;;
	esac
}

list_details() {
	choose_manager
	if offers=$(need_lists && "${manager}_offers" 2>&1); then
		printf '%s\n' "$offers" | sed 's/^/offer	/'
		[ "$manager" != apt ] || list_skipped_sources
	else
		printf '%s\n' "$offers" | sed -n '$s/^/no_offers	/p'
	fi
}

apt_offers() {
	has apt || refuse 'the host has no apt to read its lists with'
	apt_cached apt list --upgradable
}

# Names the sources of which apt has no list at all. One may lack a single list, since that is empty.
# shellcheck disable=SC2016 # they are apt's variables
list_skipped_sources() {
	find_apt_lists
	apt_cached apt-get indextargets --no-release-info --format '$(FILENAME) $(SITE) $(RELEASE)' 'Created-By: Packages' 2>/dev/null |
		while read -r file site release; do
			case $file in
			*_dists_*) prefix=${file%%_dists_*}_dists_$(printf %s "$release" | tr / _)_ ;;
			*) prefix=${file%Packages} ;;
			esac
			any_exists "$prefix*" || printf 'no_offers\tapt has no list of %s %s\n' "${site##*@}" "$release"
		done
}

dnf_offers() { dnf_cached -q repoquery --upgrades --qf 'upgrade %{name} %{arch} %{evr}\n'; }

# apk only warns of a repository that it passes over.
apk_offers() {
	said=$(apk --no-network version -l '<' 2>&1) || refuse "$said"
	case $said in *WARNING:*) refuse 'apk lacks the list of a repository' ;; esac
	printf '%s\n' "$said"
}
