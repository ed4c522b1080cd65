package expr_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// grown replaces each # by the form that the next choice picks, and by one of the first few when they run out.
func grown(choices []byte, leaves int, forms ...string) string {
	text := "#"
	for _, choice := range choices[:min(len(choices), 40)] {
		text = strings.Replace(text, "#", forms[int(choice)%len(forms)], 1)
	}
	for i := 0; strings.Contains(text, "#"); i++ {
		text = strings.Replace(text, "#", forms[i%leaves], 1)
	}
	return text
}

var columnTypes = map[string]expr.Type{"a": expr.Number, "b": expr.Number, "c": expr.Number, "s": expr.Text, "y": expr.Boolean, "d": expr.Date, "t": expr.Timestamp}

// overOneRow returns what works a row expression out on DuckDB. It gives no SQL for one that is refused.
func overOneRow(f *testing.F) func(text, as string) (sql string, value float64, err error) {
	db, err := duckdb.Open(f.Context(), "SET threads = 1",
		"CREATE TABLE one AS SELECT 7.5::DOUBLE AS a, 2::BIGINT AS b, NULL::DOUBLE AS c, '12' AS s, true AS y, DATE '2026-03-01' AS d, TIMESTAMP '2026-03-31 14:30:00' AS t")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(db.Close)
	return func(text, as string) (sql string, number float64, err error) {
		node, err := expr.Parse(text)
		if err == nil {
			err = expr.CheckBounds(node) // what only YAML may hold can take DuckDB seconds to plan
		}
		if err != nil {
			return "", 0, err
		}
		value, err := expr.Print(node, dialect.DuckDB, func(n *expr.Name) (expr.Value, error) { return expr.SQL(columnTypes[n.String()], n.String()), nil })
		if err == nil {
			sql, err = value.As(value.Type)
		}
		if err != nil {
			return "", 0, err
		}
		err = db.Query(context.Background(), "SELECT coalesce(CAST("+fmt.Sprintf(as, sql)+" AS DOUBLE), 'nan') FROM one", func(batch arrow.RecordBatch) error {
			number = batch.Column(0).(*array.Float64).Value(0)
			return nil
		})
		return sql, number, err
	}
}

func addChoices(f *testing.F) {
	for i := range byte(25) {
		f.Add([]byte{9 + 2*i, 11 * i, 7 * i, 5 * i, 3 * i})
	}
}

// A formula is worked out in Go and a row expression by the engine, and one text must mean the same in both.
func FuzzFormulasEqualRowExpressions(f *testing.F) {
	addChoices(f)
	evaluate := overOneRow(f)
	f.Fuzz(func(t *testing.T, choices []byte) {
		text := grown(choices, 3, "a", "b", "c", "0", "3", "0.5", "(#)", "- #", "# + #", "# - #", "# * #", "# / #", "# ^ 2", "abs(#)", "sqrt(abs(#))", "ln(#)",
			"least(#, #)", "greatest(#, #, #)", "coalesce(#, #)", "nullif(#, 3)")
		node, err := expr.ParseFormula(text)
		var formula expr.Formula
		if err == nil {
			_, err = formula.Add(node, func(n *expr.Name) (expr.Term, error) { return formula.Input(strings.Index("abc", n.String())), nil })
		}
		sql, want, engineErr := evaluate(text, "%s")
		if why := strings.ToLower(fmt.Sprint(engineErr)); strings.Contains(why, "overflow") || strings.Contains(why, "too complex") || math.Abs(want) > 1e9 {
			return
		}
		if err != nil || engineErr != nil {
			t.Fatalf("%s: %v, %v", text, err, engineErr)
		}
		if got := formula.Value([]float64{7.5, 2, math.NaN()}); math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
			t.Errorf("%s is %v as a formula, and %v as %s", text, got, want, sql)
		}
	})
}

// What passes our check of types passes the engine's, so that nobody is shown an error in SQL that they never wrote.
func FuzzAcceptedExpressionsBind(f *testing.F) {
	addChoices(f)
	evaluate := overOneRow(f)
	f.Fuzz(func(t *testing.T, choices []byte) {
		text := grown(choices, 4, "a", "b", "s", "d", "c", "y", "t", "null", "1", "2.5", "''", "'it''s %s'", "'2026-03-01'", "'1'", "true", "interval '7 days'",
			"(- #)", "(# + #)", "(# - #)", "(# * #)", "(# / #)", "(# % #)", "(# ^ #)", "(# || #)", "(# = #)", "(# < #)", "(# IN (#, #))", "(# BETWEEN # AND #)",
			"(# ILIKE #)", "(# IS NULL)", "(# IS FALSE)", "(# IS DISTINCT FROM #)", "(# AND #)", "(NOT #)", "CASE WHEN # THEN # END", "CASE # WHEN # THEN # ELSE # END",
			"ceil(#)", "round(#)", "round(#, #)", "sqrt(#)", "coalesce(#, #)", "nullif(#, #)", "least(#, #)", "concat(#, #)", "trim(#)", "length(#)", "left(#, #)",
			"substr(#, #, #)", "split_part(#, #, #)", "date(#)", "date_trunc('month', #)", "extract(epoch from #)", "extract(dow from #)",
			"CAST(# AS integer)", "CAST(# AS double precision)", "CAST(# AS text)", "CAST(# AS boolean)", "CAST(# AS timestamp)", "CAST(# AS interval)")
		sql, _, err := evaluate(text, "length(CAST(%s AS VARCHAR))")
		for _, class := range []string{"Parser Error", "Binder Error", "Catalog Error", "INTERNAL Error", "Unimplemented type"} {
			if sql != "" && err != nil && strings.Contains(err.Error(), class) {
				t.Errorf("%s: %v", text, err)
			}
		}
	})
}

func TestNestingThatTheEngineWouldMultiplyIsRefused(t *testing.T) {
	for _, form := range []string{"ln(#)", "1 / (#)", "7 % (#)", "nullif(#, 3)", "CASE # WHEN 1 THEN 2 WHEN 3 THEN 4 END", "(# BETWEEN 1 AND 2) + 0", "length(split_part('a', 'b', #))"} {
		for depth, isRefused := range map[int]bool{8: false, 30: true} {
			node, err := expr.Parse(grown(bytes.Repeat([]byte{1}, depth), 1, "a", form))
			if err == nil {
				_, err = expr.Print(node, dialect.DuckDB, func(*expr.Name) (expr.Value, error) { return expr.SQL(expr.Number, "a"), nil })
			}
			if isRefused != (err != nil) || isRefused && !strings.Contains(err.Error(), "too complex") {
				t.Errorf("%s, %d deep: %v", form, depth, err)
			}
		}
	}
}
