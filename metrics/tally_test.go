package metrics_test

import (
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// The rows fill several row groups, so that several threads take part.
func TestTallyEqualsItsSQL(t *testing.T) {
	model := fixture.Model(t, `-- noctua.yaml --
sources:
  events: {file: events.parquet, time: day, subjects: {user: user, page: page}, dimensions: [shop, kind]}
  users: {file: users.parquet, describes: {user: id}, subjects: {city: city}, dimensions: {size: "CASE WHEN id > 500 THEN 'big' ELSE 'small' END"}}
  cities: {sql: "SELECT range AS id, 'r' || range % 3 AS region FROM range(6)", describes: {city: id}, dimensions: [region]}
  pages: {sql: "SELECT DISTINCT page, length(page) AS length FROM events WHERE page NOT LIKE '%7'", describes: {page: page}, dimensions: [length]}
metrics:
  rows: {source: events, agg: count, where: kind = 'a'}
  mean: {source: events, agg: avg, of: amount}
  lowest: {source: events, agg: min, of: amount, where: amount > 3}
  highest: {source: events, agg: max, of: amount}
  users: {source: events, agg: distinct, of: user}
  buyers: {source: events, agg: distinct, of: user, where: kind = 'a'}
  pages: {source: events, agg: distinct, of: page, where: amount < 50}
  p99: {source: events, agg: percentile, of: amount, percentile: 99}
  median: {source: events, agg: percentile, of: shop, percentile: 50, where: kind != 'a'}
-- users.parquet.sql --
SELECT i AS id, i % 7 AS city FROM range(15000) AS r(i)
-- events.parquet.sql --
SELECT DATE '2026-01-01' + CAST(hash(i) % 90 AS INTEGER) AS day, CAST(hash(i, 1) % 20000 AS BIGINT) AS "user", CAST(hash(i + 2) % 9 AS INTEGER) AS shop,
  ['a', 'a kind with a long name', '', NULL][1 + CAST(hash(i + 3) % 4 AS INTEGER)] AS kind, '/a/long/path/to/page/' || hash(i + 4) % 5000 AS page,
  CASE WHEN i % 11 > 0 THEN hash(i + 5) % 10007 / 100 END AS amount
FROM range(300000) AS r(i)
`)
	first := calendar.NewDate(2026, 1, 1)
	shop, kind := configs.Text{Value: "shop"}, configs.Text{Value: "kind"}
	metrics.CheckTallyEqualsSQL(t, model,
		[]calendar.Range{{From: first, To: first + 40}, {From: first + 30, To: first + 50}, {From: first + 35, To: first + 35}, {From: first + 70, To: first + 89}},
		[][]configs.Text{nil, {shop}, {kind, shop}, {{Value: "size"}, {Value: "region"}}, {{Value: "length"}, kind}})
}

func TestMarksOfManyWindows(t *testing.T) { checkWindows(t, fixture.Model(t, windowsProject), 131) }

const windowsProject = `-- noctua.yaml --
sources:
  events: {file: events.parquet, time: day, subjects: {user: user}, dimensions: [shop, item]}
metrics:
  users: {source: events, agg: distinct, of: user}
  pickers: {source: events, agg: distinct, of: user, where: shop > 2}
-- events.parquet.sql --
SELECT DATE '2026-01-01' + CAST(hash(i) % 140 AS INTEGER) AS day, CAST(hash(i, 1) % 900 AS BIGINT) AS "user", CAST(hash(i + 2) % 4 AS INTEGER) AS shop,
  'it''s ' || hash(i + 3) % 70 AS item FROM range(9000) AS r(i)
`

// Over 60 windows take several words of marks for one segment, and a few share one with other segments.
func checkWindows(t *testing.T, model *metrics.Model, count int) {
	var windows []calendar.Range
	for day := calendar.NewDate(2026, 1, 1); len(windows) < count; day++ {
		windows = append(windows, calendar.Range{From: day, To: day + 6})
	}
	metrics.CheckTallyEqualsSQL(t, model, windows, [][]configs.Text{nil, {{Value: "shop"}}, {{Value: "item"}}})
}
