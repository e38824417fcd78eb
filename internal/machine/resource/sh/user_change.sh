# Changes the account $name, with shadow's tools or else busybox's. The script sets $uid, $shell and $home, each of
# which may be empty, $system, and $ignored to the keys that an account which is there keeps as they are.

# WHAT
need_usermod() { has usermod || refuse "can't $1 without usermod: install the package shadow, or passwd"; }

ignored=

# KEY VALUE CURRENT: whether it is to be changed.
needs_change() {
	! has_word "$ignored" "$1" || return 1
	[ -n "$2" ] && [ "$2" != "$3" ]
}

# Sets $account to its entry, and fails if there is none.
find_account() {
	account=$(lookup passwd "$name") && return
	[ $? = 2 ] || refuse "can't look up the user $name"
	return 1
}

has_group() { lookup group "$1" >/dev/null; }

# GROUP
need_group() { has_group "$1" || refuse "there is no group $1: make it first, with a resource of type group"; }

need_free_uid() {
	holder=$(lookup passwd "$uid") || return 0
	refuse "the uid $uid is that of ${holder%%:*}: give $name another"
}

# Debian keeps /nonexistent for accounts that are to have no home, and others give /dev/null.
lacks_home() { [ -n "$home" ] && [ "$home" != /nonexistent ] && [ ! -e "$home" ]; }

need_fit_home() {
	case $home in '' | /dev/null) return ;; /*) ;; *) refuse "the home $home must start with /" ;; esac
	if [ ! -d "$home" ] && { [ -e "$home" ] || [ -L "$home" ]; }; then refuse "$home is there, and is not a folder"; fi
}

# Makes a home that is missing, as useradd would. A folder that is there is never taken over.
make_home() {
	find_account
	if ! lacks_home; then
		if [ -d "$home" ] && [ "$(stat -L -c %u "$home")" != "$(field "$account" 3)" ]; then
			note remark "$home was there, and keeps its owner, who is not $name"
		fi
		return 0
	fi
	home_mode=$(sed -n 's/^HOME_MODE[[:space:]]*\([0-7]*\).*/\1/p' /etc/login.defs 2>/dev/null)
	(make_folders "${home%/*}" '') && mkdir -m 700 "$home" || return
	if [ -z "$system" ] && [ -d /etc/skel ]; then cp -RPp /etc/skel/. "$home" || return; fi
	chmod "${home_mode:-700}" "$home" && chown -hR "$(field "$account" 3):$(field "$account" 4)" "$home"
}

# GROUP...: adds the account to those that it isn't in.
join_groups() {
	find_account
	for group; do
		entry=$(lookup group "$group") || refuse "there is no group $group"
		[ "$(field "$entry" 3)" != "$(field "$account" 4)" ] || continue
		case ,$(field "$entry" 4), in *",$name,"*) continue ;; esac
		if has usermod; then usermod -a -G "${entry%%:*}" "$name"; else addgroup "$name" "${entry%%:*}"; fi || exit
	done
}

create_with_useradd() {
	set -- ${uid:+-u "$uid"} ${shell:+-s "$shell"} ${home:+-d "$home"} ${system:+-r}
	if has_group "$name"; then set -- "$@" -g "$name"; elif [ -n "$wants_own_group" ]; then set -- "$@" -U; fi
	if [ -z "$system" ] && { [ -z "$home" ] || lacks_home; }; then
		[ -z "$home" ] || make_folders "${home%/*}" ''
		useradd "$@" -m "$name"
	else
		useradd "$@" -M "$name"
	fi
}

# busybox's adduser would take over a folder that is there, so it makes no home.
create_with_adduser() {
	[ -n "$home$system" ] || home=/home/$name
	set -- -D -H ${uid:+-u "$uid"} ${shell:+-s "$shell"} ${home:+-h "$home"} ${system:+-S}
	if has_group "$name"; then
		adduser "$@" -G "$name" "$name"
	elif [ -n "$system" ] || { [ -n "$uid" ] && has_group "$uid"; }; then
		# Left to itself, it makes no group for a system account, and refuses a uid that is some group's number.
		addgroup ${system:+-S} "$name" || return
		adduser "$@" -G "$name" "$name" || { delgroup "$name"; return 1; }
	else
		adduser "$@" "$name"
	fi
}

# GROUP...
create_account() {
	wants_own_group=
	for group; do
		if [ "$group" = "$name" ]; then wants_own_group=1; else need_group "$group"; fi
	done
	[ -z "$uid" ] || need_free_uid
	need_fit_home
	! has_group "$name" || note remark "the group $name was there, and is the account's primary group"
	if has useradd; then
		create_with_useradd || exit
	elif has adduser; then
		create_with_adduser || exit
	else
		refuse "can't make $name without useradd or adduser: install the package shadow, or passwd"
	fi
	note stamp made
	is_new=1
	make_home || exit
	join_groups "$@"
}

