# Keeps the group $name, with the number $gid if that is set, or with $absent away.

# Sets $entry, and exits 1 if there is none.
find_group() {
	entry=$(lookup group "$name") && return
	[ $? = 2 ] || refuse "can't look up the group $name"
	return 1
}

compare() {
	if ! find_group; then
		[ -n "$absent" ] || differs '' 'no such group'
	elif [ -n "$absent" ]; then
		differs '' 'exists, want absent'
	elif [ -n "$gid" ] && [ "$(field "$entry" 3)" != "$gid" ]; then
		differs gid "gid $(field "$entry" 3), want $gid"
	fi
}

need_free_gid() {
	[ -n "$gid" ] && holder=$(lookup group "$gid") || return 0
	refuse "the gid $gid is that of ${holder%%:*}: give $name another"
}

apply_group() {
	[ -n "$(compare)" ] || return 0
	if [ -n "$absent" ]; then
		delete_group
	elif find_group; then
		need_free_gid
		has groupmod || refuse "can't change the gid of $name without groupmod"
		groupmod -g "$gid" "$name" || exit
		note remark "its files keep the gid $(field "$entry" 3)"
	elif need_free_gid; has groupadd; then
		groupadd ${gid:+-g "$gid"} ${system:+-r} "$name"
	else
		addgroup ${gid:+-g "$gid"} ${system:+-S} "$name"
	fi
}

primary_of() { entries passwd | awk -F : -v gid="$(field "$entry" 3)" '$4 == gid { print $1; exit }'; }

delete_group() {
	find_group || return 0
	holder=$(primary_of)
	[ -z "$holder" ] || refuse "$name is the primary group of $holder, so it stays"
	if has groupdel; then groupdel "$name"; else delgroup "$name"; fi
}

# Leaves a group that an account has come to rely on. One that we made and then locked doesn't count.
undo_group() {
	find_group || return 0
	holder=$(primary_of)
	for member in $(field "$entry" 4 | tr , ' '); do
		if (name=$member; is_there); then holder=$member; fi
	done
	if [ -n "$holder" ]; then note remark "the group $name stays: $holder is in it"; else delete_group; fi
}

survey_group() {
	lookup group "$name"
	case $? in 0) ;; 2) return 1 ;; *) return 2 ;; esac
}
