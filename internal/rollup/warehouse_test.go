//go:build integration

package rollup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

const warehouseProject = `engine: %s
scratch: %s_built
timezone: America/Los_Angeles
sources:
  orders: {table: %[2]s.%s, time: at, timezone: UTC, subjects: {buyer: buyer}, dimensions: [shop, size]%s}
  buyers: {table: %[2]s.buyers, describes: {buyer: id}, dimensions: [country]}
metrics:
  orders: {source: orders, agg: count}
  revenue: {source: orders, agg: sum, of: amount}
  buyers: {source: orders, agg: distinct, of: buyer}
rollups:
  wide: {source: orders, dimensions: [shop, size, country]}
`

var warehouseAsks = []ask{
	{metrics: "orders revenue", by: "country"},
	{metrics: "revenue buyers", by: "shop", grain: "day", where: "size > 1 AND shop != 'south'"},
}

func orderRows(version int, days ...int) string {
	var rows []string
	for _, day := range days {
		for i := range 3 {
			rows = append(rows, fmt.Sprintf("(TIMESTAMP '2026-03-%02d 2%d:00:00.000000', %d, '%s', %d, %d.5, %d)", day, i, i, []string{"north", "south", ""}[i], 1+(day+i)%3, day+version, version))
		}
	}
	return strings.Join(rows, ", ")
}

type warehouse struct {
	*testing.T
	url, schema, dir string
}

func (w warehouse) exec(sql ...string) {
	w.Helper()
	for i := range sql {
		sql[i] = strings.ReplaceAll(sql[i], "$.", w.schema+".")
	}
	must(w.T, testservers.Exec(w.Context(), w.url, sql...))
}

func (w warehouse) define(table, promise string) {
	must(w.T, os.WriteFile(filepath.Join(w.dir, "noctua.yaml"), fmt.Appendf(nil, warehouseProject, w.url, w.schema, table, promise), 0o666))
}

// follows checks the answers before a build and after it, and how many days that took.
func (w warehouse) follows(after string, days int) {
	w.Helper()
	agree(w.T, w.dir, after, false, warehouseAsks...)
	if built, err := open(w.T, w.dir).build(w.Context()); err != nil || days >= 0 && built != days {
		w.Fatalf("after %s, %d days were built, want %d: %v", after, built, days, err)
	}
	agree(w.T, w.dir, after+" and a build", true, warehouseAsks[1])
}

func eachCatalog(t *testing.T, test func(w warehouse, catalog string)) {
	fixture.EachWarehouse(t, func(t *testing.T, server fixture.Warehouse) {
		for _, catalog := range map[string][]string{testservers.Trino: {"hive.", "iceberg."}, testservers.Postgres: {""}}[server.Kind()] {
			t.Run(catalog, func(t *testing.T) {
				w := warehouse{t, server.URL, catalog + server.Schema, t.TempDir()}
				w.exec("CREATE SCHEMA "+w.schema,
					"CREATE TABLE $.orders (at TIMESTAMP(6), buyer BIGINT, shop VARCHAR, size INTEGER, amount DOUBLE PRECISION, version BIGINT)",
					"CREATE TABLE $.buyers (id BIGINT, country VARCHAR)",
					"INSERT INTO $.orders VALUES "+orderRows(0, 6, 7, 8, 9)+", (NULL, 1, 'north', 2, 5, 0)", "INSERT INTO $.buyers VALUES (0, 'DE'), (1, 'FR')")
				test(w, catalog)
			})
		}
	})
}

func TestRollupsFollowTables(t *testing.T) {
	eachCatalog(t, func(w warehouse, catalog string) {
		w.define("orders", "")
		w.follows("the start", 5)
		w.exec("INSERT INTO $.orders VALUES " + orderRows(0, 10, 7))
		w.follows("a new day and late rows", 2)
		if catalog == "hive." { // which can only replace files
			w.exec("DELETE FROM $.orders", "INSERT INTO $.orders VALUES "+orderRows(1, 6, 7, 8, 9))
		} else {
			w.exec("UPDATE $.orders SET amount = amount + 1 WHERE amount = 8.5 AND buyer = 0")
		}
		w.follows("a restatement", map[string]int{"hive.": 4, "iceberg.": -1, "": 1}[catalog])
		w.exec("INSERT INTO $.buyers VALUES (2, 'US')")
		w.follows("a change of dimensions", -1)
		agree(w.T, w.dir, "the end", true, warehouseAsks...)
	})
}

