SELECT key AS run, kind, subject, actor, started_at, finished_at, outcome, detail, git_commit, git_dirty, reason
FROM run
