# Changes our entry in the crontab of $owner. Every other line is written back as it was read.

# The key of the entry's part, which only an apply sets.
part=

print_line() { printf '%s\n' "$line"; }

# FUNCTION [TEXT]: installs what the function prints for each line, and then the text.
rewrite() {
	new=$(placed=; each_line "$1" && printf %s. "${2-}") || return
	[ "${new%.}" = "$table" ] || install_table "${new%.}"
}

# Prints the entry in place of the job in $line, of which it keeps what fits.
print_entry() {
	if [ "$kind" = label ] || ! schedule_fits; then its_start="$schedule "; fi
	if [ "$kind" = label ] || ! command_fits; then its_command=$command; fi
	printf '%s\n' "$label" "$its_start$its_command"
}

# The entry takes the place of the first line of the kind $target, since the variables above that apply to it.
place_entry() {
	if [ "$kind" = "$target" ] && [ -z "$placed" ]; then
		placed=1
		print_entry
	elif [ "$kind" != label ] && [ "$kind" != stale ]; then
		print_line
	fi
}

# Sets $target to the kind of line that the entry replaced, or to nothing if it is new.
put_entry() {
	owner_exists || { echo "there is no user $owner: make it first, and name it in depends_on"; return 1; }
	read_exact_table && find_kinds || return
	target=right
	! is_in_place || return 0
	[ -z "$refusal" ] || { printf '%s\n' "$refusal"; return 1; }
	for target in stale copy former label ''; do
		! found "$target" || break
	done
	if [ -n "$target" ]; then
		rewrite place_entry || return
	else
		rewrite print_line "$label$newline$schedule $command$newline" || return
	fi
	remark_on_stranger
	[ "$target" != label ] || target=
}

remark_on_stranger() {
	! found stranger || note remark "the job that stood beneath '$label' may be someone else's, so it stays"
}

drop_line() {
	case " $dropped " in *" $kind "*) ;; *) print_line ;; esac
}

# KIND...: removes every line of these kinds.
drop_all() {
	dropped=$*
	read_exact_table && find_kinds || return
	! found "$@" || rewrite drop_line
}

drop_entry() {
	case $kind in
	label) beneath_label=1 ;;
	right | stale) ;;
	copy | former)
		if [ -z "$placed" ] && ! found right stale && [ -n "$adopted$beneath_label" ]; then placed=1; else print_line; fi
		;;
	*) print_line ;;
	esac
}

# Removes the entry, and none of its duplicates. Unless it was $adopted, we wrote it beneath our label, so a line
# that isn't somewhere beneath that is someone else's.
take_entry() {
	beneath_label=
	read_exact_table && find_kinds || return
	! found label copy former || rewrite drop_entry || return
	remark_on_stranger
	if [ -z "$adopted" ] && ! found label && found copy former; then
		note remark "a line like ours stays in the crontab of $owner: without our label, it may be someone else's"
	fi
}

# OWNER...: puts the entry in place, and takes it from the crontabs that it was in before an edit.
# What was someone else's stays so under a new name or user, which no survey could tell.
apply_entry() {
	put_entry || exit
	inherited=$target
	declared_owner=$owner
	for former_owner; do
		set_owner "$former_owner"
		[ "$owner" != "$declared_owner" ] || continue
		take_entry || note remark "the entry may still be in the crontab of $owner"
		! found right stale copy former || inherited=1
	done
	if [ -n "$inherited" ] && [ -n "$adopted" ]; then
		note before 0 "$part" "$declared_owner"
	else
		note stamp "$declared_owner"
	fi
}

# Removes an entry that is declared absent, with its duplicates.
purge_entry() { drop_all label right stale copy former && remark_on_stranger; }
