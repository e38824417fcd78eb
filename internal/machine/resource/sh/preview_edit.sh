# COMMAND...: stands in for the function of edit_file.sh, and changes nothing. It prints a line with the file's name,
# its text, and the text that it would get, each in base64.
edit_file() {
	printf 'edit %s ' "$(printf %s "$path" | base64 | tr -d '\n')"
	[ ! -f "$path" ] || base64 <"$path" | tr -d '\n'
	printf ' '
	"$@" | base64 | tr -d '\n'
	echo
}
