package cd

import (
	"github.com/state/state/db"
)

// Each Degraded span that is about to go marks the deploy that was live when it began.
const keepOutcomesSQL = `
	UPDATE deploy SET degraded = 1
	WHERE (application, deployed_at, history_id) IN (
	  SELECT d.application, d.deployed_at, d.history_id
	  FROM application_span s
	  CROSS JOIN deploy d ON d.application = s.application AND (d.deployed_at, d.history_id) = (
	    SELECT deployed_at, history_id FROM deploy
	    WHERE application = s.application AND coalesce(started_at, deployed_at) <= coalesce(s.began_at, s.first_seen)
	    ORDER BY deployed_at DESC, history_id < 0 DESC, history_id DESC LIMIT 1)
	  WHERE s.ended_at < ? AND s.field = 'health' AND s.value = 'Degraded')`

const notePrunedOutagesSQL = `
	UPDATE application SET outages_pruned_before = max(coalesce(outages_pruned_before, ''), min(?1, ?2))
	WHERE key IN (
	  SELECT application FROM application_span WHERE ended_at < ?1 AND field = 'health' AND value = 'Degraded')`

const keepGapsSQL = `
	INSERT INTO pruned_cluster_gap (subject, since, until)
	SELECT subject, since, min(coalesce(until, ?2), ?1)
	FROM coverage
	WHERE kind = 'cluster' AND NOT seen AND reason <> 'pruned' AND since < ?1
	ON CONFLICT DO UPDATE SET until = max(until, excluded.until)`

// keepRates stores what the rates of dora take from the spans and the coverage, before a prune drops those.
func keepRates(tx *db.Tx, before string) {
	tx.Exec(keepOutcomesSQL, before)
	tx.Exec(notePrunedOutagesSQL, before, tx.Now)
	tx.Exec(keepGapsSQL, before, tx.Now)
}
