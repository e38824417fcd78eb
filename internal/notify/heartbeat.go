package notify

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/state/state/internal/manifest"
)

// Beat fetches the manifest's heartbeat, if it has one. It returns a warning if that fails.
func (s *Sender) Beat(ctx context.Context) (warnings []string) {
	if err := s.beat(ctx); err != nil && ctx.Err() == nil {
		return []string{"the heartbeat wasn't fetched: " + s.inSafeWords(err)}
	}
	return nil
}

func (s *Sender) beat(ctx context.Context) error {
	known, err := s.readSettings(ctx)
	if err != nil || len(known.Heartbeat) == 0 {
		return err
	}
	var heartbeat manifest.Receiver
	if err := json.Unmarshal(known.Heartbeat, &heartbeat); err != nil {
		return err
	}
	if heartbeat, err = heartbeat.Restore(known.Manifest); err != nil {
		return err
	}
	return s.request(ctx, http.MethodGet, heartbeat.Webhook, "")
}
