SELECT run, id, action, outcome, started_at, finished_at, output, machine, duration_ms, detail FROM step
