package metrics_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// expected is a query, with its rows as segment=number or else the words of its failure.
type expected struct{ metric, by, want string }

// checkAnswers asks for each metric beside one called sound, which a source's failure must leave.
func checkAnswers(t *testing.T, model *metrics.Model, answers []expected) {
	t.Helper()
	for _, a := range answers {
		query := metrics.Query{Metrics: []configs.Text{{Value: a.metric}}}
		switch a.by {
		case "":
			query.Metrics = append(query.Metrics, configs.Text{Value: "sound"})
		case "day":
			query.Metrics, query.Grain = append(query.Metrics, configs.Text{Value: "sound"}), calendar.Day
		default:
			query.By = []configs.Text{{Value: a.by}}
		}
		result, err := model.Sparing().Query(t.Context(), query)
		if err != nil {
			t.Errorf("%s by %q: %v", a.metric, a.by, err)
			continue
		}
		var rows []string
		for _, row := range result.Rows {
			rows = append(rows, fmt.Sprint(strings.Join(row.Segment, ","), "=", row.Numbers[0]))
		}
		if failed := result.Failures.Err(); failed != nil && !strings.Contains(failed.Error(), a.want) || failed == nil && strings.Join(rows, " ") != a.want {
			t.Errorf("%s by %q is %v (%v), want %s", a.metric, a.by, rows, failed, a.want)
		}
	}
}

const awkwardValues = `
-- noctua.yaml --
timezone: UTC
sources:
  t: {file: t.parquet, time: d}
  ticks: {file: t.parquet, time: ticks}
  offsets: {file: t.parquet, time: offsets}
  no_day: {file: t.parquet, time: no_day}
  east: {file: t.parquet, time: east, timezone: Europe/Berlin, dimensions: [east]}
  west: {file: t.parquet, time: west, timezone: America/New_York, dimensions: [west]}
  seen: {sql: SELECT score FROM t, dimensions: [score]}
metrics:
  sound: {agg: count, source: t}
  ticks: {agg: count, source: ticks}
  offsets: {agg: count, source: offsets}
  no_day: {agg: count, source: no_day}
  east_rows: {agg: count, source: east}
  west_rows: {agg: count, source: west}
  huge: {agg: sum, source: t, of: huge}
  seen: {agg: count, source: seen}
-- t.parquet.sql --
SELECT CAST(d AS DATE) AS d, ticks, offsets, no_day, huge, CAST(east AS TIMESTAMP) AS east, CAST(west AS TIMESTAMP) AS west, CAST(score AS REAL) AS score FROM (VALUES
  ('2024-02-28', '2024-02-28T23:59:59.9999999', '2024-02-28T23:59:59.9999999Z', '2024-02-28', '1e300', '2026-03-29 02:30:00', '2026-03-08 02:30:00', 0.1),
  ('2024-02-29', '2024-02-29 10:00', '2024-02-28 23:00:00-01', '2024-02-30', '1e999', '2026-10-25 02:30:00', '2026-11-01 01:30:00', 0.1),
  ('2024-02-29', '2024-02-29', '2024-03-01T00:30:00+0100', '2024-02-29', '1', '2026-10-25 01:30:00', '2026-11-01 12:00:00', 0.7)
) AS v (d, ticks, offsets, no_day, huge, east, west, score)
`

var awkwardAnswers = []expected{
	{"ticks", "day", "=1 =2"},
	{"offsets", "day", "=1 =2"},
	{"no_day", "day", `"2024-02-30" is not an ISO date`},
	{"huge", "", `"1e999" is not a number`},
	{"east_rows", "east", "2026-03-29 01:30:00=1 2026-10-24 23:30:00=1 2026-10-25 01:30:00=1"},
	{"west_rows", "west", "2026-03-08 07:30:00=1 2026-11-01 06:30:00=1 2026-11-01 17:00:00=1"},
	{"seen", "score", "0.1=2 0.7=1"},
}

func TestAwkwardValues(t *testing.T) {
	checkAnswers(t, fixture.Model(t, awkwardValues), awkwardAnswers)
}

const smallFiles = `
sources:
  f: {file: f.csv, time: day, dimensions: [version, flag, code, share, name]}
  picked: {sql: SELECT price FROM f}
  empty: {file: empty.csv}
  p: {file: p.parquet, dimensions: [score]}
metrics:
  sound: {agg: count, source: f}
  flagged: {agg: count, source: f, where: "flag = 'Yes'"}
  capitals: {agg: count, source: f, where: "name < 'a'"}
  versions: {agg: distinct, source: f, of: version}
  prices: {agg: sum, source: f, of: price}
  picked: {agg: sum, source: picked, of: price}
  spoilt: {agg: sum, source: f, of: spoilt}
  none: {agg: count, source: empty}
  scored: {agg: sum, source: p, of: score}
-- f.csv --
day,version,flag,code,price,share,spoilt,name
2026-03-01,1.10,Yes,007,"$1,200.50",5%,1,B
2026-03-02,1.1,No,7,3,10%,2,a
2026-03-02,1.1,Yes,7,4,10%,oops,c
-- empty.csv --
a,b
-- p.parquet.sql --
SELECT CAST(0.1 AS REAL) AS score
`

var smallFileAnswers = []expected{
	{"sound", "version", "1.1=2 1.10=1"}, {"sound", "flag", "No=1 Yes=2"}, {"sound", "code", "007=1 7=2"}, {"sound", "share", "10%=2 5%=1"},
	{"flagged", "", "=2"}, {"capitals", "", "=1"}, {"versions", "", "=2"}, {"prices", "day", "=1200.5 =7"}, {"picked", "", "=1207.5"},
	{"spoilt", "", "f.csv:4"}, {"none", "", "=0"}, {"scored", "score", "0.1=0.10000000149011612"},
}

func TestSmallFiles(t *testing.T) {
	checkAnswers(t, fixture.Model(t, "-- noctua.yaml --"+smallFiles), smallFileAnswers)
}
