//go:build integration

package reports_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Two years of orders end on the day before the fixtures' clock.
const dailyOrders, allOrders = 1000, 730 * dailyOrders

const partitionedProject = `
-- noctua.yaml --
engine: %s
sources:
  orders: {table: %s, %s, subjects: {user: id}, dimensions: [channel]}
  log: {sql: "SELECT id, CASE WHEN id < 50 THEN 'control' ELSE 'new' END AS arm, DATE '2026-12-20' AS day FROM %s", time: day, subjects: {user: id}, assignments: {variant: arm}}
metrics:
  orders: {source: orders, agg: count}
  sales: {source: orders, agg: sum, of: amount}
  buyers: {source: orders, agg: distinct, of: user}
reports:
  monthly: {metrics: [orders, sales, buyers], by: [channel], periods: [month], compare: [yoy], trend: {weeks: 1}}
experiments:
  test: {assignments: log, subject: user, variants: [control, new], start: 2026-12-20, goals: [sales]}
`

// layout is a way to store the orders.
type layout struct{ name, table, keys string }

func TestAMonthOfTwoYearsReadsLittleOfThem(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		layouts, meter, users := postgresLayouts, postgresReads, "generate_series(0, 99) AS users(id)"
		if w.Kind() == testservers.Trino {
			layouts, meter, users = trinoLayouts, trinoReads, "UNNEST(sequence(0, 99)) AS users(id)"
		}
		for _, l := range layouts(t, w) {
			for _, request := range requests {
				t.Run(l.name+"/"+request.name, func(t *testing.T) {
					engineURL, read := meter(t, w)
					model := fixture.Model(t, fmt.Sprintf(partitionedProject, engineURL, l.table, l.keys, users))
					request.run(t, model)
					rows, detail := read()
					if t.Logf("%d rows, %.0f%% of the table%s", rows, 100*float64(rows)/allOrders, detail); rows == 0 || rows > request.days*dailyOrders {
						t.Errorf("want at most %d days' rows", request.days)
					}
				})
			}
		}
	})
}

// requests each have the most days' worth of rows that all their statements may read.
var requests = []struct {
	name string
	days int
	run  func(*testing.T, *metrics.Model)
}{
	{"query", 150, func(t *testing.T, model *metrics.Model) {
		from, to := calendar.NewDate(2026, 3, 1), calendar.NewDate(2026, 3, 31)
		result, err := model.Query(t.Context(), metrics.Query{Metrics: []configs.Text{{Value: "orders"}, {Value: "sales"}}, From: &from, To: &to})
		if err != nil || fmt.Sprint(result.Rows[0].Numbers, result.Notes) != "[31000 62000] []" {
			t.Fatal(result, err)
		}
	}},
	{"report", 300, func(t *testing.T, model *metrics.Model) { checkDecember(t, model) }},
	{"report a year later", 365, func(t *testing.T, model *metrics.Model) {
		model.Now = model.Now.AddDate(1, 0, 0)
		checkDecember(t, model)
	}},
	{"scorecard", 300, func(t *testing.T, model *metrics.Model) {
		cards, err := scorecard.Run(t.Context(), model, model.Project.Experiments.All(), scorecard.Options{})
		// Each user has 10 orders of 2 on each of 26 days.
		if err != nil || cards[0].Results[0].Mean != 520 {
			t.Fatal(cards, err)
		}
	}},
}

