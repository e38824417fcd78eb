# Changes the point's lines of fstab, and no other byte of it.

stamp_of_line() { printf 'line %.64s' "$(printf %s "$1" | sha256sum)"; }

# Whether a change would lose a line that we didn't write as it is now.
has_foreign_line() {
	[ -n "$line_number" ] || return 1
	[ "$line_numbers" != " $line_number" ] || ! has_word "$stamps" "$(stamp_of_line "$line_text")"
}

# LINE: prints fstab with that for the point's lines. mount -a goes from the top, so a new line comes before any that
# needs something beneath the point.
# shellcheck disable=SC2086 # lists are split into words
edited_fstab() {
	unplaced=$1 inside=$(escape "${point%/}/") count=0
	while IFS= read -r text || [ -n "$text" ]; do
		count=$((count + 1))
		set -- $text
		case ${line_number:-new}:${1-}:${2-} in
		new:'#'*) ;;
		"$count":* | new:"$inside"* | new:*:"$inside"*) place_line ;;
		esac
		has_word "$line_numbers" $count || printf '%s\n' "$text"
	done <"$path"
	place_line
}

place_line() {
	[ -z "$unplaced" ] || printf '%s\n' "$unplaced"
	unplaced=
}

# LINE: an empty one takes the point out.
write_fstab() {
	path=$(resolve /etc/fstab)
	[ -e "$path" ] || (umask 022; : >"$path")
	if has_foreign_line; then
		set +f
		keep_copy
		set -f
	fi
	new=${path%/*}/.state-fstab
	stage
	(umask 077; edited_fstab "$1" >"$new")
	inherit
	replace
	trap - EXIT
	[ -z "$1" ] || note stamp "$(stamp_of_line "$1")"
	to_disk "$path" "${path%/*}/" || exit
	# systemd makes units of fstab, and would go on mounting and unmounting by the old ones.
	if [ -d /run/systemd/system ] && ! systemctl daemon-reload 9>&-; then
		note remark "systemd has not read /etc/fstab again: run systemctl daemon-reload"
	fi
}

# LINE NUMBER TEXT: prints the line with that for one field, and its spacing as it is.
with_field() {
	rest=$1 before=
	for number in 1 2 3 4; do
		gap=${rest%%[! "$tab"]*}
		rest=${rest#"$gap"}
		field=${rest%%[ "$tab"]*}
		rest=${rest#"$field"}
		[ -n "$field" ] || gap=${gap:-' '} field=auto # a line may end after its mount point
		[ "$number" != "$2" ] || break
		before=$before$gap$field
	done
	printf %s "$before$gap$3$rest"
}

# Prints what a mount that was made by hand needs, to come back as it is.
lasting_options() {
	for option in $live_flags $live_options; do
		case $option in
		ro | rw) ;;
		size=* | nr_inodes=* | mode=* | uid=* | gid=* | ?mask=* | subvol=* | compress* | discard | *dir=*)
			printf '%s ' "$option" ;;
		*) if has_word "$own_flags $shared_flags" "$option"; then printf '%s ' "$option"; fi ;;
		esac
	done
}

# Only a disk can be asked for its type.
type_field() {
	if [ -n "$fstype" ]; then echo "$fstype"
	elif binds; then echo none
	elif ! is_mounted || is_tag "$source" || [ -b "$source" ] || [ -f "$source" ]; then echo auto
	else echo "$live_type"
	fi
}

wanted_line() {
	source_field=$(escape "$source")
	if [ -z "$line_number" ]; then
		printf '%s %s %s %s 0 0' "$source_field" "$(escape "$point")" "$(type_field)" "$(with_commas "$options")"
		return
	fi
	line=$line_text
	is_line_source_right || line=$(with_field "$line" 1 "$source_field")
	is_line_source_right && is_line_type_right || line=$(with_field "$line" 3 "$(type_field)")
	are_line_options_right || line=$(with_field "$line" 4 "$(with_commas "$options")")
	printf %s "$line"
}

keep_line() {
	line=$(wanted_line)
	[ "$line" != "$line_text" ] || [ "$line_numbers" != " $line_number" ] || return 0
	write_fstab "$line"
	find_line
}

remove_line() { [ -z "$line_number" ] || write_fstab ''; }
