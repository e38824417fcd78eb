# A kind's script defines list_summary, which prints its listing. What is slow to list goes into list_details, and then
# list_summary prints enough to show when that would differ. Both only read.

list_details() { :; }

# DIGEST: prints the listing, unless its summary has that digest. Whatever precedes the mark is noise on stderr.
print_listing() {
	seen=$(list_summary) || exit
	digest=$(printf '%s\n' "$seen" | sha256sum 2>/dev/null)
	digest=${digest%% *}
	if [ -n "$digest" ] && [ "$digest" = "$1" ]; then
		printf '\n#listing same\n'
		return
	fi
	more=$(list_details) || exit
	printf '\n#listing %s\n%s\n%s\n' "$digest" "$seen" "$more"
}
