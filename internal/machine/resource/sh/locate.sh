# PATH: sets $place to where that really is, whatever the login, the working folder and the links above it.
# It changes the working folder, so call it in a subshell.
locate() {
	folder=${1%/*} rest=/${1##*/}
	while [ ! -d "$folder/" ] && [ "${folder%/*}" != "$folder" ]; do rest=/${folder##*/}$rest folder=${folder%/*}; done
	place=
	if cd -P "$folder/"; then place=${PWD%/}$rest; fi
}
