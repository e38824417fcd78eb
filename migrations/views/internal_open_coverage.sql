SELECT rowid AS span, kind, subject, machine, cluster FROM coverage_span WHERE until IS NULL
