package sqlport

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/scorecard"
)

// byHand spells each metric out over the raw rows.
var byHand = strings.NewReplacer("AGG(bookings)", "count(*)", "AGG(gbv)", "sum(amount)", "AGG(nights)", "sum(n)", "AGG(bookers)", "count(DISTINCT guest_id)",
	"AGG(biggest)", "max(amount)", "AGG(price)", "(sum(amount) / sum(n))", "current_date", "DATE '2027-01-15'")

// rawRows returns what answers a statement with none of Noctua's logic: DuckDB, over the rows themselves.
func rawRows(t testing.TB, dir string) func(sql string) [][]string {
	db, err := duckdb.Open(t.Context(), "SET GLOBAL default_null_order = 'nulls_last_on_asc_first_on_desc'", "SET threads = 1", fmt.Sprintf(
		`CREATE TABLE stays AS SELECT CAST("at" AS DATE) AS date, channel, beds, n >= 5 AS long_stay, country AS "guest.country", guest_id, n, amount FROM %s JOIN %s ON id = guest_id`,
		expr.Quote(filepath.Join(dir, "stays.parquet")), expr.Quote(filepath.Join(dir, "users.parquet"))), "CREATE VIEW metrics AS FROM stays")
	must(t, err)
	t.Cleanup(db.Close)
	return func(sql string) (rows [][]string) {
		err := db.Query(context.Background(), "SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), 'null') FROM ("+byHand.Replace(sql)+")", func(batch arrow.RecordBatch) error {
			for i := range int(batch.NumRows()) {
				var row []string
				for _, column := range batch.Columns() {
					row = append(row, strings.Clone(column.ValueStr(i)))
				}
				rows = append(rows, row)
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		}
		return rows
	}
}

// shapes are statements and, where spelling out the metrics is not enough, what each means over raw rows.
var shapes = [][2]string{
	{`SELECT date_trunc('month', date), "guest.country", AGG(price) FROM metrics WHERE channel <> 'web' GROUP BY 1, 2 HAVING AGG(bookings) > 85 ORDER BY 3 DESC LIMIT 7 OFFSET 2`},
	{`SELECT m.channel AS "The Channel", round(AGG(gbv) / nullif(AGG(bookers), 0), 2) AS x, -AGG(nights) * 2 + 1 FROM stays m GROUP BY "The Channel" ORDER BY x`},
	{`SELECT guest.country, price FROM public.metrics GROUP BY country ORDER BY 1 NULLS FIRST`, `SELECT "guest.country", AGG(price) FROM stays GROUP BY 1 ORDER BY 1 NULLS FIRST`},
	{`SELECT channel, bookers FROM stays ORDER BY 1 DESC`, `SELECT channel, AGG(bookers) FROM stays GROUP BY 1 ORDER BY 1 DESC`},
	{`SELECT SUM(price), SUM(bookers), AVG(price), MAX(biggest), SUM(gbv - 2 * nights), COUNT(*) FROM stays`, `SELECT AGG(price), AGG(bookers), AGG(price) AS a, AGG(biggest), sum(amount - 2 * n), count(*) FROM stays`},
	{`SELECT DISTINCT "guest.country" FROM metrics WHERE channel = 'app' ORDER BY 1`},
	{`SELECT channel FROM stays WHERE channel ILIKE '%E%' GROUP BY channel ORDER BY channel LIMIT 1000`},
	{`SELECT min(date), max(date), count(DISTINCT channel) FROM stays WHERE beds = 3 AND date > '2020-01-01' AND date < '2030-01-01'`},
	{`SELECT channel, min(date), AGG(gbv) FROM stays WHERE beds > 9 AND long_stay GROUP BY 1 ORDER BY 1`},
	{`SELECT lower(channel), extract(dow FROM date), AGG(gbv) FROM stays GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT extract(year FROM date), extract(quarter FROM date), AGG(bookers) FROM stays GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT to_char(date, 'YYYY-MM'), AGG(bookers) FROM stays GROUP BY 1 ORDER BY 1`, `SELECT strftime(date, '%Y-%m'), AGG(bookers) FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT CASE WHEN beds < 3 THEN 'small' ELSE 'large' END, AGG(bookers), AGG(price) FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT coalesce(lower(channel), '-'), date_trunc('quarter', date), AGG(bookers) FROM stays WHERE beds < 3 GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT AGG(gbv) FROM stays WHERE date IN ('2026-01-05', '2026-02-09') OR channel = 'app' AND date < '2025-11-09'`},
	{`SELECT date_trunc('month', date), AGG(bookers) FROM stays WHERE extract(month FROM date) IN (12, 2) AND date < '2026-06-01' GROUP BY 1 ORDER BY 1`},
	{`SELECT AGG(bookers) FROM stays WHERE date >= TO_TIMESTAMP('2026-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND date < TO_DATE('2026-02-01', 'YYYY-MM-DD')`,
		`SELECT AGG(bookers) FROM stays WHERE date BETWEEN '2026-01-01' AND '2026-01-31'`},
	{`SELECT date, AGG(gbv) FROM stays WHERE date > '2026-02-01' AND date < '2026-01-01' GROUP BY 1`},
	{`SELECT AGG(gbv), count(*) AS n, AGG(bookers) FROM stays WHERE 1 = 0`},
	{`SELECT count(*), max(date) FROM stays WHERE channel = 'none'`},
	{`SELECT channel, AGG(price) FILTER (WHERE date < '2026-01-01'), AGG(bookers) FILTER (WHERE date >= '2026-03-01') FROM stays GROUP BY 1 ORDER BY 1`,
		`SELECT channel, sum(amount) FILTER (WHERE date < '2026-01-01') / sum(n) FILTER (WHERE date < '2026-01-01'), AGG(bookers) FILTER (WHERE date >= '2026-03-01') FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT SUM(1), SUM(CAST(bookings AS bigint)) FROM stays HAVING COUNT(1) > 0`, `SELECT count(*), count(*) FROM stays`},
	{`SELECT beds, AGG(gbv) FROM stays WHERE beds > '2' GROUP BY 1 ORDER BY 1`},
	{`SELECT AGG(gbv) FROM stays WHERE channel = ANY (ARRAY['web', 'app'])`},
	{`SELECT EXISTS (SELECT 1 FROM stays WHERE channel = 'none'), EXISTS (SELECT 1 FROM stays WHERE date = '2031-01-01'), EXISTS (SELECT 1 FROM metrics WHERE channel = 'app')`},
	{`SELECT 1 FROM stays WHERE 1 = 0`},
	{`SELECT 1 FROM stays WHERE channel = 'app' OR date = '2026-01-05' LIMIT 1`},
	{`SELECT channel, date_trunc(CASE WHEN channel = 'web' THEN 'month' ELSE 'year' END, date), AGG(gbv) FROM stays GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT channel, AGG(gbv + 1) FILTER (WHERE channel = 'web'), AGG(2 * bookers) FILTER (WHERE channel = 'web'), AGG(price) FILTER (WHERE channel = 'web') FROM stays GROUP BY 1 ORDER BY 1`,
		`SELECT channel, sum(if(channel = 'web', amount, 0)) + 1, 2 * AGG(bookers) FILTER (WHERE channel = 'web'), if(channel = 'web', AGG(price), NULL) FROM stays GROUP BY 1 ORDER BY 1`},
	{`WITH t AS (SELECT date, channel FROM stays WHERE beds > 3) SELECT channel, count(*) FROM t GROUP BY 1 ORDER BY 1`},
	{`SELECT count(*), sum(one) FROM (SELECT 1 AS one FROM stays WHERE beds = 2) t`},
	{`SELECT count(*), avg(beds) FROM (SELECT DISTINCT channel, beds FROM stays) t`},
	{`SELECT count(*) FROM (SELECT channel FROM stays UNION SELECT "guest.country" FROM stays) t`},
	{`SELECT count(DISTINCT channel), max(date), sum(gbv) FROM (SELECT * FROM stays WHERE beds = 1 ORDER BY date) t`, `SELECT count(DISTINCT channel), max(date), AGG(gbv) FROM stays WHERE beds = 1`},
	{`SELECT beds, "guest.country", AGG(long_stays) FROM stays WHERE date = '2026-01-05' GROUP BY 1, 2 ORDER BY 1, 2`,
		`SELECT beds, "guest.country", count(*) FILTER (WHERE long_stay) FROM stays WHERE date = '2026-01-05' GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT beds, channel, AGG(gbv) FROM stays WHERE date IN ('2026-01-05', '2026-02-09') GROUP BY 1, 2 ORDER BY 1, 2`},
	{`SELECT channel, AGG(gbv) FROM stays WHERE channel = 'app' OR date = '2025-11-01' AND beds = 1 GROUP BY 1 ORDER BY 1`},
	{`SELECT beds, AGG(biggest) FROM stays WHERE date = '2026-01-09' AND channel = 'web' OR date = '2026-01-09' AND beds = 1 GROUP BY 1 ORDER BY 1`},
	{`SELECT channel, AGG(gbv) FILTER (WHERE date < '2020-01-01'), count(*) FILTER (WHERE date < '2020-01-01') FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT AGG(gbv) FROM stays s JOIN (SELECT channel, max(date) d FROM stays GROUP BY 1) t ON s.channel = t.channel AND date = d`},
	{`SELECT beds, sum(AGG(gbv)) OVER (ORDER BY beds ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING), count(*) OVER (ORDER BY beds ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING),
		lead(AGG(gbv), 2, 0) OVER (ORDER BY beds) FROM stays GROUP BY 1 HAVING AGG(nights) > 2180 ORDER BY 1`},
	// An alias comes before a column that its name only resembles.
	{`SELECT CASE WHEN guest.country = 'US' THEN 'home' ELSE 'away' END AS country, AGG(price) FROM stays GROUP BY country ORDER BY 1`,
		`SELECT CASE WHEN "guest.country" = 'US' THEN 'home' ELSE 'away' END, AGG(price) FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT date_trunc('month', date) AS "Date", AGG(bookers) FROM stays GROUP BY "Date" ORDER BY 1`, `SELECT date_trunc('month', date), AGG(bookers) FROM stays GROUP BY 1 ORDER BY 1`},
	// Superset's top series
	{`SELECT DATE_TRUNC('month', date) AS date, "guest.country" AS "guest.country", AGG(price) AS "AGG(price)" FROM stays
		JOIN (SELECT "guest.country" AS "guest.country__", AGG(price) AS mme_inner__ FROM stays WHERE date >= '2026-01-01' GROUP BY "guest.country" ORDER BY mme_inner__ DESC LIMIT 3) AS series_limit
		ON "guest.country" = "guest.country__" WHERE date >= '2026-01-01' GROUP BY DATE_TRUNC('month', date), "guest.country" ORDER BY "AGG(price)" DESC LIMIT 10000`},
	{`SELECT AGG(bookers) FROM stays WHERE channel IN (SELECT channel FROM stays GROUP BY 1 ORDER BY AGG(gbv) DESC LIMIT 2) AND date = (SELECT max(date) - 3 FROM stays)`},
	{`SELECT channel, SUM(p), SUM(bookers) FROM (SELECT date, channel, price AS p, bookers FROM metrics WHERE beds <> 2) AS virtual_table WHERE date < '2026-03-01' GROUP BY 1 ORDER BY 1`,
		`SELECT channel, AGG(price), AGG(bookers) FROM stays WHERE beds <> 2 AND date < '2026-03-01' GROUP BY 1 ORDER BY 1`},
	{`SELECT count(*), max(gbv) FROM (SELECT date, gbv FROM stays) t WHERE gbv > 6000`, `SELECT count(*), max(gbv) FROM (SELECT date, AGG(gbv) AS gbv FROM stays GROUP BY 1) WHERE gbv > 6000`},
	{`SELECT gbv FROM (SELECT channel, gbv FROM stays) t ORDER BY 1`, `SELECT AGG(gbv) FROM stays GROUP BY channel ORDER BY 1`},
	{`WITH d AS (SELECT date, channel, AGG(gbv) AS g, AGG(bookers) AS b FROM stays GROUP BY 1, 2) SELECT channel, sum(g), max(b) FROM d GROUP BY 1 ORDER BY 1`},
	{`SELECT avg(b) FROM (SELECT date, AGG(bookers) AS b FROM stays GROUP BY 1) t`},
	{`SELECT channel, sum(p) FROM (SELECT channel, AGG(price) AS p FROM stays GROUP BY 1) t GROUP BY 1 ORDER BY 1`},
	{`WITH m AS (SELECT date_trunc('month', date) AS month, AGG(gbv) AS g FROM stays GROUP BY 1)
		SELECT a.month, a.g / b.g, b.month FROM m a FULL JOIN m b ON a.month = b.month + INTERVAL '1' MONTH ORDER BY 1`},
	{`SELECT * FROM (SELECT channel, AGG(gbv) g FROM stays GROUP BY 1) a LEFT JOIN (SELECT channel, AGG(nights) FROM stays WHERE channel < 'p' GROUP BY 1) b USING (channel) ORDER BY 1`},
	{`SELECT channel, AGG(price) FROM stays GROUP BY 1 UNION ALL SELECT 'all', AGG(price) FROM stays ORDER BY 2`},
	{`SELECT date_trunc('month', date) m, channel, AGG(gbv) / sum(AGG(gbv)) OVER (PARTITION BY channel), sum(AGG(nights)) OVER (ORDER BY date_trunc('month', date)),
		lag(AGG(price)) OVER w, rank() OVER (ORDER BY channel), dense_rank() OVER (ORDER BY channel DESC), row_number() OVER w,
		avg(AGG(gbv)) OVER (PARTITION BY channel ORDER BY date_trunc('month', date) ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
		FROM stays GROUP BY 1, 2 WINDOW w AS (PARTITION BY channel ORDER BY date_trunc('month', date)) ORDER BY 1, 2`},
	{`SELECT channel, AGG(bookers) FILTER (WHERE beds > 9), SUM(CASE WHEN long_stay THEN gbv ELSE 0 END), AGG(gbv) FROM stays GROUP BY 1 ORDER BY 1`,
		`SELECT channel, AGG(bookers) FILTER (WHERE beds > 9), sum(amount) FILTER (WHERE long_stay), AGG(gbv) FROM stays GROUP BY 1 ORDER BY 1`},
	{`SELECT substr('noctua', 2, 3), left('noctua', -2), right('noctua', 2), split_part('a-b', '-', 2), trim(' a '), 'a' || 1, strpos('héllo', 'l'), 7 % 4, 2 ^ 3,
		DATE '2026-03-31' - INTERVAL '1 month', DATE '2026-03-01' - DATE '2026-01-01', greatest(1, NULL, 2.5), 2 NOT IN (1, NULL), CAST(2.567 AS numeric(5, 2)), 'a_c' LIKE 'a_%'`},
}

func TestShapesEqualPlainSQLOverTheRows(t *testing.T) {
	p := startPort(t, staysProject)
	c, raw := p.connect(t), rawRows(t, p.dir)
	for _, shape := range shapes {
		if got, err := c.table(shape[0]); err != nil || !sameRows(got, raw(cmp.Or(shape[1], shape[0]))) {
			t.Errorf("%s\ngot  %v, %v\nwant %v", shape[0], got, err, raw(cmp.Or(shape[1], shape[0])))
		}
	}
}

// randomStatement combines filters whose nulls and ends are easy to get wrong.
func randomStatement(random *rand.Rand) string {
	one := func(options ...string) string { return options[random.IntN(len(options))] }
	var onLabels func(depth int) string
	onLabels = func(depth int) string {
		if depth > 0 && random.IntN(3) > 0 {
			return one("", "NOT ") + "(" + onLabels(depth-1) + one(" AND ", " OR ") + onLabels(depth-1) + ")" + one("", "", " IS NOT TRUE")
		}
		return one("channel <> 'web'", "channel = ''", "channel = 'o''k'", "channel IS NULL", "channel NOT IN ('app', 'Web')", "channel IN ('app', NULL)", "channel IS DISTINCT FROM 'app'",
			"channel NOT LIKE 'w%'", `"guest.country" > 'E'`, `"guest.country" <> 'US'`, "beds >= 10", "NOT long_stay", "channel = NULL")
	}
	day := fmt.Sprintf("2026-%02d-%02d", 1+random.IntN(4), 1+random.IntN(28))
	bound := one("DATE '"+day+"'", "'"+day+"'", "TIMESTAMP '"+day+" 00:00:00'", "current_date - 330", "date_trunc('month', current_date - INTERVAL '10 months')")
	onDays := one("date "+one("<", "<=", "=", ">", ">=")+" "+bound, bound+one(" < ", " >= ")+"CAST(date AS timestamp)", "date BETWEEN '2025-12-30' AND "+bound, "date IS NOT NULL",
		"date BETWEEN '2025-12-30' AND TIMESTAMP '"+day+" 23:59:59.999'", "date_trunc('month', date) "+one("<", ">=")+" "+bound, "extract(year FROM date) = 2026", "NOT date + 1 > "+bound)
	keys := one("channel", "date_trunc('week', date), long_stay", `date_trunc('quarter', date), "guest.country"`, "CAST(date AS date)", "upper(channel)")
	return fmt.Sprintf("SELECT %s, AGG(price), AGG(bookers) FROM %s WHERE %s AND %s GROUP BY %[1]s HAVING AGG(bookings) > 0 ORDER BY %[1]s", keys, one("stays", "metrics"), onLabels(2), onDays)
}

func FuzzTranslation(f *testing.F) {
	for seed := range uint64(25) {
		f.Add(seed)
	}
	p := startPort(f, staysProject)
	c, raw := p.connect(f), rawRows(f, p.dir)
	f.Fuzz(func(t *testing.T, seed uint64) {
		sql := randomStatement(rand.New(rand.NewPCG(seed, 0)))
		if got, err := c.table(sql); err != nil || !sameRows(got, raw(sql)) {
			t.Errorf("%s\ngot  %v, %v\nwant %v", sql, got, err, raw(sql))
		}
	})
}

// FuzzStatements swaps words between statements. Whatever comes of that is answered or refused, and is no fault of ours.
func FuzzStatements(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(shapes[seed%uint64(len(shapes))][0], seed)
	}
	c := startPort(f, staysProject).connect(f)
	f.Fuzz(func(t *testing.T, sql string, seed uint64) {
		random, split := rand.New(rand.NewPCG(seed, 0)), strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ", "\x00", "")
		words, others := strings.Fields(split.Replace("/**/ "+sql)), strings.Fields(split.Replace(shapes[random.IntN(len(shapes))][0]+" NULL $1 * '' 1e308"))
		words[random.IntN(len(words))] = others[random.IntN(len(others))]
		sql = strings.Join(words, " ")
		if _, err := c.table(sql); c.IsClosed() || err != nil && strings.Contains(err.Error(), "XX000") {
			t.Errorf("%s: %v", sql, err)
		}
		_, _ = c.table("ROLLBACK")
	})
}

func TestEveryKindOfMetricEqualsItsQuery(t *testing.T) {
	p := startPort(t, staysProject)
	c, names := p.connect(t), []string{"bookers", "p90", "gbv_7d", "returns", "price"}
	view, err := p.service.View(t.Context(), app.Visitor{Local: true})
	must(t, err)
	for rest, request := range map[string]app.QueryRequest{
		"WHERE beds > 2 AND channel IS DISTINCT FROM 'web'":                          {Where: "beds > 2 AND channel != 'web'"},
		"WHERE date > '2026-01-09' AND country = 'US' GROUP BY channel":              {From: "2026-01-10", Where: "country = 'US'", By: []string{"channel"}},
		"WHERE date < '2026-09-01' AND long_stay GROUP BY date_trunc('month', date)": {To: "2026-08-31", Where: "long_stay", Grain: "month"},
	} {
		request.Metrics = names
		query, err := request.Query()
		must(t, err)
		result, err := view.Query(t.Context(), query)
		must(t, err)
		var want [][]string
		for _, row := range result.Value.Rows {
			want = append(want, strings.Fields(strings.NewReplacer("[", "", "]", "", "NaN", "null").Replace(fmt.Sprint(row.Numbers))))
		}
		if got, err := c.table("SELECT " + strings.Join(names, ", ") + " FROM stays " + rest); err != nil || !sameRows(got, want) || !slices.Equal(c.notices, result.Value.Notes) {
			t.Errorf("%s\ngot  %v %q, %v\nwant %v %q", rest, got, c.notices, err, want, result.Value.Notes)
		}
	}
}

func TestWrongAnswersAreRefusedWithTheFix(t *testing.T) {
	c := startPort(t, staysProject).connect(t)
	const byDay = "(SELECT date, channel, AGG(price) p, AGG(bookers) b, AGG(gbv) g, AGG(nights) n, AGG(gbv_7d) w FROM stays GROUP BY 1, 2) t"
	for _, refusal := range [][3]string{
		{"SELECT sum(p) FROM " + byDay, "42803", "AGG()"}, {"SELECT avg(p) FROM " + byDay, "42803", "price"}, {"SELECT date, sum(b) FROM " + byDay + " GROUP BY 1", "42803", "bookers"},
		{"SELECT sum(g / n) FROM " + byDay, "42803", "ratio"}, {"SELECT channel, sum(w) FROM " + byDay + " GROUP BY 1", "42803", "gbv_7d"},
		{"SELECT sum(x) FROM (SELECT coalesce(round(b), 0) + g AS x FROM " + byDay + " UNION ALL SELECT 1) u", "42803", "bookers"},
		{"SELECT sum(b) OVER () FROM " + byDay, "42803", "bookers"}, {"SELECT sum(price) FROM (SELECT channel, price FROM stays LIMIT 9) t", "42803", "price"},
		{"SELECT sum(value) FROM report_cells", "42803", "one row"},
		{"SELECT AVG(gbv) FROM stays", "42803", "AGG(gbv)"}, {"SELECT MAX(price) FROM stays", "42803", "subquery"}, {"SELECT COUNT(gbv) FROM stays", "42803", "AGG(gbv)"},
		{"SELECT SUM(gbv / nights) FROM stays", "42803", "AGG("}, {"SELECT SUM(gbv + 1) FROM stays", "42803", "AGG("}, {"SELECT SUM(beds) FROM stays", "42803", "use a metric"},
		{"SELECT max(date), AGG(listings) FROM supply", "42803", "apart"}, {"SELECT city, AGG(listings) FILTER (WHERE date < '2026-02-01') FROM supply GROUP BY 1", "42803", "WHERE"},
		{"SELECT gbv FROM stays WHERE date IS NULL OR date > '2026-01-01'", "0A000", "IS NOT NULL"},
		{"SELECT COUNT(*) FROM metrics", "42803", "one source"}, {"SELECT COUNT(*) FROM supply", "42803", "agg: count"},
		{"SELECT channel FROM stays WHERE gbv > 9", "42803", "HAVING"}, {"SELECT gbv FROM stays GROUP BY 1", "42803", "out of GROUP BY"}, {"SELECT channel, AGG(gbv) FROM stays", "42803", "GROUP BY"},
		{"SELECT AGG(bookers) FROM stays WHERE date IN ('2026-01-01', '2026-01-03')", "42803", "one run of days"},
		{"SELECT extract(dow FROM date), AGG(price) FROM stays GROUP BY 1", "42803", "date_trunc"},
		{"SELECT gbv FROM stays WHERE date >= '2026-01-01 12:00'", "22023", "cuts a day"}, {"SELECT gbv FROM stays WHERE date < now() - INTERVAL '7 days'", "22023", "current_date"},
		{"SELECT gbv FROM stays WHERE date IN ('2026-01-01 12:00')", "22023", "cuts a day"},
		{"SELECT date_trunc('hour', date), gbv FROM stays", "22023", "no grain"}, {"SELECT gbv FROM stays WHERE date > '2026-02-30'", "22007", "not a date"},
		{"SELECT date AT TIME ZONE 'UTC', gbv FROM stays", "0A000", "project's clock"}, {"SELECT date_trunc('day', date, 'UTC'), gbv FROM stays", "42883", "3 arguments"},
		{"SELECT to_char(date, 'SSSS'), gbv FROM stays", "0A000", "lacks"}, {"SELECT count(DISTINCT city), AGG(gbv) FROM metrics", "22023", "cannot be cut"},
		{"SELECT city, gbv FROM metrics", "22023", "cannot be cut"}, {"SELECT city FROM stays", "42703", "does not exist"},
		{"SELECT AGG(gbv) FROM stays JOIN (SELECT 'web' c UNION ALL SELECT 'web') t ON channel = c", "0A000", "twice"},
		{"SELECT AGG(gbv) FROM stays, supply", "0A000", "subquery"},
		{"SELECT count(DISTINCT city), AGG(listings) FROM supply", "42803", "apart"}, {"SELECT date, count(DISTINCT channel), AGG(gbv_7d) FROM stays GROUP BY 1", "42803", "apart"},
		{"SELECT count(*) FROM (SELECT * FROM stays ORDER BY date) t", "42803", "rows behind"}, {"SELECT avg(gbv) FROM (SELECT * FROM stays LIMIT 9) t", "42803", "rows behind"},
		{"SELECT sum(beds) FROM (SELECT beds FROM stays) t", "42803", "rows behind"}, {"SELECT channel, count(*) OVER (PARTITION BY channel) FROM stays", "42803", "rows behind"},
		{"SELECT count(*) FROM (SELECT channel FROM stays UNION ALL SELECT city FROM supply) t", "42803", "rows behind"},
		{"SELECT count(*) FROM (SELECT channel FROM stays) a LEFT JOIN (SELECT 'web' c) b ON channel = c", "42803", "rows behind"},
		{"SELECT count(*) FROM (SELECT channel, rank() OVER (ORDER BY channel) FROM (SELECT channel FROM metrics) a) b", "42803", "rows behind"},
		{"SELECT channel, (SELECT AGG(gbv) FROM stays b WHERE b.channel = a.channel) FROM stays a GROUP BY 1", "42P01", "outer row"},
		{"SELECT n, gbv FROM generate_series(1, 3) n, stays", "0A000", "a function in FROM"}, {"SELECT n, gbv FROM (VALUES (1)) v (n), stays", "0A000", "VALUES"},
		// Nothing but the virtual tables can be read, and nothing changed.
		{"SELECT amount FROM stays", "42703", ""}, {"SELECT * FROM users", "42P01", ""}, {`SELECT * FROM "stays.parquet"`, "42P01", ""},
		{"SELECT * FROM stays, read_parquet('stays.parquet')", "0A000", ""}, {"SELECT gbv FROM stays WHERE channel = pg_read_file('noctua.yaml')", "42883", ""},
		{"SHOW allowed_paths", "42704", ""}, {"SET enable_external_access = true", "42704", ""}, {"SET ROLE admin", "42501", "token"},
		{"DELETE FROM stays", "25006", ""}, {"CREATE TABLE t (a int)", "25006", ""}, {"SELECT gbv INTO t FROM stays", "25006", ""},
		{"WITH d AS (DELETE FROM stays RETURNING 1) SELECT 1", "25006", ""}, {"COPY stays TO 'out.csv'", "0A000", ""},
		{"SELECT a.value FROM report_cells a JOIN report_cells b USING (metric) WHERE a.as_of = '2026-03-15'", "0A000", "that table alone"},
		{"SELECT max(value) FILTER (WHERE as_of = '2026-03-15') FROM report_cells", "0A000", "that table alone"},
		{"SELECT max(CASE WHEN as_of = '2026-03-15' THEN value END) OVER () FROM report_cells", "0A000", "that table alone"},
		{"SELECT lag(channel) FILTER (WHERE channel = 'web') OVER () FROM stays", "0A000", "this form of window"},
		{"SELECT 1 FROM report_cells a JOIN report_cells b ON b.as_of = '2026-03-15'", "0A000", "that table alone"},
		{"SELECT value FROM (SELECT * FROM report_cells ORDER BY 1) t WHERE as_of IN ('2026-03-15')", "0A000", "that table alone"},
		{"SELECT * FROM (SELECT as_of FROM report_cells WHERE as_of = '2026-03-15' UNION SELECT as_of FROM report_cells) t WHERE as_of = '2026-03-15'", "0A000", "that table alone"},
		{"SELECT * FROM (SELECT DISTINCT CAST(as_of AS timestamp) AS day FROM report_cells) t WHERE day = '2026-03-15'", "0A000", "that table alone"},
		{"SELECT value FROM report_cells WHERE as_of = '2026-03-15' AND metric = 'gbv' OR metric = 'price'", "0A000", "that table alone"},
		{"SELECT x" + strings.Repeat(", x", 200) + " FROM (SELECT '" + strings.Repeat("a", 100_000) + "' x) t, (SELECT gbv FROM stays) u", "54000", "too long"},
		{"SELECT gbv FROM stays WHERE '" + strings.Repeat("a", 200_000) + "' ~ '" + strings.Repeat("(a?){1000}", 10) + "b'", "54000", "too much work"},
		{"SELECT gbv, ltrim('" + strings.Repeat("é", 100_000) + "', '" + strings.Repeat("è", 100_000) + "é') FROM stays", "54000", "too much work"},
		{"SELECT x FROM " + strings.Repeat("(SELECT x + x AS x FROM ", 13) + "(SELECT AGG(gbv) AS x FROM stays) t" + strings.Repeat(") t", 13) + " ORDER BY 1" + strings.Repeat(", 1", 500), "54001", "too complex"},
		{"SELECT 1" + strings.Repeat("+1", 30_000), "54001", "2000 tokens"},
		{"SELECT x FROM " + strings.Repeat("(SELECT x + x AS x FROM ", 40) + "(SELECT gbv AS x FROM stays) t" + strings.Repeat(") t", 40), "54001", "too complex"},
	} {
		_, err := c.table(refusal[0])
		expectState(t, refusal[0], err, refusal[1], refusal[2])
	}
}

func TestBalancesAndPreviews(t *testing.T) {
	c := startPort(t, staysProject).connect(t)
	// On day d, from 0, Oslo has 2d listings and Rome one more.
	c.expect(t, "SELECT date_trunc('month', date)::date, SUM(listings) FROM supply GROUP BY 1", "[[2026-01-01 121] [2026-02-01 233] [2026-03-01 357]]")
	c.expectNotice(t, "listings does not add up")
	c.expect(t, "SELECT m::date, sum(l) FROM (SELECT date_trunc('month', date) m, city, AGG(listings) l FROM supply GROUP BY 1, 2) t GROUP BY m LIMIT 1", "[[2026-01-01 121]]")
	c.expect(t, "SELECT date, city, sum(AGG(listings)) OVER (PARTITION BY date) FROM supply GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 3", "[[2026-01-01 Oslo 1] [2026-01-01 Rome 1] [2026-01-02 Oslo 5]]")
	c.expect(t, "SELECT * FROM supply LIMIT 3", "[[2026-03-31 Oslo 178] [2026-03-31 Rome 179] [2026-03-30 Oslo 176]]")
	c.expect(t, "SELECT * FROM supply WHERE date BETWEEN '2026-01-02' AND '2026-01-03' ORDER BY date DESC, city DESC LIMIT 9 OFFSET 1", "[[2026-01-03 Oslo 4] [2026-01-02 Rome 3] [2026-01-02 Oslo 2]]")
	// Neither of these is a preview, though each names every column: they need all the days.
	c.expect(t, "SELECT *, count(*) OVER (), min(listings) OVER () FROM supply ORDER BY date DESC, city LIMIT 1", "[[2026-03-31 Oslo 178 180 0]]")
	_, err := c.table("SELECT extract(dow FROM date), city, listings FROM supply LIMIT 2")
	expectState(t, "a balance by weekday", err, "42803", "cannot be added up")
	c.expect(t, "SELECT * FROM metrics LIMIT 0", "[]")
	if rows, err := c.table("SELECT * FROM metrics LIMIT 5"); err != nil || len(rows) != 5 {
		t.Error(rows, err)
	}
	c.expectNotice(t, "leaves these null")
}

func TestGrainsFollowTheProjectsCalendar(t *testing.T) {
	p := startPort(t, strings.Replace(staysProject, "sources:", "calendar: {week_start: sunday, year_start: february}\nsources:", 1))
	c, raw := p.connect(t), rawRows(t, p.dir)
	const sundays, fiscalYears = "date_trunc('week', date + 1) - INTERVAL '1 day'", "date_trunc('year', CAST(date AS timestamp) - INTERVAL '3 months') + INTERVAL '3 months'"
	for asked, meant := range map[string]string{
		"extract(year FROM date)": "extract(year FROM date)", "date_trunc('week', date)": "date_trunc('week', date + 1) - INTERVAL 1 DAY",
		"date_trunc('year', date)": "date_trunc('year', date - INTERVAL 1 MONTH) + INTERVAL 1 MONTH",
		sundays:                    sundays, fiscalYears: fiscalYears,
	} {
		const form = "SELECT %s, AGG(gbv) FROM stays GROUP BY 1 ORDER BY 1"
		if got, err := c.table(fmt.Sprintf(form, asked)); err != nil || !sameRows(got, raw(fmt.Sprintf(form, meant))) {
			t.Errorf("%s: %v, %v", asked, got, err)
		}
		if asked != meant {
			c.expectNotice(t, "follows the project's calendar")
		}
	}
}

func TestReportsAndScorecardsAreTables(t *testing.T) {
	p := startPort(t, staysProject)
	const cell = "SELECT sum(value) FROM (SELECT * FROM report_cells) t WHERE report = 'weekly' AND as_of = '2026-03-15' AND metric = 'price' AND period = 'mtd' AND segment = 'app'"
	if got, err := p.connect(t).table(cell); err != nil || !sameRows(got, rawRows(t, p.dir)("SELECT AGG(price) FROM stays WHERE channel = 'app' AND date BETWEEN '2026-03-01' AND '2026-03-15'")) {
		t.Error(got, err)
	}
	for _, days := range []string{"as_of IN ('2026-03-08', '2026-03-15', '2026-03-08')", "(as_of = '2026-03-08' OR '2026-03-15' = as_of)"} {
		got, err := p.connect(t).table("SELECT value FROM report_cells WHERE metric = 'gbv' AND period = 'mtd' AND dimension IS NULL AND " + days + " ORDER BY as_of")
		if err != nil || !sameRows(got, rawRows(t, p.dir)("SELECT AGG(gbv) FROM stays, (VALUES (8), (15)) d(last) WHERE date BETWEEN '2026-03-01' AND make_date(2026, 3, last) GROUP BY last ORDER BY last")) {
			t.Error(days, got, err)
		}
	}
	for _, from := range []string{"report_cells WHERE as_of < '2026-03-15'", "(SELECT * FROM report_cells ORDER BY 1) t WHERE as_of < '2026-03-15'", "report_cells a JOIN report_cells b ON a.as_of = b.as_of + 7"} {
		c := p.connect(t)
		c.expect(t, "SELECT count(*) FROM "+from, "[[0]]")
		c.expectNotice(t, "Only the latest")
	}
	p = startPort(t, `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, subjects: {user: user}, assignments: {variant: arm}, dimensions: [date, revenue], complete: all}
  lost: {file: lost.csv, time: day}
metrics:
  revenue: {source: orders, agg: sum, of: amount}
  losses: {source: lost, agg: count}
experiments:
  test: {assignments: orders, variants: [control, new], start: 2027-01-01, end: 2027-01-04, goals: [revenue]}
-- orders.csv --
day,user,arm,amount,date,revenue
2027-01-01,1,control,3,a,b
2027-01-02,2,control,4,a,b
2027-01-03,3,new,5,a,b
2027-01-04,4,new,9,a,b
`)
	c := p.connect(t)
	view, err := p.service.View(t.Context(), app.Visitor{Local: true})
	must(t, err)
	card, err := view.Scorecard(t.Context(), "test", scorecard.Options{})
	must(t, err)
	c.expect(t, "SELECT variant, subjects, control_mean, mean, decision FROM scorecard_results WHERE experiment = 'test'", fmt.Sprintf("[[new 2 3.5 7 %s]]", card.Value.Decision))
	c.expect(t, "SELECT mean FROM scorecard_results WHERE as_of IN ('2027-01-04', '2027-01-10')", "[[7]]")
	c.expectNotice(t, "no results as of 2027-01-10")
	c.expect(t, "SELECT date::date, date_dimension, revenue_dimension, revenue FROM orders ORDER BY 1 LIMIT 1", "[[2027-01-01 a b 3]]")
	_, err = c.table("SELECT revenue, losses FROM metrics")
	expectState(t, "a source that fails", err, "22000", "lost")
}
