package notify

import (
	"encoding/json"
	"slices"

	"github.com/state/state/db"
)

const (
	// maxWaiting is how many of a subject's latest news are kept for a receiver that is down.
	maxWaiting = 10
	// maxRefusals is how often a receiver may refuse a subject's news, while it accepts others, before that is dropped.
	maxRefusals = 10
)

func (r receiver) enqueue(tx *db.Tx, all []News) {
	for _, news := range all {
		tx.Exec(`INSERT INTO outbox (receiver, subject, news) VALUES (?, ?, ?)`,
			r.Key, news.Subject, asJSON(news.shortened()))
		tx.Exec(`
			DELETE FROM outbox WHERE key IN (
			  SELECT key FROM outbox WHERE receiver = ? AND subject = ? ORDER BY key DESC LIMIT -1 OFFSET ?)`,
			r.Key, news.Subject, maxWaiting)
	}
}

// A thread is the waiting news of one subject. Those go together, and in order.
type thread struct {
	news     []News
	keys     []int64
	refusals int
}

// readOutbox has the threads in order, but those that were refused last. It passes over the keys that were sent.
func (r receiver) readOutbox(tx *db.Tx, sent []int64) (threads []*thread) {
	type row struct {
		Key      int64
		Subject  string
		News     []byte
		Refusals int
	}
	const query = `
		SELECT key, subject, news, refusals FROM outbox
		WHERE receiver = ? AND key NOT IN (SELECT value FROM json_each(?)) ORDER BY key`
	bySubject := map[string]*thread{}
	for stored := range db.Rows[row](tx.Query(query, r.Key, db.JSON(sent))) {
		if bySubject[stored.Subject] == nil {
			bySubject[stored.Subject] = &thread{refusals: stored.Refusals}
			threads = append(threads, bySubject[stored.Subject])
		}
		var news News
		tx.Fail(json.Unmarshal(stored.News, &news))
		t := bySubject[stored.Subject]
		t.news = append(t.news, news)
		t.keys = append(t.keys, stored.Key)
	}
	slices.SortStableFunc(threads, func(a, b *thread) int { return a.refusals - b.refusals })
	return threads
}

func (t *thread) size() (bytes int) {
	for _, news := range t.news {
		bytes += len(asJSON(news)) + len(",")
	}
	return bytes
}

func (t *thread) strip() {
	for i, news := range t.news {
		t.news[i] = news.bare()
	}
}

// pack returns a message with as many of the first threads as fit, and how many that is.
func pack(project string, threads []*thread) (message Message, count int) {
	for size := 0; count < len(threads) && size < maxBodyBytes; count++ {
		size += threads[count].size()
	}
	for ; ; count-- {
		var all []News
		for _, t := range threads[:count] {
			all = append(all, t.news...)
		}
		message = newMessage(project, all)
		if len(asJSON(message)) < maxBodyBytes { // a command also gets a newline
			return message, count
		}
		if count == 1 {
			threads[0].strip()
			return newMessage(project, threads[0].news), 1
		}
	}
}
