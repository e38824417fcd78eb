# PATH: prints "missing" if it isn't there, and "permission" or "unreadable" if that can't be known. It uses only
# tests, since each tool words its errors in its own way. It sets variables.
why_missing() {
	unseen=$1 links=0
	while :; do
		above=${unseen%/*}
		if [ -n "$above" ] && [ "$above" != "$unseen" ] && [ ! -e "$above" ]; then unseen=$above; continue; fi
		[ "$above" != "$unseen" ] || above=.
		[ -L "$unseen" ] || break
		links=$((links + 1))
		[ "$links" -le 40 ] && target=$(readlink "$unseen") || { echo unreadable; return; }
		case $target in /*) unseen=$target ;; *) unseen=$above/$target ;; esac
	done
	if [ -d "$above/" ] && [ ! -x "$above/" ]; then echo permission; return; fi
	# It is listed and can't be reached, unless it has just been made.
	for entry in "$unseen"*; do
		if [ "$entry" = "$unseen" ] && [ ! -e "$entry" ]; then echo unreadable; return; fi
	done
	echo missing
}
