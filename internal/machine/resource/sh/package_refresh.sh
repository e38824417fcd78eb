# WHEN: reads the repositories anew, always or only where the host has no lists. All of them must answer.
refresh_lists() {
	case $1 in always) ;; missing) ! has_lists || return 0 ;; *) return 0 ;; esac
	case $manager in
	apt) said=$(with_lock_retries apt-get update -qq -o APT::Update::Error-Mode=any 2>&1) ;;
	dnf) said=$(dnf -y -q --refresh --setopt='*.skip_if_unavailable=0' makecache 2>&1) ;;
	apk) said=$(apk --wait "$max_wait" update 2>&1) ;;
	esac || refuse "can't refresh the lists of packages: $(lines "$said" | grep -m 1 -E '^(E:|Error)' || lines "$said" | tail -n 1)"
}
