# Runs the function step between two runs of the function survey_parts. The script defines both.

# KEY TEST...: reports one part. The test exits 0 if the part is there, 1 if it isn't, and otherwise if that is unknown.
# It may set $place.
survey_part() {
	part_key=$1
	shift
	place=
	"$@"
	note "$when" $? "$part_key" "$place"
}

# WHEN
survey() (
	when=$1
	survey_parts
) >/dev/null 2>&1

# MAKES_NOTES: unless that is set, nothing that the step starts can write to the notes.
run_surveyed() {
	survey before
	if [ -n "$1" ]; then (trap - PIPE; step); else (trap - PIPE; step) 9>&-; fi
	code=$?
	survey after
	exit "$code"
}
