package metrics_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// familyRow is row i of familiesProject. Its tag and kind are blank at -1, and its amount at NaN.
type familyRow struct {
	month, shop, tag, kind int
	amount                 float64
}

const familyRows, familySize = 3000, 14

func familyRowAt(i int) familyRow {
	r := familyRow{i % 2, i / 2 % 3, i%17 - 1, i%19 - 1, float64(i % 101)}
	if i%7 == 0 {
		r.amount = math.NaN()
	}
	return r
}

// families pair a definition, with ? for each number up to familySize, and the rows that it takes.
var families = []struct {
	agg, rest string
	takes     func(r familyRow, n int) bool
}{
	{"sum", "of: amount, where: tag = ?", func(r familyRow, n int) bool { return r.tag == n && !math.IsNaN(r.amount) }},
	{"count", "where: tag = ?", func(r familyRow, n int) bool { return r.tag == n }},
	{"count", `of: amount, where: "tag IN (?, 3, 2.5)"`, func(r familyRow, n int) bool { return (r.tag == n || r.tag == 3) && !math.IsNaN(r.amount) }},
	{"max", "of: amount, where: amount < 50 AND kind = 'k?'", func(r familyRow, n int) bool { return r.kind == n && r.amount < 50 }},
	{"min", "of: amount, where: kind = 'k?' AND (shop = 1 OR amount > 90)", func(r familyRow, n int) bool {
		return r.kind == n && (r.shop == 1 || r.amount > 90) && !math.IsNaN(r.amount)
	}},
	{"sum", "of: amount + 0 * sqrt(13 - tag), where: tag = ?", func(r familyRow, n int) bool { return r.tag == n && !math.IsNaN(r.amount) }}, // which fails in other rows
	{"count", "where: kind != 'k?'", func(r familyRow, n int) bool { return r.kind != n }},
}

func familiesProject() string {
	project := "-- noctua.yaml --\nsources:\n  events: {file: events.parquet, time: day, dimensions: [shop], complete: all}\nmetrics:\n"
	for f, family := range families {
		for n := range familySize {
			project += fmt.Sprintf("  m%d_%d: {source: events, agg: %s, %s}\n", f, n, family.agg, strings.ReplaceAll(family.rest, "?", fmt.Sprint(n)))
		}
	}
	return project + fmt.Sprintf(`-- events.parquet.sql --
SELECT DATE '2026-01-31' + CAST(i %% 2 AS INTEGER) AS day, i // 2 %% 3 AS shop, nullif(i %% 17 - 1, -1) AS tag, 'k' || nullif(i %% 19 - 1, -1) AS kind,
  CASE WHEN i %% 7 > 0 THEN CAST(i %% 101 AS DOUBLE) END AS amount FROM range(%d) AS r(i)
`, familyRows)
}

func TestMetricsThatChooseByOneColumnAreGroupedByIt(t *testing.T) {
	checkFamilies(t, fixture.Model(t, familiesProject()))
}

func checkFamilies(t *testing.T, model *metrics.Model) {
	query := metrics.Query{By: []configs.Text{{Value: "shop"}}, Grain: calendar.Month}
	for _, metric := range model.Project.Metrics.All() {
		query.Metrics = append(query.Metrics, configs.Text{Value: metric.Name})
	}
	statements, err := model.ExplainQuery(t.Context(), query)
	if err != nil || !strings.Contains(statements[0].SQL, " AS k1") {
		t.Fatalf("it is not grouped by two keys: %v", err)
	}
	result, err := model.Query(t.Context(), query)
	if err != nil || len(result.Rows) != 6 {
		t.Fatal(result, err)
	}
	for at, row := range result.Rows {
		for column, got := range row.Numbers {
			family, want := families[column/familySize], map[string]float64{"min": math.Inf(1), "max": math.Inf(-1)}
			for i := range familyRows {
				if r := familyRowAt(i); r.month == at/3 && r.shop == at%3 && family.takes(r, column%familySize) {
					want["count"], want["sum"], want["min"], want["max"] = want["count"]+1, want["sum"]+r.amount, min(want["min"], r.amount), max(want["max"], r.amount)
				}
			}
			if got != want[family.agg] && (!math.IsNaN(got) || !math.IsInf(want[family.agg], 0)) {
				t.Errorf("%s in row %d is %v, want %v", query.Metrics[column].Value, at, got, want[family.agg])
			}
		}
	}
}
