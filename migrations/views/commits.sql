SELECT repo_url, revision, committed_at, authored_at, author, subject FROM git_commit
