# For a type whose check and apply share one function, compare. $ignored lists the keys that it leaves alone.

ignored=

ignores() { has_word "$ignored" "$1" || has_word "$ignored" '*'; }

# KEY MESSAGE: what has no key can't be ignored.
differs() { [ -n "$1" ] && ignores "$1" || printf 'differs\t%s\n' "$2"; }

# Prints on one line what still differs.
differences_left() {
	compare | {
		separator=
		while read -r mark message; do
			[ "$mark" = differs ] || continue
			printf %s "$separator$message"
			separator='; '
		done
	}
}