change_uid() {
	usermod -u "$uid" "$name" || exit
	# usermod gives the home's files to the new uid, but not the crontab, which cron would then pass over.
	for table in /var/spool/cron/crontabs/"$name" /var/spool/cron/"$name"; do
		if [ -f "$table" ] && [ "$old_uid" != 0 ] && [ "$(stat -c %u "$table")" = "$old_uid" ]; then
			chown -h "$uid" "$table" || exit
		fi
	done
	note remark "files outside its home keep the uid $old_uid"
}

# The old home isn't moved: it may be shared, or a system's folder, and others may know it by its path.
change_home() {
	usermod -d "$home" "$name" || exit
	if ! make_home; then
		usermod -d "$old_home" "$name"
		refuse "can't make $home, so the home is still $old_home"
	fi
	[ ! -d "$old_home" ] || note remark "its old home $old_home stays as it is"
}

# Undoes our destroy. What someone had locked or set to expire before that stays so.
unlock_account() {
	need_usermod "unlock $name"
	# usermod -U declines, as it should, to leave an account without a password.
	[ "$old_password" = locked ] || usermod -U "$name" 2>/dev/null
	usermod -e "$old_expiry" "$name" || exit
	rm -f "$receipt"
	[ "$origin" != made ] || note stamp made
}

# GROUP...: changes only what differs, since usermod refuses some changes while the user has processes.
update_account() {
	old_uid=$(field "$account" 3)
	old_home=$(field "$account" 6)
	while [ "${old_home%/}" != "$old_home" ] && [ "$old_home" != / ]; do old_home=${old_home%/}; done
	old_shell=$(field "$account" 7)
	case " $ignored " in *' groups '*) set -- ;; esac

	for group; do need_group "$group"; done
	if needs_change uid "$uid" "$old_uid"; then need_usermod "change the uid of $name"; need_free_uid; fi
	if needs_change home "$home" "$old_home"; then need_usermod "change the home of $name"; need_fit_home; fi
	if needs_change shell "$shell" "$old_shell"; then need_usermod "change the shell of $name"; fi

	if needs_change uid "$uid" "$old_uid"; then change_uid; fi
	if needs_change home "$home" "$old_home"; then
		change_home
	elif [ -z "$system" ] && needs_change home "$home" '' && lacks_home; then
		make_home || exit
	fi
	if needs_change shell "$shell" "$old_shell"; then usermod -s "$shell" "$name" || exit; fi
	join_groups "$@"
	if is_locked_by_us && needs_change state present locked; then unlock_account; fi
}

# GROUP...
apply_account() {
	if find_account; then update_account "$@"; else create_account "$@"; fi || exit
}

# GROUP
leave_group() {
	is_listed_in "$1" || { [ $? = 1 ] && return 0; exit 1; }
	group=${entry%%:*}
	if has gpasswd; then gpasswd -d "$name" "$group"; else delgroup "$name" "$group"; fi || exit
}

# GROUP...
leave_other_groups() {
	for group in $(other_groups "$@"); do
		leave_group "$group"
		note remark "took it out of $group"
	done
}

# busybox's deluser minds neither of the things that stop userdel.
delete_with_deluser() {
	if stat -c %u /proc/[0-9]* 2>/dev/null | grep -qx "$(field "$account" 3)"; then
		refuse "$name has processes: stop them first"
	fi
	if entry=$(lookup group "$name"); then
		members=$(field "$entry" 4)
		if [ "${members:-$name}" != "$name" ] || [ "$(field "$entry" 3)" != "$(field "$account" 4)" ]; then
			refuse "deluser would also delete the group $name, which isn't its alone: install the package shadow"
		fi
	fi
	deluser "$name"
}

# The home stays.
delete_account() {
	find_account || return 0
	if has userdel; then
		userdel "$name" || exit
	elif has deluser; then
		delete_with_deluser || exit
	else
		refuse "can't delete $name without userdel or deluser: install the package shadow, or passwd"
	fi
	find_receipt
	rm -f "$receipt"
}

# ORIGIN, which is made or found. It also expires the account, since a locked password doesn't stop an ssh key.
lock_account() {
	find_account || return 0
	! is_locked_by_us || return 0
	need_usermod "lock $name"
	(umask 077; mkdir -p "${receipt%/*}" && echo "$expiry:$password:$1" >"$receipt") || exit
	usermod -L -e 1 "$name" || { rm -f "$receipt"; exit 1; }
}

# HASH: a password in its place would be stored as it is, for all who can read the file.
need_hash() {
	case $1 in
	*[!!-~]* | *:*) ;;
	'!' | '*' | '$'*'$'?* | '!$'*'$'?*) return 0 ;;
	esac
	refuse 'password_hash is not a hash: make one with mkpasswd, or with openssl passwd -6'
}

# HASH: a new account gets it even where its drift is ignored. printf is built in, so no process has it as an argument.
set_password() {
	needs_change password_hash "$1" "$(field "$(lookup_file shadow "$name")" 2)" || [ -n "${is_new-}" ] || return 0
	printf '%s:%s\n' "$name" "$1" | chpasswd -e || exit
}
