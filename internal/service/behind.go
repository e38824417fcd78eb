package service

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers/cd"
)

// WhyBehind gives, by their keys, what holds back those of some applications that are behind, where that is known.
func (s *Service) WhyBehind(ctx context.Context, apps ...*report.ListedApplication) (map[int64]string, error) {
	return readStored(ctx, s, func(tx *db.Tx) map[int64]string {
		reasons := map[int64]string{}
		for _, app := range apps {
			if app.BehindSince != "" {
				reasons[app.Key] = cd.WhyBehind(tx, app.Key)
			}
		}
		return reasons
	})
}
