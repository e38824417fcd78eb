# Reports that the user's command is about to run, and with which home. It then closes the notes to that command.
note_start() { note started "${HOME-}" ''; exec 9>&-; }
