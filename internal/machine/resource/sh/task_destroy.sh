# FOLDER: makes it the home, and the working folder too if that is the present home.
use_home() {
	if [ "${HOME-}" = "$1" ] || [ ! -d "$1" ]; then return 0; fi
	if [ . -ef "${HOME-}" ]; then cd "$1" || exit; fi
	HOME=$1
}
