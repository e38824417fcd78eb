package service

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
)

// NamesOptions say what is being typed.
type NamesOptions struct {
	Kind   report.NameKind
	Prefix string
}

// Names reads the names that could complete a word, from the store as it is.
func (s *Service) Names(ctx context.Context, options NamesOptions) ([]string, error) {
	return readStored(ctx, s, func(tx *db.Tx) []string { return report.ReadNames(tx, options.Kind, options.Prefix) })
}
