# What is at $path. A link is never followed.

is_regular() { [ -f "$path" ] && [ ! -L "$path" ]; }
is_folder() { [ -d "$path" ] && [ ! -L "$path" ]; }
is_present() { [ -e "$path" ] || [ -L "$path" ]; }
