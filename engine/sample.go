package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/engine/keytrace"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// GroupAlike is Group, but puts the text of an integer where the integer goes, so that a subject has one
// group in sources that store its id differently.
func (e *Engine) GroupAlike(id ID, groups int, seed uint64) string {
	if !e.IsEmbedded() {
		return e.portableGroupAlike(id, groups, seed)
	}
	return fmt.Sprintf("%s(%s, %d, %d)", duckdb.GroupFunction, id.SQL, groups, seed)
}

func (e *Engine) portableGroupAlike(id ID, groups int, seed uint64) string {
	if id.Integer {
		return e.Group(id, groups, seed)
	}
	integer := func(sql string) string {
		return e.Group(ID{SQL: "CAST(" + sql + " AS BIGINT)", Integer: true}, groups, seed)
	}
	// Nineteen digits may not fit a BIGINT, but Group takes only their remainder.
	long := fmt.Sprintf("CAST(%s AS DECIMAL(19, 0)) %% %d", id.SQL, duckdb.GroupPrime)
	return fmt.Sprintf("CASE WHEN NOT %s THEN %s WHEN length(%s) < 19 THEN %s ELSE %s END",
		e.Dialect.Matches.Of(id.SQL, "^-?[0-9]{1,19}$"), e.Group(id, groups, seed), id.SQL, integer(id.SQL), integer(long))
}

// derivation is the query that a table's rows come from.
type derivation struct {
	sql    string
	zone   *time.Location
	inputs map[string]*Table
}

// Narrowed returns the table as it is for the rows whose key passes a test, which a null key must. Of a
// query, it reads fewer of the inputs' rows where that changes none of those. Its other rows may then be
// missing or wrong, so the caller must still apply the test.
func (t *Table) Narrowed(ctx context.Context, key *Column, keeps func(ID) string) (*Table, error) {
	if t.derivation == nil || t.isCopy {
		return t, nil
	}
	e, d := t.engine, t.derivation
	var parsed struct {
		Statements []struct{ Node map[string]any }
	}
	err := e.local.Rows(ctx, "SELECT CAST(json_serialize_sql("+expr.Quote(d.sql)+") AS VARCHAR)", func(row Row) error {
		return json.Unmarshal([]byte(row.Text(0)), &parsed)
	})
	if err != nil || len(parsed.Statements) != 1 { // a warehouse's own syntax cannot be followed
		return t, err
	}
	columns := map[string][]string{}
	for name, input := range d.inputs {
		for _, column := range input.Columns {
			columns[name] = append(columns[name], strings.ToLower(column.Name))
		}
	}
	inputs := maps.Clone(d.inputs)
	for name, position := range keytrace.Trace(parsed.Statements[0].Node, slices.Index(t.Columns, key), columns) {
		input, err := inputs[name].Narrowed(ctx, inputs[name].Columns[position], keeps)
		if err != nil {
			return nil, err
		}
		// The test must see the key as the query does, which is not how a text file holds it.
		seen := &Table{engine: e, Label: input.Label, sql: "(" + input.view() + ")", place: expr.Quote(input.Label)}
		if err := seen.describe(ctx, d.zone); err != nil {
			return nil, err
		}
		// A join of unlike types can match keys that the test tells apart, such as 7 and ' 7'.
		if column := seen.Columns[position]; column.Type == key.Type && column.integerID == key.integerID && !column.floating && (column.integerID || column.Type == expr.Text) {
			id, _ := column.ID("t") // a typed column has no fault
			seen.plain = "SELECT * FROM " + seen.From("t") + " WHERE " + keeps(id)
			inputs[name] = seen
		}
	}
	return e.OpenQuery(ctx, t.Label, d.sql, d.zone, inputs)
}
