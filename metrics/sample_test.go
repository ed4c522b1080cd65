package metrics_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

func texts(names string) (all []configs.Text) {
	for _, name := range strings.Fields(names) {
		all = append(all, configs.Text{Value: name})
	}
	return all
}

// figures answers a query, as each number by its row's label and its column's name.
func figures(t *testing.T, model *metrics.Model, query metrics.Query, share metrics.Share) map[[2]string]float64 {
	t.Helper()
	query.Sample = share
	result, err := model.Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	found, data := map[[2]string]float64{}, result.Document().Data
	for i, row := range result.Rows {
		label := strings.Join(row.Segment, " ")
		if query.Grain != "" {
			label += " " + row.Dates[0].String()
		}
		for j, column := range result.Columns {
			if column.Type == metrics.NumberColumn {
				found[[2]string{label, column.Name}] = data.Rows[i].Cells[j].Number
			}
		}
	}
	return found
}

func near(a, b float64) bool {
	return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

// shop has users in 200 towns, with skewed numbers of visits and skewed orders, whose ids are text.
func shop(users int) string {
	return strings.ReplaceAll(`-- noctua.yaml --
sources:
  visits: {file: visits.parquet, time: day, subjects: {user: user_id}, complete: all}
  orders: {file: orders.parquet, time: day, subjects: {user: buyer}, complete: all}
  users: {file: users.parquet, describes: {user: id}, dimensions: [town, id]}
  firsts: {sql: "SELECT user_id, min(day) AS day FROM visits GROUP BY 1", time: day, subjects: {user: user_id}, complete: all}
metrics:
  visits: {source: visits, agg: count}
  visitors: {source: visits, agg: distinct, of: user}
  visitors_7d: {formula: visitors, window: 7d}
  daily_visitors: {source: visits, agg: distinct, of: user, over_time: avg}
  orders: {source: orders, agg: count}
  revenue: {source: orders, agg: sum, of: amount}
  basket: {source: orders, agg: avg, of: amount}
  orders_per_visit: {formula: orders / visits}
  idle_visits: {formula: visits - orders}
  new_users: {source: firsts, agg: count}
  funnel: {conversion: {from: visits, to: orders, subject: user, within: 2d}}
-- users.parquet.sql --
SELECT i AS id, i % 200 AS town FROM range(USERS) AS r(i)
-- visits.parquet.sql --
SELECT i AS user_id, DATE '2026-01-05' + CAST(hash(i * 1000 + n + 0.5) % 14 AS INTEGER) AS day
FROM (SELECT i, unnest(range(CAST(ceil(pow((1 + hash(i) % 1000) / 1001, -0.5)) AS INTEGER))) AS n FROM range(USERS) AS r(i))
-- orders.parquet.sql --
SELECT CAST(i AS VARCHAR) AS buyer, DATE '2026-01-05' + CAST(hash(i * 1000 + n + 0.25) % 14 AS INTEGER) AS day, round(10 * pow((1 + hash('a' || i) % 1000) / 1001, -0.4)) AS amount
FROM (SELECT i, unnest(range(CAST(ceil(pow((1 + hash(i) % 1000) / 1001, -0.5)) AS INTEGER) - 1)) AS n FROM range(USERS) AS r(i))
`, "USERS", fmt.Sprint(users))
}

const shopMetrics = "visits visitors visitors_7d daily_visitors revenue basket orders_per_visit idle_visits new_users funnel"

func secondWeek(by string) metrics.Query {
	return metrics.Query{Metrics: texts(shopMetrics), By: texts(by), From: new(calendar.NewDate(2026, 1, 12)), To: new(calendar.NewDate(2026, 1, 18)), Compare: []calendar.Comparison{"wow"}}
}

// Towns share no users, so each is a trial of its own.
func TestSampledIntervalsCoverTheExactFigures(t *testing.T) {
	model, query := fixture.Model(t, shop(200*800)), secondWeek("town")
	exact, sampled := figures(t, model, query, 0), figures(t, model, query, 2500)
	covered, shown := map[string]float64{}, map[string]float64{}
	for at, want := range exact {
		if low, high := sampled[[2]string{at[0], at[1] + "_low"}], sampled[[2]string{at[0], at[1] + "_high"}]; !math.IsNaN(low) {
			for _, name := range []string{at[1], "all"} {
				if shown[name]++; low <= want && want <= high {
					covered[name]++
				}
			}
		}
	}
	for name, count := range shown {
		if rate := covered[name] / count; rate < 0.89 || name == "all" && (rate < 0.935 || rate > 0.975) {
			t.Errorf("%s is covered in %.3f of %v towns", name, rate, count)
		}
	}
	if t.Logf("covered: %.3f of %v", covered["all"]/shown["all"], shown["all"]); shown["all"] < 0.9*float64(len(exact)) {
		t.Errorf("only %v of %d figures have intervals", shown["all"], len(exact))
	}
}

func TestASampleOfEveryoneIsExact(t *testing.T) {
	model := fixture.Model(t, shop(2000))
	for _, query := range []metrics.Query{secondWeek("town"), {Metrics: texts(shopMetrics), Grain: calendar.Day}} {
		exact, sampled := figures(t, model, query, 0), figures(t, model, query, 10_000)
		if len(sampled) != 3*len(exact) {
			t.Fatalf("%d figures and limits for %d exact figures", len(sampled), len(exact))
		}
		for at, want := range exact {
			for _, ending := range []string{"", "_low", "_high"} {
				if got := sampled[[2]string{at[0], at[1] + ending}]; !near(got, want) {
					t.Fatalf("%v%s is %v, want %v", at, ending, got, want)
				}
			}
		}
	}
}

// A kept user has its exact funnel, first day and orders, and a dropped one is in no source.
func TestASampleKeepsWholeSubjects(t *testing.T) {
	model := fixture.Model(t, shop(600))
	query := metrics.Query{Metrics: texts("visits orders new_users funnel"), By: texts("user.id"), Grain: calendar.Week}
	exact, sampled := figures(t, model, query, 0), figures(t, model, query, 2000)
	kept := 0
	for at, want := range exact {
		got, ok := sampled[at]
		if at[1] != "funnel" {
			want *= 5
		}
		if !ok {
			continue
		}
		if kept++; !near(got, want) || !math.IsNaN(sampled[[2]string{at[0], at[1] + "_low"}]) {
			t.Fatalf("%v is %v, want %v with no interval", at, got, want)
		}
	}
	if share := float64(kept) / float64(len(exact)); share < 0.15 || share > 0.25 {
		t.Errorf("%.3f of the users are kept", share)
	}
}

// Each query gives the exact rows of the users that are kept, whether or not the sample can go beneath it.
func TestASampleGoesBeneathAQueryOnlyWhereThatIsRight(t *testing.T) {
	cases := []struct {
		narrowed int // inputs
		sql      string
	}{
		{1, "SELECT u, min(x) AS x FROM a GROUP BY u"},
		{1, "SELECT * FROM a QUALIFY row_number() OVER (PARTITION BY u ORDER BY x) = 1"},
		{1, "SELECT u, sum(x) OVER w AS x FROM a WINDOW w AS (PARTITION BY u)"},
		{1, "SELECT DISTINCT ON (u) u, x FROM a ORDER BY u, x"},
		{2, "WITH f AS (SELECT u, min(x) AS x FROM a GROUP BY ALL) SELECT f.u, min(b.y) AS x FROM f LEFT JOIN b ON b.v = f.u AND b.y > f.x GROUP BY 1"},
		{1, "SELECT u, min(q.x) AS x FROM a AS p JOIN (SELECT u, x FROM a) AS q USING (u) WHERE q.x > p.x GROUP BY u"},
		{2, "SELECT u, y AS x FROM a ASOF JOIN b ON u = v AND x >= y"},
		{2, "SELECT u, x FROM a UNION ALL SELECT v, y FROM b"},
		{2, "SELECT u, x FROM a ANTI JOIN b ON u = v AND y > 400"},
		{2, "SELECT u, max(x) AS x FROM q0 GROUP BY u"},
		{1, "SELECT u, sum(y) AS x FROM a JOIN b ON x = y GROUP BY u"},
		{1, "SELECT u, count(t) AS x FROM a LEFT JOIN c ON u = t GROUP BY u"},
		{0, "SELECT u, rank() OVER (ORDER BY x) AS x FROM a"},
		{0, "SELECT u, sum(x) OVER w AS x FROM a WINDOW w AS (PARTITION BY x % 3)"},
		{0, "SELECT u, x FROM a ORDER BY x LIMIT 300"},
		{0, "SELECT u, x - (SELECT avg(x) FROM a) AS x FROM a"},
		{0, "SELECT min(u) AS u, sum(x) AS x FROM a GROUP BY x % 200"},
		{0, "SELECT u, sum(x) AS x FROM a GROUP BY ROLLUP (u)"},
		{0, "SELECT DISTINCT ON (u) u AS u2, x % 200 AS u, x FROM a ORDER BY 2, x"},
		{0, "SELECT v AS u, x FROM a LEFT JOIN b ON x = y"},
		{0, "SELECT u, y AS x FROM b ASOF JOIN a ON y >= x"},
		{0, "SELECT u, coalesce(x, y) AS x FROM a FULL JOIN b ON u = v AND x > y"},
		{0, "SELECT p.u, q.x FROM a AS p JOIN a AS q ON q.x = p.x + 1"},
		{0, "WITH f AS (SELECT u, x FROM a) SELECT u, x / total AS x FROM f, (SELECT sum(x) AS total FROM f)"},
		{0, "SELECT u + 1 AS u, x FROM a"},
	}
	sources, definitions := "", ""
	for i, c := range cases {
		sources += fmt.Sprintf("  q%d: {sql: %q, subjects: {user: u}, dimensions: [u]}\n", i, c.sql)
		definitions += fmt.Sprintf("  m%d: {source: q%[1]d, agg: sum, of: x}\n", i)
	}
	model := fixture.Model(t, "-- noctua.yaml --\nsources:\n  a: {file: a.parquet}\n  b: {file: b.parquet}\n  c: {file: c.parquet}\n"+sources+"metrics:\n"+definitions+`-- a.parquet.sql --
SELECT nullif(i % 101, 7) AS u, i AS x FROM range(600) AS r(i)
-- b.parquet.sql --
SELECT nullif(i * 7 % 113, 9) AS v, i * 2 AS y FROM range(250) AS r(i)
-- c.parquet.sql --
SELECT ' ' || i AS t FROM range(100) AS r(i)
`)
	for i, c := range cases {
		query := metrics.Query{Metrics: texts(fmt.Sprint("m", i)), By: texts("u")}
		exact, sampled := figures(t, model, query, 0), figures(t, model, query, 5000)
		for at, got := range sampled {
			want, ok := exact[at]
			if at[0] != "" { // rows with no key stand for themselves
				want *= 2
			}
			if at[1] == query.Metrics[0].Value && (!ok || !near(got, want)) {
				t.Errorf("%s: %v is %v, want %v", c.sql, at, got, want)
				break
			}
		}
		query.Sample = 5000
		statements, err := model.ExplainQuery(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		if narrowed := strings.Count(statements[0].SQL, "WHERE coalesce(") - 1; narrowed != c.narrowed || len(sampled) < len(exact) {
			t.Errorf("%s: %d inputs are narrowed, want %d; %d of %d rows are kept", c.sql, narrowed, c.narrowed, len(sampled)/3, len(exact))
		}
	}
}

// idForms holds the same subjects as integers and as text, and some that only text can hold.
const idForms = `-- noctua.yaml --
sources:
  numbers: {file: numbers.parquet, subjects: {user: id}, dimensions: [n]}
  words: {file: words.parquet, subjects: {user: id}, dimensions: [n]}
metrics:
  numbers: {source: numbers, agg: count}
  words: {source: words, agg: count}
-- numbers.parquet.sql --
SELECT i AS n, [i, -i, 9223372036854775807 - i, -9223372036854775807 + i, i * 1000000007][1 + i % 5] AS id FROM range(200) AS r(i)
-- words.parquet.sql --
SELECT i AS n, CASE WHEN i < 200 THEN CAST([i, -i, 9223372036854775807 - i, -9223372036854775807 + i, i * 1000000007][1 + i % 5] AS VARCHAR) || ['', '.0'][1 + i % 2]
  ELSE ['é' || i, '9999999999999999' || i, '99999999999999999' || i, '', NULL][1 + i % 5] END AS id FROM range(300) AS r(i)
`

var idFormsQuery = metrics.Query{Metrics: texts("numbers words"), By: texts("n")}

func TestIntegerAndTextIdsAreSampledAlike(t *testing.T) {
	sampled := figures(t, fixture.Model(t, idForms), idFormsQuery, 5000)
	var kept []int
	for n := range 300 {
		numbers, words := sampled[[2]string{fmt.Sprint(n), "numbers"}], sampled[[2]string{fmt.Sprint(n), "words"}]
		if n < 200 && numbers != words || n >= 200 && n%5 >= 3 && words != 1 {
			t.Errorf("subject %d counts %v as a number and %v as text", n, numbers, words)
		}
		if words == 2 {
			kept = append(kept, n)
		}
	}
	if len(kept) < 100 || len(kept) > 160 || slices.Max(kept) < 200 {
		t.Errorf("of 260 subjects, half should be kept: %v", kept)
	}
}
