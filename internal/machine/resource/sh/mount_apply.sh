# Mounts, remounts and unmounts.

# A FUSE daemon outlives the step, and must not hold our notes open.
run_mount() { mount "$@" 9>&-; }

# Prints the options that mean something now, and not only to a boot. With nofail, mount would hide a missing disk.
options_for_now() {
	for option in $options; do
		case $option in
		defaults | auto | noauto | nofail | x-systemd.* | comment=*) ;;
		*) printf '%s ' "$option" ;;
		esac
	done
}

# PATH
mount_at() {
	type=${fstype:-auto}
	if [ -z "$fstype" ] && [ -n "$line_is_ours" ]; then type=$line_type; fi
	run_mount -t "$type" -o "$(unescape "$(with_commas "$(options_for_now)")")" "$source" "$1"
}

kind_of() { if [ -d "$1" ]; then echo folder; else echo file; fi; }
binds_file() { binds && [ -e "$source" ] && [ ! -d "$source" ]; }
remove_empty() { if [ -d "$1" ]; then rmdir "$1"; elif [ ! -s "$1" ]; then rm -f "$1"; fi; }

# Mounts the source out of the way for a moment, before anything is given up for it.
try_source() {
	if binds; then
		[ -e "$source" ] || refuse "there is no $source to bind, so $point is unchanged"
		[ "$(kind_of "$source")" = "$(kind_of "$real_point")" ] || [ ! -e "$real_point" ] ||
			refuse "$source is a $(kind_of "$source") and $point is not, so it is unchanged"
		return
	fi
	trial=$(mktemp -d "${TMPDIR:-/tmp}/state-XXXXXX")
	mount_at "$trial" || { rmdir "$trial"; refuse "can't mount $source, so $point is unchanged"; }
	tried=$(read_mount "$(resolve "$trial")"; echo "$live_device $live_root")
	umount "$trial" || umount -l "$trial"
	rmdir "$trial"
	if is_mounted && [ "$tried" = "$live_device $live_root" ]; then
		refuse "$point has $source already, so it stays: declare it as source $live_source and fstype $live_type"
	fi
}

unmount_top() {
	[ "$real_point" != / ] || refuse "/ is never unmounted"
	if [ "$live_type:$live_source" = autofs:systemd-1 ]; then
		systemctl stop "$(systemd-escape --path --suffix=automount "$real_point")"
	elif has_word "$options" rbind && [ "$source" -ef "$real_point" ]; then
		# Unmounting the copies beneath it would otherwise unmount their originals.
		run_mount --make-rslave "$real_point"
		umount "$real_point" 2>/dev/null || umount -R "$real_point"
	else
		umount "$real_point"
	fi || refuse "can't unmount $live_source from $point, so it stays: end what uses it, and apply again"
	stack_before=$live_stack
	find_mount
	[ "$live_stack" -lt "$stack_before" ] || refuse "something mounts $point again"
}

mount_anew() {
	made_point=
	if [ ! -e "$real_point" ]; then
		made_point=1
		if binds_file; then
			make_folders "${real_point%/*}" ''
			(umask 022; : >"$real_point")
		else
			make_folders "$real_point" ''
		fi
	fi
	if ! mount_at "$real_point"; then
		[ -z "$made_point" ] || remove_empty "$real_point"
		refuse "can't mount $source at $point"
	fi
	find_mount
	is_mounted || refuse "mount ended well, but nothing is mounted at $point"
	# busybox leaves out the flags of a bind.
	[ "$claim" = all ] || claim=some
}

# Takes away a wrong mount that is in the way, but none that it hides, and mounts the right one.
replace_mount() {
	if is_mounted; then
		[ "$live_type" != autofs ] || refuse "an automounter holds $point, so it stays"
		# The right one may be just beneath, and a disk can't always be mounted twice.
		if [ "$live_stack" = 1 ] || binds; then try_source; fi
		unmount_top
		is_right_mount && return
	fi
	if [ -n "$line_number" ] && ! is_line_source_right && [ -d /run/systemd/system ]; then
		# While its line names a disk that is gone, systemd unmounts whatever comes to the point.
		try_source
		keep_line
	fi
	mount_anew
}

# OPTION...: with both a source and a point, mount adds nothing of fstab's.
remount() {
	run_mount -t "$live_type" -o "$(unescape "$(with_commas "remount $*")")" "$live_source" "$real_point"
}

# FLAG...: prints what sets those that it should have, and clears the others.
flag_words() {
	for flag; do
		if should_have "$flag"; then
			echo "$flag"
		elif has_flag "$flag"; then
			opposite "$flag"
			case $flag in noatime | strictatime) should_have noatime || should_have strictatime || echo relatime ;; esac
		fi
	done
}

