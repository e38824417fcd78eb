package gate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/queries"
)

// A slip in a name must not read as "nothing is wrong there".

// namesSQL lists the names of each type that the store knows. Those that take longer to read come last.
var namesSQL = map[queries.NameType]string{
	queries.OfMachine: `
		SELECT name FROM host UNION ALL SELECT name FROM fact_machine
		UNION ALL SELECT machine FROM coverage_span UNION ALL SELECT machine FROM change`,
	queries.OfCluster: `SELECT name FROM cluster`,
	queries.OfRole:    `SELECT role.value AS name FROM host, json_each(roles) role`,
	queries.OfApp:     `SELECT name FROM application UNION ALL SELECT namespace || '/' || name FROM application`,
	queries.OfProject: `SELECT project AS name FROM application UNION ALL SELECT project FROM former_team`,
	queries.OfOwner:   `SELECT owner AS name FROM application`,
	queries.OfSubject: `
		SELECT id AS name FROM instance WHERE id = :name AND is_unit
		UNION ALL SELECT name FROM host UNION ALL SELECT name FROM cluster
		UNION ALL SELECT cluster || '/' || namespace || '/' || name FROM application
		UNION ALL SELECT name FROM application
		UNION ALL SELECT subject FROM problem_span WHERE subject = :name
		UNION ALL SELECT id FROM instance WHERE is_unit`,
	queries.OfKind:      `SELECT value AS name FROM json_each(:kinds)`,
	queries.OfStagedApp: readSQL("staged_apps.sql"),
	queries.OfUnit: `
		SELECT :name AS name FROM (` + strings.ReplaceAll(queries.NamedUnitsSQL, ":id", ":name") + `)
		UNION ALL SELECT name FROM application UNION ALL SELECT namespace || '/' || name FROM application
		UNION ALL SELECT id FROM instance WHERE key > 0
		UNION ALL SELECT substr(id, 1, instr(id, '@') - 1) FROM instance`,
}

// UnknownNames returns a refusal for each parameter whose name a store doesn't know, by that parameter.
func UnknownNames(ctx context.Context, conn *reader.Reader, q Question) (map[string]error, error) {
	i := newInquiry(ctx, conn, q)
	unknown := map[string]error{}
	for _, p := range q.Query.Parameters {
		if p.Of == queries.OfKind { // they are the same in each store
			continue
		}
		if err := i.checkName(p); err != nil {
			unknown[p.Name] = err
		}
	}
	return unknown, i.err
}

func (i *inquiry) checkNames() error {
	for _, p := range i.Query.Parameters {
		if err := i.checkName(p); err != nil && (!i.IsAtSite || p.Of == queries.OfKind) {
			return err
		}
	}
	return i.err
}

// checkName also keeps a name that has a glob's brackets from being read as one.
func (i *inquiry) checkName(p queries.Parameter) error {
	if p.Of == "" || i.Values[p.Name].Kind == reader.Null {
		return nil
	}
	name := i.given(p.Name)
	if p.Of == queries.OfSubject {
		if len(i.names(p.Of, name, "name = :name LIMIT 1")) > 0 {
			return nil
		}
		return NoSuch(p.Of, name, i.names(p.Of, name, "name <> '' ORDER BY name"))
	}
	if strings.Contains(name, "[") && p.Of != queries.OfUnit && len(i.names(p.Of, name, "name = :name")) > 0 {
		i.Values[p.Name] = reader.TextOf(strings.ReplaceAll(name, "[", "[[]"))
		return nil
	}
	return i.checkKnown(p.Of, name)
}

func (i *inquiry) checkKnown(of queries.NameType, name string) error {
	if len(i.names(of, name, "name = :name OR name GLOB :name LIMIT 1")) > 0 || i.err != nil {
		return nil //nolint:nilerr // the inquiry keeps that
	}
	return NoSuch(of, name, i.names(of, name, "name <> '' ORDER BY name"))
}

// names returns those of a type that meet a condition.
func (i *inquiry) names(of queries.NameType, name, condition string) []string {
	values := parameters{"name": reader.TextOf(name), "kinds": reader.TextOf(db.JSON(i.kindNames()))}
	return i.column("SELECT DISTINCT name FROM (\n"+namesSQL[of]+"\n) WHERE "+condition, values)
}

// NoSuch refuses a name or a glob that matches none of those that are known.
func NoSuch(of queries.NameType, name string, known []string) error {
	const maxListed = 20
	hint := suggest.Hint(name, known)
	begunSo := slices.IndexFunc(known, func(other string) bool { return name != "" && strings.HasPrefix(other, name) })
	switch {
	case hint != "":
	case begunSo >= 0:
		hint = "; did you mean " + known[begunSo] + "?"
	case len(known) == 0:
		hint = ", nor any other"
	case len(known) <= maxListed:
		hint = "; it knows " + strings.Join(known, ", ")
	}
	return refusal.NotFound.Errorf("the store knows no %s %q%s", of.Noun(), name, hint)
}

// kindNames are the values that the column kind can have, in the views that the query reads.
func (i *inquiry) kindNames() (names []string) {
	if i.reads(problemsSource) || i.readsProblemHistory() {
		for _, kind := range problemkind.All {
			names = append(names, string(kind))
		}
	}
	if i.reads(changesSource) {
		names = append(names, slices.Collect(maps.Keys(changeKinds))...)
	}
	if i.tokens.Has("coverage") {
		for _, kind := range ledger.CoverageKinds {
			names = append(names, string(kind))
		}
	}
	if len(names) == 0 || i.reads(factHistory) {
		names = append(names, fact.KindNames()...)
	}
	return names
}
