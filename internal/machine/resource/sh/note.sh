# FIELD...: reports them to the controller as data, apart from the step's output. The controller may have hung up.
note() { { printf '%s\037' "$@"; printf '\036'; } >&9; } 2>/dev/null
