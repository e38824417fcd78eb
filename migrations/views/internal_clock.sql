SELECT unixepoch() AS now
