# Keeps $line in the file at $path, or with $absent out of it. $pattern, if set, finds the lines that it stands for.
#
#   section           the only section of an INI file to look at
#   above_match       set for a setting of sshd's that is to stay above the first Match
#   matches_comments  set if the pattern can fit nothing but a comment
#   undoing           set if the line is to go because we added it
#   holds_secret      set if no line of the file may be quoted, since it may have an earlier value
#   spared            a section whose lines stay

# Exits 0 if the file is there, 1 if it is missing, and ends the script if that is unknown.
find_file() {
	if [ -f "$path" ] && [ -r "$path" ]; then return 0; fi
	if [ ! -e "$path" ] && [ "$(why_missing "$path")" = missing ]; then return 1; fi
	if [ -e "$path" ] && [ ! -f "$path" ]; then refuse "$path is not a file"; fi
	refuse "$path: Permission denied"
}

# Functions for awk that tell whether two lines are duplicates: they are in one block, and set one thing.
# Outside sshd's config only KEY=VALUE shows that, since lines of KEY VALUE may as well be a list.
duplicates_awk='
	function trimmed(text) { gsub(/[ \t]+/, " ", text); sub(/^ /, "", text); sub(/ $/, "", text); return text }
	function setting(text,   word) {
		word = keyword(text)
		if (is_sshd) return repeats(word) ? word " " value(text) : word
		text = trimmed(text)
		if (word ~ /^(nameserver|server|pool|include|listen|allow|deny|environment|extension|exec(start|stop).*)$/)
			return text
		if (text ~ /^[^=]*(\+|\[\]) ?=/) return text
		if (match(text, /^(export )?[^ =:]+ ?=/) || match(text, /^[a-z][a-z ]* =/))
			return trimmed(substr(text, 1, RLENGTH - 1))
		return text
	}
	function follow_blocks(text,   indent) {
		indent = match(text, /[^ \t]/)
		if (is_sshd) {
			if (keyword(text) == "match") block++
		} else if (text ~ /^[ \t]*\[.*\][ \t]*([#;].*)?$/) {
			sub(/^[ \t]*\[/, "", text); sub(/\][ \t]*([#;].*)?$/, "", text)
			heading = trimmed(text); block = 0
		} else if (text ~ /^[ \t]*([}<]|(Host|Match)[ \t])|[{][ \t]*$/ || heading == "" && indent < last_indent) {
			block++
		}
		last_indent = indent
	}'

# MODE: "text" prints the file as it should be, and "state" what differs, and then "matched" if any line does.
# Of duplicates that match, one is replaced and the others go, since a program may heed any of them. Comments stay.
work_out() {
	matching='' rivals=''
	if [ -n "$pattern" ]; then
		matching=$(tr -d '\r' <"$path" | grep -anE -e "$pattern" | cut -d : -f 1 | tr '\n' ' ')
	fi
	[ "$1" != text ] || rivals=$(rival_lines)
	line=$line section=$section spared=$spared matching=" $matching" awk \
		-v mode="$1" -v absent="$absent" -v undoing="$undoing" \
		-v above_match="$above_match" -v matches_comments="$matches_comments" -v rivals="$rivals" \
		-v holds_secret="$holds_secret" -v is_sshd="$configures_sshd" "$sshd_awk$duplicates_awk"'
		function candidate(text, fits) {
			if (++listed <= 8) list = list (list == "" ? "" : ", ") NR \
				(holds_secret ? "" : " (" substr(trimmed(text), 1, 40) ")")
			if (listed > 1 && first_block != heading SUBSEP block) in_blocks = 1
			if (listed == 1) first_block = heading SUBSEP block
			if (fits && fitting++ && first_setting != setting(text)) unlike = 1
			if (fits && fitting == 1) first_setting = setting(text)
		}
		BEGIN { line = ENVIRON["line"]; section = ENVIRON["section"]; block = 0 }
		{
			whole[NR] = text = $0
			has_return = sub(/\r$/, "", text)
			if (NR == 1 && has_return) ending = "\r"
			if (NR == 1 && index(text, "\357\273\277[") == 1) text = substr(text, index(text, "["))
			is_active = text !~ /^[ \t]*([#;]|$)/
			if (is_active) follow_blocks(text)
			if (above_match && !end && keyword(text) == "match") end = NR
			if (above_match && end || section != "" && heading != section) next
			if (heading != "" && heading == ENVIRON["spared"]) next
			if (section != "" && is_active) end = NR + 1
			if (section != "" && text ~ /^[ \t]*\[.*\][ \t]*([#;].*)?$/) next
			fits = index(ENVIRON["matching"], " " NR " ")
			if (text == line && line != "") {
				if (!exact) exact = NR
				if (absent) other[NR] = ++others
				candidate(text, fits)
			} else if (fits && (text !~ /^[ \t]*[#;]/ || absent && matches_comments)) {
				other[NR] = ++others
				if (!active) active = NR
				candidate(text, fits && is_active)
			} else if (fits && !comment && !absent) {
				comment = NR
			}
		}
		END {
			is_unclear = (active || undoing) && (in_blocks || unlike)
			lacks = !absent && !exact
			place = !lacks ? 0 : active ? active : comment
			if (mode == "state") {
				if (listed > 8) list = list " and " (listed - 8) " more"
				if (is_unclear) print "several lines fit that are not duplicates: " list ": " \
					(undoing ? "remove ours by hand" : "narrow match, or give a section")
				else if (lacks) print (active ? "line " active " differs" : "the line is missing")
				else if (others) print (absent ? "the line is there, want absent" : "line " active " matches too")
				if (exact || active || comment) print "matched"
				exit
			}
			if (lacks && !place) place = end ? end : NR + 1
			for (i = split(rivals, rival, " "); i > 0; i--) if (!(rival[i] in other)) precede = rival[i] + 0
			if (precede && precede < (lacks ? place : exact)) {
				if (exact) other[exact] = 1
				place = precede
			} else if (lacks && place == comment && !active) {
				other[comment] = 1
			}
			for (n = 1; n <= NR + 1; n++) {
				if (n == place && section != "" && !end) print "[" section "]" ending
				if (n == place) print line ending
				if (n <= NR && !(n in other)) print whole[n]
			}
		}' <"$path"
}

newline='
'

# Sets $found to how the file's own text differs.
find_difference() {
	found=$(work_out state) || exit
	found=${found%matched}
	found=${found%%"$newline"*}
}

compare() {
	case $line in *"$newline"*) refuse 'its secret has several lines' ;; esac
	if ! find_file; then
		[ -n "$absent" ] || differs '' "$path is missing"
		return 0
	fi
	find_sshd_config
	find_difference
	if [ -n "$found" ]; then differs line "$found"; elif ! ignores line; then compare_setting; fi
}

is_matched() {
	(find_file) || return
	case $(work_out state) in *matched) ;; *) return 1 ;; esac
}

edit_line() {
	[ "$(tr -d '\000' <"$path" | wc -c)" = "$(wc -c <"$path")" ] || refuse "$path is not text, so it is unchanged"
	[ -n "$(differences_left)" ] || return 0
	find_sshd_config
	find_difference
	case $found in several*) refuse "$found; $path is unchanged" ;; esac
	edit_file work_out text
}

# TEXT: gives the file the text that it had, which needs neither a validation nor another copy.
# shellcheck disable=SC2034,SC2317,SC2329 # edit_file uses them
put_back() (
	validator='' configures_sshd=''
	keep_copy() { :; }
	edit_file printf %s "$1"
)

apply_line() {
	case $line in *"$newline"*) refuse 'its secret has several lines' ;; esac
	if ! find_file; then
		[ -n "$absent" ] || refuse "$path is missing: make it first, as with a resource of type file"
		note unchanged "$path"
		return 0
	fi
	[ -z "$undoing" ] || [ -n "$(differences_left)" ] || note unchanged "$path"
	find_sshd_config
	[ -z "$configures_sshd" ] || old_text=$(cat "$path" && echo .) || exit
	(edit_line) || exit
	case $holds_secret:$absent:$(stat -L -c %a "$path") in ?*::*[4-7]) note remark "every account can read $path" ;; esac
	left=$(differences_left)
	case $configures_sshd:$left in
	*:) return 0 ;;
	:* | *:'sshd refuses'*) ;; # the edit may have mended one bad line of two
	*) put_back "${old_text%.}" && left="$left; $path is as it was" ;;
	esac
	refuse "$left"
}

# A step that would be refused changes no line. A file that is missing may be made by an earlier step.
preview_line() {
	if find_file; then (edit_line) || :; elif [ -z "$absent" ]; then edit_file printf '%s\n' "$line"; fi
}

survey_line() {
	is_matched
	there=$?
	locate "$path"
	return "$there"
}
