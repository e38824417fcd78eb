# Names each directory of accounts that the host asks, and that doesn't list them.
list_silent_directories() {
	[ -r /etc/nsswitch.conf ] || return 0
	sed -n 's/#.*//; s/\[[^]]*\]//g; s/^[ 	]*passwd[ 	]*://p' /etc/nsswitch.conf | tr -s ' 	' '\n' | while read -r source; do
		case $source in
		'' | files | compat | systemd | mymachines | altfiles | usrfiles | extrausers | db | cache) continue ;;
		sss) [ -e /etc/sssd/sssd.conf ] || [ -e /var/lib/sss/pipes/nss ] || continue ;; # some systems always name it
		esac
		getent -s "$source" passwd 2>/dev/null | grep -q . || printf 'silent_directory\t%s\n' "$source"
	done
}