# LIST: prints those that are for the file system itself, and that a remount can be given.
file_system_options() {
	for option in $1; do
		has_word "$own_flags $shared_flags" "$option" || has_word "$own_flags $shared_flags" "no$option" && continue
		case $option in
		defaults | rw | async | relatime | auto | noauto | nofail | _netdev | [xX]-* | comment=*) ;;
		user | users | nouser | owner | group | bind | rbind | loop | loop=* | offset=* | sizelimit=*) ;;
		shared | rshared | slave | rslave | private | rprivate | unbindable | runbindable | nolazytime) ;;
		subvol=* | subvolid=*) ;;
		*) printf '%s ' "$option" ;;
		esac
	done
}

# Prints what undoes the options that were dropped, since a remount keeps what it isn't given. Few have an opposite
# that is known to be safe.
undoing_words() {
	for option in $(file_system_options "$(without "$former_options" "$options")"); do
		key=${option%%=*}
		has_word "$live_options" "$option" || [ -n "$(value_in "$live_options" "$key")" ] || continue
		[ -z "$(value_in "$options" "$key")" ] || continue
		case $live_type:$key in
		tmpfs:size) echo size=50% ;;
		btrfs:compress*) echo compress=no ;;
		ext4:commit | btrfs:commit) echo commit=0 ;;
		ext4:discard | btrfs:discard | btrfs:autodefrag | ext4:nobarrier | btrfs:nobarrier) opposite "$key" ;;
		*) note remark "$key stays in effect until $point is next mounted" ;;
		esac
	done
}

# Changes what every mount of the file system shares. So it becomes read-only only if there is no other.
# shellcheck disable=SC2046,SC2086 # lists are split into words
adjust_file_system() {
	binds && return
	wanted=$(file_system_options "$options")
	undoing='' added=''
	if [ "$claim" = all ] && [ -z "$is_new" ]; then
		undoing=$(undoing_words)
		added=$(without "$wanted" "$line_options $live_options")
	fi
	has_word "$live_options" ro && access=ro || access=rw
	if ! should_have ro; then access=rw; elif ! is_mounted_elsewhere; then access=ro; fi
	[ -n "$undoing$added$(wrong_values)$(wrong_shared_flags)" ] || ! has_word "$live_options" "$access" || return 0
	case $live_type in fuse*)
		[ -z "$added" ] || note remark "the new options take effect when $point is next mounted"
		return ;;
	esac
	has_word 'all some' "$claim" || wanted=
	remount "$access" $(without "$(flag_words $own_flags $shared_flags)" 'ro rw') $undoing $wanted ||
		refuse "can't remount $point with these options: correct them, or unmount it and apply again"
	find_mount
}

# shellcheck disable=SC2086 # lists are split into words
adjust_flags() {
	[ -n "$(wrong_flags $own_flags)" ] || return 0
	# -i, since a helper such as mount.nfs has no part in this.
	run_mount -i -o "$(with_commas "remount bind $(flag_words $own_flags)")" "$live_source" "$real_point" ||
		refuse "can't remount $point"
}

# The line is written last, so that a boot never waits for what could not be mounted.
apply_mounted() {
	is_new=
	if ! is_right_mount; then
		[ "$live_stack" -gt 1 ] || is_new=1
		replace_mount
	fi
	if ! is_automount; then
		adjust_file_system
		adjust_flags
	fi
	if [ -z "$options$is_new" ]; then options=$(lasting_options); fi
	keep_line
	recorded_options=
	left=$(differences_left)
	[ -z "$left" ] && return
	[ -z "$(read_mount_state; wrong_values)" ] ||
		refuse "$left: a remount can't change that, so unmount $point and apply again"
	refuse "$left"
}

apply_mount() {
	read_mount_state
	if [ "$state" != mounted ]; then
		while is_mounted; do unmount_top; done
		[ "$state" != absent ] || remove_line
	elif [ -n "$source" ]; then
		apply_mounted
	else
		left=$(differences_left)
		[ -z "$left" ] || refuse "$left; this mount has no source, so it can only be checked"
	fi
}

# What someone has mounted there since is theirs.
take_mount() {
	read_mount_state
	is_mounted || return 0
	if [ -z "$source" ] || is_right_mount || has_lost_source; then
		unmount_top
		if is_automount; then unmount_top; fi
	elif [ "$live_stack" -gt 1 ]; then
		refuse "$live_source has been mounted over $point, so both stay"
	else
		note remark "$point is now a mount of $live_source, which stays"
	fi
}

take_line() {
	read_mount_state
	if [ -n "$source" ] && [ -n "$line_is_ours" ]; then
		line_numbers=" $line_number"
	elif [ -n "$source" ] && [ -n "$line_number" ]; then
		note remark "the line of $point in /etc/fstab now has another source, and stays"
		return
	fi
	remove_line
}
