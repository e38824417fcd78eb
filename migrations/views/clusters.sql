SELECT name, server, outcome, detail, last_attempt, last_contact, retired FROM cluster
