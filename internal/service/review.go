package service

import (
	"context"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/planner"
)

// A review is what --expect allows: the plan with its digest, or what a refresh leaves of that plan.
type review struct {
	digest string

	plan     *planner.Plan // nil unless the store gave that digest before the refresh
	loadMark string        // of the manifest that it was made from
}

// findReviewed belongs before the refresh. It is nil without --expect.
func (s *Service) findReviewed(ctx context.Context, selection planner.Options, options ApplyOptions) (*review, error) {
	if options.Expect == nil {
		return nil, nil //nolint:nilnil // a nil review admits every plan
	}
	r := &review{digest: strings.TrimSpace(*options.Expect)}
	return r, s.store.Read(ctx, func(tx *db.Tx) error {
		// A plan that is refused was never reviewed, and the refresh may mend it.
		if plan, err := planner.Build(tx, selection); err == nil && plan.Digest == r.digest {
			r.plan = plan
			r.loadMark = ledger.LoadMark(tx)
		}
		return nil
	})
}

func (r *review) admit(work *apply.Work) error {
	if r == nil || work.Plan.Digest == r.digest {
		return nil
	}
	if r.plan == nil || r.loadMark != work.LoadMark() {
		return refusal.Invalid.Errorf("nothing was applied: the plan is no longer the one that was expected, "+
			"and now has the digest %s; review it with `state plan --diff`", work.Plan.Digest)
	}
	if beyond := work.Plan.Beyond(r.plan); len(beyond) > 0 {
		return refusal.Invalid.Errorf("nothing was applied: observing the hosts found more to do than was expected, "+
			"such as on %s; the plan now has the digest %s, so review it with `state plan --diff`",
			beyond[0], work.Plan.Digest)
	}
	return nil
}
