package service

import (
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

// ReadAcross makes queries read the stores that the patterns match, in place of the project's.
func (s *Service) ReadAcross(patterns []string) (err error) {
	s.sites, err = runner.NewSites(patterns)
	return err
}

// IsAcross reports whether it reads several stores, and so can only run queries.
func (s *Service) IsAcross() bool { return s.sites != nil }

// QuerySource is where users' SQL runs.
func (s *Service) QuerySource() runner.Source {
	return runner.Source{StorePath: s.StorePath(), Sites: s.sites}
}

// SavedQueries lists the shipped queries and the project's own, in order of name.
func (s *Service) SavedQueries() []queries.Query { return queries.Catalogue(s.queriesDir()) }

// ChooseQuery returns the saved query that a single word names, and takes anything else for SQL.
func (s *Service) ChooseQuery(text string) (queries.Query, error) {
	query, err := queries.Choose(text, s.queriesDir())
	return query, refusal.NotFound.Wrap(err)
}

// SavedQuery is ChooseQuery where only a name will do.
func (s *Service) SavedQuery(name string) (queries.Query, error) {
	query, err := s.ChooseQuery(name)
	if err != nil || !query.IsSaved() {
		return queries.Query{}, refusal.NotFound.Errorf("there is no saved query %q", name)
	}
	return query, nil
}

// Views describes the view of that name, or without one all. They are this binary's, so it takes no store.
func Views(name string) ([]queries.View, error) {
	views := queries.Views()
	if name == "" {
		return views, nil
	}
	var names []string
	for _, view := range views {
		if view.Name == name {
			return []queries.View{view}, nil
		}
		names = append(names, view.Name)
	}
	return nil, refusal.NotFound.Errorf("there is no view %q%s", name, suggest.Hint(name, names))
}

// ManifestSchema is the manifest's JSON Schema, for an editor.
func ManifestSchema() ([]byte, error) { return manifest.JSONSchema() }