func TestAViewNeedsAPromise(t *testing.T) {
	eachCatalog(t, func(w warehouse, catalog string) {
		if catalog == "hive." {
			w.Skip("it cannot update a row")
		}
		w.exec("CREATE VIEW $.seen AS SELECT * FROM $.orders")
		w.define("seen", "")
		if days, err := open(w.T, w.dir).build(w.Context()); days != 0 || err == nil || !strings.Contains(err.Error(), "nothing tells when") {
			w.Fatalf("with no promise, %d days were built: %v", days, err)
		}
		w.define("seen", ", changes: {at: version}")
		w.follows("a promise of a column", 5)
		w.exec("UPDATE $.orders SET amount = 100, version = 1 WHERE amount = 8.5")
		w.follows("a restatement", 1)

		// From the tests' today, 313 days back is 8 March.
		w.define("seen", ", changes: {within: 313d}")
		for _, want := range []int{2, 0} {
			if days, err := open(w.T, w.dir).build(w.Context()); days != want || err != nil {
				w.Fatalf("with a promise of age, %d days were built, want %d: %v", days, want, err)
			}
		}
		w.exec("UPDATE $.orders SET amount = 7 WHERE amount = 100")
		agree(w.T, w.dir, "a change within the promise", false, warehouseAsks...)
		for _, a := range warehouseAsks {
			if _, routed := open(w.T, w.dir).answer(w.Context(), a); !routed {
				w.Errorf("%+v does not use the settled days", a)
			}
		}
	})
}

const derivedProject = `engine: %s
scratch: %s_built
timezone: America/Los_Angeles
sources:
  orders: {table: %[2]s.orders, time: at, timezone: UTC}
  buyers: {table: %[2]s.buyers, describes: {buyer: id}}
  sales: {sql: 'SELECT o."at", buyer, amount, size, country FROM orders o LEFT JOIN buyers ON buyer = id', time: at, dimensions: [country], materialize: day}
  firsts: {sql: 'SELECT min("at") AS since, sum(size) AS items FROM sales GROUP BY buyer', time: since, materialize: %s}
metrics:
  revenue: {source: sales, agg: sum, of: amount}
  items: {source: firsts, agg: sum, of: items}
rollups:
  lands: {source: sales, dimensions: [country]}
  cohorts: {source: firsts}
`

func TestDerivedSourcesAreBuiltInTheScratchSchema(t *testing.T) {
	eachCatalog(t, func(w warehouse, catalog string) {
		asks := []ask{{metrics: "revenue", by: "country", grain: "day"}, {metrics: "items", grain: "day"}}
		put(w.T, w.dir, "noctua.yaml", fmt.Sprintf(derivedProject, w.url, w.schema, "whole"))
		// These are the days of sales, firsts, lands and cohorts, with the rows that have no time as one.
		for i, want := range []int{5 + 1 + 5 + 1, 1 + 1 + 1 + 1} {
			if i > 0 {
				w.exec("INSERT INTO $.orders VALUES " + orderRows(0, 10))
				agree(w.T, w.dir, "a new day", false, asks[0])
			}
			if days, err := open(w.T, w.dir).build(w.Context()); days != want || err != nil {
				w.Fatalf("build %d made %d days, want %d: %v", i, days, want, err)
			}
		}
		agree(w.T, w.dir, "the builds", true, asks...)

		put(w.T, w.dir, "noctua.yaml", fmt.Sprintf(derivedProject, w.url, w.schema, "day"))
		if _, err := open(w.T, w.dir).build(w.Context()); !strings.Contains(fmt.Sprint(err), "depend on other days") {
			w.Errorf("a per-key minimum by day gives %v", err)
		}
		agree(w.T, w.dir, "a false promise", false, asks[1])

		if catalog == "" { // where a function can read a table
			w.exec("CREATE FUNCTION $.total(BIGINT) RETURNS BIGINT STABLE LANGUAGE sql AS 'SELECT count(*) FROM $.buyers'")
			put(w.T, w.dir, "noctua.yaml", strings.Replace(fmt.Sprintf(derivedProject, w.url, w.schema, "whole"), "sum(size)", w.schema+".total(buyer)", 1))
			if _, err := open(w.T, w.dir).build(w.Context()); !strings.Contains(fmt.Sprint(err), "its SQL uses total") {
				w.Errorf("a function that reads a table gives %v", err)
			}
		}
	})
}
