survey_file() {
	if [ -e "$path" ] || [ -L "$path" ]; then there=0; else there=1; fi
	locate "$path"
	return "$there"
}
