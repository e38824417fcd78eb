lines() { [ -z "$1" ] || printf '%s\n' "$1"; }

# Sets $manager to $provider, or else to the host's own: any of them can be installed beside another.
choose_manager() {
	if [ -n "$provider" ]; then manager=$provider
	elif has apk && [ -s /lib/apk/db/installed ]; then manager=apk
	elif has dpkg-query && { ! has rpm || dpkg-query -s dpkg >/dev/null 2>&1; }; then manager=apt
	elif has rpm; then manager=dnf
	else echo 'dpkg-query or rpm or apk'; exit 127
	fi
	case $manager in apt) reader=dpkg-query ;; dnf) reader=rpm ;; apk) reader=apk ;; esac
	has "$reader" || { echo "$reader"; exit 127; }
}
