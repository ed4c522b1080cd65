//go:build integration

package metrics_test

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

func TestAwkwardValuesOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { checkAnswers(t, w.Model(t, awkwardValues), awkwardAnswers) })
}

func TestSmallFilesKeepTheirSpellingOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		checkAnswers(t, fixture.Model(t, "-- noctua.yaml --\nengine: "+w.URL+smallFiles), smallFileAnswers)
	})
}

func TestTypesOfPostgreSQL(t *testing.T) {
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), t.TempDir())
	named := strings.NewReplacer("SCHEMA_NAME", w.Schema, "URL", w.URL).Replace
	err := testservers.Exec(t.Context(), w.URL, named(`CREATE SCHEMA SCHEMA_NAME; CREATE TYPE SCHEMA_NAME.mood AS ENUM ('sad', 'Happy');
		CREATE TABLE SCHEMA_NAME.t ("Amount" int, amount int, "Order" numeric, odd numeric(10, 2), price money, padded char(5), mood SCHEMA_NAME.mood, "user" uuid);
		INSERT INTO SCHEMA_NAME.t VALUES (1, 10, 1.50, 1, 1234.5, 'ab', 'sad', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), (2, 20, 1.5, 'NaN', -4, 'ab ', 'Happy', NULL);
		CREATE VIEW SCHEMA_NAME."Mixed" AS SELECT 1 AS one`))
	if err != nil {
		t.Fatal(err)
	}
	checkAnswers(t, fixture.Model(t, named(`
-- noctua.yaml --
engine: URL
sources:
  t: {table: SCHEMA_NAME.t, dimensions: [order, padded, mood, user]}
  quoted: {table: SCHEMA_NAME."Mixed"}
  unquoted: {table: SCHEMA_NAME.Mixed}
metrics:
  sound: {agg: count, source: t}
  amount: {agg: sum, source: t, of: amount}
  least: {agg: min, source: t, of: odd}
  prices: {agg: sum, source: t, of: price}
  quoted: {agg: count, source: quoted}
  unquoted: {agg: count, source: unquoted}
`)), []expected{
		{"amount", "", `columns "Amount" and "amount" have one name`}, {"least", "", `"NaN" is not a finite number`}, {"prices", "", "=1230.5"},
		{"sound", "order", "1.5=2"}, {"sound", "padded", "ab=2"}, {"sound", "mood", "Happy=1 sad=1"}, {"sound", "user", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11=1 =1"},
		{"quoted", "", "=1"}, {"unquoted", "", "only in double quotes"},
	})
}