func checkDecember(t *testing.T, model *metrics.Model) {
	report, err := reports.Build(t.Context(), model, model.Project.Reports.All()[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	if cell := report.Cells[0]; cell.From.String() != "2026-12-01" || cell.Value != 31*dailyOrders || len(cell.Notes)+len(report.Notes) > 0 {
		t.Fatal(cell, report.Notes)
	}
}

func execute(t *testing.T, w fixture.Warehouse, statements ...string) {
	t.Helper()
	if err := testservers.Exec(t.Context(), w.URL, statements...); err != nil {
		t.Fatal(err)
	}
}

func postgresLayouts(t *testing.T, w fixture.Warehouse) []layout {
	const columns = "(at TIMESTAMP, dt TEXT, y INTEGER, m INTEGER, id BIGINT, channel TEXT, amount DOUBLE PRECISION)"
	s := w.Schema
	statements := []string{
		"CREATE SCHEMA " + s, "CREATE TABLE " + s + ".indexed " + columns,
		fmt.Sprintf(`INSERT INTO %s.indexed SELECT at, to_char(at, 'YYYY-MM-DD'), extract(year FROM at), extract(month FROM at), n %% 100, 'c' || n %% 3, 2
			FROM generate_series(0, %d) AS n, LATERAL (SELECT TIMESTAMP '2025-01-15' + n * INTERVAL '86.4 seconds' AS at) AS times`, s, allOrders-1),
		"CREATE INDEX ON " + s + ".indexed (at)", "CREATE TABLE " + s + ".by_text " + columns + " PARTITION BY RANGE (dt)",
	}
	for day := calendar.NewDate(2025, 1, 15); day < calendar.NewDate(2027, 1, 15); day += 5 {
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s.p%d PARTITION OF %[1]s.by_text FOR VALUES FROM ('%[3]s') TO ('%[4]s')", s, int(day), day, day+5))
	}
	execute(t, w, append(statements, fmt.Sprintf("INSERT INTO %s.by_text SELECT * FROM %[1]s.indexed", s), fmt.Sprintf("VACUUM ANALYZE %s.indexed, %[1]s.by_text", s))...)
	return []layout{{"index", s + ".indexed", "time: at"}, {"partition", s + ".by_text", "time: at, partition: dt"}, {"text as time", s + ".by_text", "time: dt"}}
}

// postgresReads gives the engine sessions of its own. They report what they read when they end.
func postgresReads(t *testing.T, w fixture.Warehouse) (string, func() (int, string)) {
	session := strings.ToLower(rand.Text())
	db, err := testservers.Connect(w.URL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	total := func() (rows int) {
		_, err := db.ExecContext(t.Context(), "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = $1", session)
		if err == nil {
			err = db.QueryRowContext(t.Context(), `SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = $1) +
				(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = $1)`, w.Schema).Scan(&rows)
		}
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	address, _ := url.Parse(w.URL) // it has just connected
	settings := address.Query()
	settings.Set("application_name", session)
	address.RawQuery = settings.Encode()
	before := total()
	return address.String(), func() (int, string) { return total() - before, "" }
}

func trinoLayouts(t *testing.T, w fixture.Warehouse) []layout {
	db, err := duckdb.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s, dir := w.Schema, filepath.Join(w.Dir, "orders")
	err = db.Exec(t.Context(), fmt.Sprintf(`COPY (SELECT TIMESTAMP '2025-01-15' + to_milliseconds(n * 86400) AS "at", n %% 100 AS id, 'c' || n %% 3 AS channel,
		CAST(2 AS DOUBLE) AS amount, strftime("at", '%%Y-%%m-%%d') AS dt FROM range(%d) AS orders(n)) TO %s (FORMAT parquet, PARTITION_BY dt)`, allOrders, expr.Quote(dir)))
	if err != nil {
		t.Fatal(err)
	}
	execute(t, w, "CREATE SCHEMA hive."+s, "CREATE SCHEMA iceberg."+s,
		fmt.Sprintf(`CREATE TABLE hive.%s.orders ("at" TIMESTAMP(6), id BIGINT, channel VARCHAR, amount DOUBLE, dt VARCHAR)
			WITH (external_location = %s, partitioned_by = ARRAY['dt'])`, s, expr.Quote("file://"+dir)),
		fmt.Sprintf("CALL hive.system.sync_partition_metadata('%s', 'orders', 'ADD')", s),
		fmt.Sprintf(`CREATE TABLE iceberg.%s.by_month WITH (partitioning = ARRAY['month(at)']) AS SELECT * FROM hive.%[1]s.orders`, s))
	hive := "hive." + s + ".orders"
	return []layout{{"partition", hive, "time: at, partition: dt"}, {"text as time", hive, "time: dt"}, {"statistics", hive, "time: at"}, {"iceberg", "iceberg." + s + ".by_month", "time: at"}}
}

// trinoReads adds up the coordinator's own statistics of the statements that name the schema from now on.
func trinoReads(t *testing.T, w fixture.Warehouse) (string, func() (int, string)) {
	began := time.Now().Truncate(time.Millisecond)
	return w.URL, func() (rows int, detail string) {
		address, _ := url.Parse(w.URL) // it has just connected
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address.Host+"/v1/query", nil)
		request.Header.Set("X-Trino-User", address.User.Username())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close() //nolint:errcheck // it is only read
		var queries []struct {
			Query      string
			QueryStats struct {
				CreateTime            time.Time
				RawInputPositions     int
				PhysicalInputDataSize string
			}
		}
		if err := json.NewDecoder(response.Body).Decode(&queries); err != nil {
			t.Fatal(err)
		}
		for _, q := range queries {
			if stats := q.QueryStats; strings.Contains(q.Query, w.Schema) && !stats.CreateTime.Before(began) {
				rows, detail = rows+stats.RawInputPositions, detail+fmt.Sprintf("; %d in %s", stats.RawInputPositions, stats.PhysicalInputDataSize)
			}
		}
		return rows, detail
	}
}
