# REQUIRED OPTIONAL...: prints the files.
read_files() {
	cat "$1" || exit
	shift
	for file; do
		[ ! -e "$file" ] || cat "$file" || exit
	done
}
