package rollup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/rollup"
)

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// derive makes a project with a source over eight days of orders, in which each buyer comes back every third day.
func derive(t *testing.T, sql, how string) string {
	dir, orders := t.TempDir(), "day,buyer,amount\n"
	for day := 1; day <= 8; day++ {
		orders += fmt.Sprintf("2026-03-%02d,%d,%d\n", day, day%3, 10*day)
	}
	put(t, dir, "orders/1.csv", orders)
	put(t, dir, "noctua.yaml", fmt.Sprintf(`sources:
  orders: {file: orders/*.csv, time: day, complete: all}
  wrapped: {sql: "SELECT *, random() AS chance FROM orders", time: day}
  derived: {sql: %q, time: day, materialize: %s, complete: all}
metrics:
  total: {source: derived, agg: sum, of: n}
rollups:
  daily: {source: derived}
`, sql, how))
	return dir
}

func isCopied(t *testing.T, dir string) bool {
	t.Helper()
	s := open(t, dir)
	source, _ := s.Project.Sources.Get("derived")
	table, err := s.Table(t.Context(), source)
	must(t, err)
	return table.IsCopy()
}

func wantTotal(t *testing.T, dir string, want float64) {
	t.Helper()
	answer, _ := open(t, dir).answer(t.Context(), ask{metrics: "total"})
	if result, ok := answer.(map[string]any); !ok || result["rows"].([]any)[0].(map[string]any)["total"] != want {
		t.Fatalf("the answer is %v, want a total of %v", answer, want)
	}
}

const (
	firstOrders = "SELECT min(day) AS day, 1 AS n FROM orders GROUP BY buyer"
	threeDays   = "SELECT day, sum(amount) OVER (ORDER BY day RANGE BETWEEN INTERVAL 2 DAY PRECEDING AND CURRENT ROW) AS n FROM orders"
	nextDay     = "SELECT a.day, b.amount AS n FROM orders a JOIN orders b ON b.day = a.day + 1"
)

func TestAFalsePromiseIsLoudAndChangesNoAnswer(t *testing.T) {
	const crosses = "depend on other days"
	for _, c := range []struct {
		sql, how, fault string
		total           float64
	}{
		{firstOrders, "whole", "", 3},
		{firstOrders, "day", crosses, 3},
		{threeDays, "{by: day, look_back: 2d}", "", 10 + 30 + 60 + 90 + 120 + 150 + 180 + 210},
		{threeDays, "{by: day, look_back: 1d}", crosses, 850},
		{nextDay, "{by: day, look_ahead: 1d}", "", 350},
		{"SELECT day + 30 AS day, amount AS n FROM orders", "day", crosses, 360},
		{"SELECT day, amount AS n FROM orders WHERE day < current_date", "whole", "uses current_date", 360},
		{"SELECT day, amount AS n FROM wrapped", "day", `source "wrapped", which it reads, uses random`, 360},
		{"SELECT day, amount AS n, 'a' AS current_plan FROM orders WHERE amount < 0 OR amount > 70", "day", "", 80},
	} {
		t.Run(c.sql+c.how, func(t *testing.T) {
			t.Parallel()
			dir := derive(t, c.sql, c.how)
			if _, err := open(t, dir).build(t.Context()); (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Fatalf("the build gives %v, want %q", err, c.fault)
			}
			if wantTotal(t, dir, c.total); isCopied(t, dir) != (c.fault == "") {
				t.Errorf("whether the copy is read must be %t", c.fault == "")
			}
		})
	}
}

func TestAPromiseThatLaterRowsBreakIsCaught(t *testing.T) {
	for name, c := range map[string]struct {
		day   string
		later time.Duration
	}{"among the days around": {"2026-03-20", 0}, "by the week's audit": {"2026-09-20", 8 * 24 * time.Hour}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := derive(t, "SELECT max(day) AS day, 1 AS n FROM orders GROUP BY amount", "day")
			_, err := open(t, dir).build(t.Context())
			must(t, err)
			put(t, dir, "orders/2.csv", "day,buyer,amount\n"+c.day+",1,10\n")
			s := open(t, dir)
			if s.AuditRows = 0; c.later > 0 { // the week's audit comes with no further change
				_, err := s.build(t.Context())
				must(t, err)
				s = open(t, dir)
				s.AuditRows, s.Now = 0, s.Now.Add(c.later)
			}
			if _, err := s.build(t.Context()); !strings.Contains(fmt.Sprint(err), "2026-03-01 has 1 row where the SQL gives 0") {
				t.Errorf("the build gives %v", err)
			}
			wantTotal(t, dir, 8)
		})
	}
}

func TestOnlyTheDaysThatAChangeReachesAreBuilt(t *testing.T) {
	t.Parallel()
	dir := derive(t, threeDays, "{by: day, look_back: 2d}")
	_, err := open(t, dir).build(t.Context())
	must(t, err)
	put(t, dir, "orders/2.csv", "day,buyer,amount\n2026-03-03,1,1\n")
	// The third day now has two rows of 61, and the next two have 1 more.
	if wantTotal(t, dir, 850+1+61+2); isCopied(t, dir) {
		t.Error("a stale copy is read")
	}
	if days, err := open(t, dir).build(t.Context()); days != 3+3 || err != nil {
		t.Errorf("%d days were built, want 3 of the source and 3 of its rollup: %v", days, err)
	}
	wantTotal(t, dir, 914)
	agree(t, dir, "a late row", true, ask{metrics: "total", grain: "day"})
}

func TestACopyKeepsEveryType(t *testing.T) {
	t.Parallel()
	dir := derive(t, `SELECT DATE '2026-03-01' AS day, CAST('9007199254740993000001' AS HUGEINT) AS n, INTERVAL '-1 month 3 microseconds' AS "a b",
		CAST('b' AS ENUM('b', 'a')) AS e, [CAST(9007199254740993 AS HUGEINT)] AS l, {'x': 'it''s, "so"', 'y': INTERVAL 1 MICROSECOND} AS s, NULL AS z,
		TIMESTAMP_NS '2026-03-01 01:02:03.123456789' AS ns, TIMETZ '01:02:03+04' AS tz, CAST(0.1 AS FLOAT) AS f, CAST('[1]' AS JSON) AS j`, "whole")
	read := func() (values []string) {
		s := open(t, dir)
		source, _ := s.Project.Sources.Get("derived")
		table, err := s.Table(t.Context(), source)
		must(t, err)
		for _, name := range table.ColumnNames() {
			must(t, s.Engine.Rows(t.Context(), fmt.Sprintf("SELECT concat(typeof(t.%s), ' ', CAST(t.%[1]s AS VARCHAR)) FROM %s", engine.Identifier(name), table.From("t")), func(row engine.Row) error {
				values = append(values, row.Text(0))
				return nil
			}))
		}
		return values
	}
	want, s := read(), open(t, dir)
	_, err := rollup.NewGraph(t.Context(), s.Model).Built()[0].Build(t.Context(), s.Model, false)
	must(t, err)
	if got := read(); !slices.Equal(got, want) || !isCopied(t, dir) {
		t.Errorf("the copy has\n%q, and the SQL gives\n%q", got, want)
	}
}
