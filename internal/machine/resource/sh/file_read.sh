# PATH MAX_BYTES: prints the start of a regular file, and nothing of a link or of what is missing.
read_file() {
	if [ -L "$1" ]; then return 0; fi
	if [ -f "$1" ]; then head -c "$2" "$1"; return; fi
	[ -e "$1" ] || [ "$(why_missing "$1")" = missing ] || refuse "$1: Permission denied"
}
