-- A step counts as failed from its start, so that no crash loses that. While it runs, people are shown that it does.
SELECT s.instance, iif(s.running_until > (SELECT now FROM internal_clock), 'applying', s.condition) AS condition
FROM state s
