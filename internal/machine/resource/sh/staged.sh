# Removes the files that steps which were killed have staged under the name $new. Two machines may be one host, so each
# step adds its process's number to that.
remove_left_over() {
	flags=$-
	set +f
	for left in "$new" "$new"-[0-9]*; do
		[ -f "$left" ] && [ ! -d "/proc/${left##*-}" ] || continue
		kill -0 "${left##*-}" 2>/dev/null || rm -f "$left"
	done
	case $flags in *f*) set -f ;; esac
}
