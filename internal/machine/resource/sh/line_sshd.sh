# Judges a $line of sshd's config by the setting that is in effect.

# Sets $word and $wanted to the line's keyword and value, and $repeats. Exits 1 unless it is a setting for all of sshd.
find_setting() {
	[ -n "$configures_sshd" ] && [ -z "$absent" ] || return 1
	IFS=$tab read -r word repeats wanted <<-END
		$(line=$line awk "$sshd_awk"'
			BEGIN { text = ENVIRON["line"]; print keyword(text) "\t" repeats(keyword(text)) "\t" value(text) }')
	END
	case $word in match | include | *[!a-z0-9]*) return 1 ;; esac
	[ -n "$above_match" ] || ! grep -qiE '^[[:space:]]*match[[:space:]]' "$path"
}

# FILE: sets $scope, $top, $file, $number and $text to the line of sshd_lines that wins.
find_winner() {
	winner=$(sshd_lines "$1" "$word" | awk '
		$1 == "all" { first = $0; exit }
		$1 != "match" && first == "" { first = $0 }
		END { print first }')
	IFS=$tab read -r scope top file number text <<-END
		$winner
	END
}

winner_differs() {
	[ "$repeats" = 0 ] && [ "$(printf %s "$text" | tr -d '"')" != "$(printf %s "$wanted" | tr -d '"')" ]
}

# Prints the numbers of the lines in $path that give the keyword another value, or include a file that does.
rival_lines() (
	find_setting || exit 0
	sshd_lines "$path" "$word" | while IFS=$tab read -r scope top _ _ text; do
		if [ "$scope" = global ] && winner_differs; then printf '%s ' "$top"; fi
	done
)

report_winner() {
	if [ -n "$scope" ] && winner_differs; then
		differs line "sshd takes $word $text from $file line $number"
	else
		differs line "sshd doesn't read $path: $sshd_config has no Include for it"
	fi
}

# sshd words values in its own way. So it is asked twice, once with our line before all others, which must change nothing.
compare_setting() {
	find_setting || return 0
	if as_it_is=$(ask_sshd) && with_line=$(ask_sshd -o "$line"); then
		find_winner "$sshd_config"
		if [ "$as_it_is" != "$with_line" ] || { [ "$scope" = all ] && winner_differs; }; then report_winner; fi
		return 0
	fi
	complaint=$(sshd_complaints "$sshd_config" | grep -E ' line [0-9]+: ' | grep -v 'Permission denied' | head -n 1)
	if [ -n "$complaint" ]; then differs '' "sshd refuses its config: $complaint"; return; fi
	find_winner "$sshd_config"
	[ "$scope" != unread ] || refuse "$file: Permission denied, so sshd's $word is unknown: use sudo"
	if [ -z "$scope" ] || winner_differs; then report_winner; fi
}
