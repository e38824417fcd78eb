# Compares the mount and its line of fstab with what is declared.

# FIELD: whether a line's mount point is ours, however it is written. One that is mounted as it is written has no
# link in it, and is not touched.
is_our_point() {
	case $1 in /*) ;; *) return 1 ;; esac
	formatted=$(unescape "$1")
	[ "${formatted%/}" != "${point%/}" ] && [ "${formatted%/}" != "${real_point%/}" ] || return 0
	! grep -qF " ${1%/} " /proc/self/mountinfo && [ "$(resolve "$formatted")" = "$real_point" ]
}

# FIELD: whether a line's source will lead to ours after a reboot, when a disk may have another name.
is_our_source() {
	formatted=$(unescape "$1")
	[ "${formatted%/}" != "${source%/}" ] || return 0
	has_no_source "$fstype" && return
	file=$(path_of "$formatted")
	[ "$file" -ef "$(path_of "$source")" ] && { [ ! -b "$file" ] || is_tag "$formatted" || [ -L "$file" ]; }
}

# Sets $line_numbers to those of the point's lines, and the line_ variables to the first with our source, or else to
# the first.
# shellcheck disable=SC2086 # lists are split into words
find_line() {
	line_numbers='' line_number='' line_text='' line_source='' line_type='' line_options='' line_is_ours=''
	[ -e /etc/fstab ] || return 0
	[ -r /etc/fstab ] || refuse "can't read /etc/fstab: permission denied"
	count=0
	while IFS= read -r text || [ -n "$text" ]; do
		count=$((count + 1))
		set -- $text
		case ${1-#} in '#'*) continue ;; esac
		is_our_point "${2-}" || continue
		line_numbers="$line_numbers $count"
		[ -z "$line_is_ours" ] || continue
		if is_our_source "$1"; then line_is_ours=1; elif [ -n "$line_number" ]; then continue; fi
		line_number=$count line_text=$text line_source=$1 line_type=${3-auto}
		line_options=$(split_commas "${4-defaults}")
	done </etc/fstab
}

# LIST OTHERS: prints the words of the list that aren't among the others.
without() {
	for word in $1; do has_word "$2" "$word" || printf '%s ' "$word"; done
}

# Sets $options to those in effect, $claim to how much they say, and $former_options to those that they replace.
# Where none are declared they are fstab's, less any that the manifest had before.
settle_options() {
	options=$declared_options claim=all former_options="$line_options $recorded_options"
	if ignores options; then
		options=${line_options:-$options} claim=ignored
	elif [ -z "$options" ] && [ -n "$recorded_options" ]; then
		options=$(without "$line_options" "$(without "$recorded_options" 'bind rbind')")
		options=${options:-defaults}
	elif [ -z "$options" ]; then
		options=$line_options claim=none
	elif [ -z "$source" ]; then
		claim=some
	fi
}

# fstab needs the whole path of a folder to bind, or of an image.
# shellcheck disable=SC2088 # it matches the ~ itself
anchor_source() {
	case $source in
	/* | '') ;;
	'~' | '~/'*) source=$HOME${source#?} ;;
	*)
		options=$declared_options
		if binds || { [ -f "$source" ] && ! has_no_source "$fstype"; }; then source=$PWD/${source#./}; fi
		;;
	esac
}

read_mount_state() {
	anchor_source
	find_mount
	# What is only checked needs no line, so an fstab that is closed to us is no obstacle.
	[ -z "$source" ] && [ "$state" != absent ] && [ ! -r /etc/fstab ] || find_line
	settle_options
}

is_line_source_right() { [ -n "$line_is_ours" ] || ignores source; }

is_line_type_right() {
	ignores fstype || binds || has_word "auto $line_type" "${fstype:-auto}" || [ "$fstype:$line_type" = nfs:nfs4 ]
}

are_line_options_right() {
	[ -z "$(without "$options" "$line_options defaults rw")$(without "$line_options" "$options defaults rw")" ]
}

compare_line() {
	[ -n "$line_number" ] || { differs path "not in /etc/fstab"; return; }
	[ "$line_numbers" = " $line_number" ] || differs path "has several lines in /etc/fstab"
	is_line_source_right || differs source "source $line_source in /etc/fstab, want $source"
	is_line_type_right || differs fstype "fstype $line_type in /etc/fstab, want $fstype"
	# They are not shown, since someone else's may hold a password.
	are_line_options_right || differs options "other options in /etc/fstab, want $(with_commas "$options")"
	if [ "$claim" = none ] && has_word "$options" noauto && ! has_word "$options" x-systemd.automount; then
		differs options "noauto in /etc/fstab keeps it from a boot: declare its options, with or without that"
	fi
}

compare_mount() {
	is_automount && return
	if [ -z "$source" ] || ignores source || is_live_source; then :
	elif binds; then differs source "is not a bind of $source"
	elif [ "$live_root" != / ]; then differs source "source ${live_source}[$live_root], want $source"
	else differs source "source $live_source, want $source"
	fi
	binds || is_live_type "$fstype" || differs fstype "fstype $live_type, want $fstype"
	compare_options
}

compare() {
	read_mount_state
	if [ "$state" != mounted ]; then
		if is_mounted; then differs '' "mounted from $live_source, want $state"; fi
		if [ "$state" = absent ] && [ -n "$line_number" ]; then differs '' "is in /etc/fstab, want absent"; fi
	elif is_mounted; then
		compare_mount
		[ -z "$source" ] || compare_line
	else
		differs '' "not mounted"
	fi
}

survey_mount() { place=$real_point; is_mounted; }

survey_fstab() { place=$real_point; [ -n "$line_number" ]; }
