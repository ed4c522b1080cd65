package survey

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

const shop = `-- noctua.yaml --
timezone: America/New_York
include: [more.yaml]
sources:
  orders: {file: orders.parquet, time: placed, subjects: {buyer: buyer}, dimensions: {shop: {expr: shop, description: Where it was sold}}, owner: Sales team}
  buyers: {file: buyers.csv, describes: {buyer: id}, access: [hr], dimensions: {country: country, shop: {expr: home, description: A secret}}}
  large: {sql: SELECT * FROM orders WHERE amount > 50}
reports:
  weekly: {title: The week, metrics: [average], by: [buyer.country]}
-- more.yaml --
metrics:
  count: {source: orders, agg: count}
  revenue:
    description: What came in # and stayed
    source: orders
    agg: sum # before tax
    of: amount
  average: {formula: revenue / count}
  french: {formula: revenue, where: "buyer.country = 'FR'"}
-- orders.parquet.sql --
SELECT TIMESTAMPTZ '2026-12-01 03:00:00+00' + i * INTERVAL 1 DAY AS placed, i % 7 AS buyer, CAST(i AS DOUBLE) AS amount, CASE WHEN i = 0 THEN 'rare' WHEN i < 90 THEN 'web' END AS shop,
  'person' || i || '@example.com' AS email, CASE WHEN i < 2 THEN 'few' ELSE 'many' END AS note FROM range(100) AS t (i)
-- buyers.csv --
id,country,home
1,FR,web
`

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("\n got %v\nwant %s", got, want)
	}
}

func TestDefinitions(t *testing.T) {
	snapshot, err := Definitions(t.Context(), fixture.Model(t, shop))
	if err != nil {
		t.Fatal(err)
	}
	var edges []string
	for _, edge := range snapshot.Edges {
		edges = append(edges, fmt.Sprint(edge.From, "<", edge.To))
	}
	expect(t, strings.Join(slices.Sorted(slices.Values(edges)), " "), "dimension:country<source:buyers dimension:shop<source:buyers dimension:shop<source:orders "+
		"metric:average<metric:count metric:average<metric:revenue metric:count<source:orders metric:french<metric:revenue metric:french<source:buyers metric:revenue<source:orders "+
		"report:weekly<dimension:country report:weekly<metric:average source:buyers<table:file/buyers.csv source:large<source:orders source:orders<table:file/orders.parquet")
	nodes := map[catalog.ID]catalog.Node{}
	for _, node := range snapshot.Nodes {
		nodes[node.ID] = node
	}
	revenue := nodes["metric:revenue"]
	expect(t, []any{revenue.File, revenue.Line, revenue.Definition}, "[more.yaml 3 source: orders\nagg: sum\nof: amount]")
	expect(t, nodes["dimension:shop"].Description, "Where it was sold")
	expect(t, nodes["source:orders"].Owners, "[person:sales team]")
}

func TestProfile(t *testing.T) { checkProfile(t, fixture.Model(t, shop)) }

func checkProfile(t *testing.T, model *metrics.Model) {
	source, _ := model.Project.Sources.Get("orders")
	snapshot, err := Source(t.Context(), model, source, true)
	if err != nil {
		t.Fatal(err)
	}
	table := snapshot.Nodes[1]
	// 03:00 in UTC is the evening before in New York.
	expect(t, []any{*table.Rows, table.FirstDay, table.LastDay}, "[100 2026-11-30 2027-03-09]")
	want := []string{
		"placed 0 0 [] [{2026-11 1} {2026-12 31} {2027-01 31} {2027-02 28} {2027-03 9}]",
		"buyer 0 7 [] []",
		"amount 0 100 [] [{0 to under 10 10} {10 to under 20 10} {20 to under 30 10} {30 to under 40 10} {40 to under 50 10} {50 to under 60 10} {60 to under 70 10} {70 to under 80 10} {80 to under 90 10} {90 to under 100 10}]",
		"shop 10 2 [{web 89} {rare 1}] []",
		"email 0 100 [] []",
		"note 0 2 [{many 98}] []",
	}
	for i, column := range table.Columns {
		if p := column.Profile; p == nil {
			t.Errorf("%s has no profile", column.Name)
		} else {
			expect(t, fmt.Sprint(column.Name, " ", p.Nulls, p.Distinct, p.Top, p.Histogram), want[i])
		}
	}
	expect(t, *table.Columns[2].Profile.Mean, "49.5")
}

func TestASourcesSQLShowsAsWritten(t *testing.T) {
	t.Setenv("SALT", "hunter2")
	const sql = "SELECT md5('${SALT}') AS id"
	snapshot, err := Definitions(t.Context(), fixture.Model(t, "-- noctua.yaml --\nsources:\n  hashed:\n    sql: "+sql+"\n"))
	expect(t, []any{snapshot.Nodes[0].Definition, err}, "["+sql+" <nil>]")
}

func TestAViewRestsOnAllThatAShortNameCanMean(t *testing.T) {
	nodes := []catalog.Node{{ID: "table:postgres/d.hr.pay", Name: "pay"}, {ID: "table:postgres/d.mart.v", Name: "v", Definition: "SELECT * FROM pay, unlisted, other.pay"}}
	var inputs []catalog.ID
	for _, edge := range viewEdges(ingest.Home{Platform: "postgres", Database: "d", Schema: "public"}, nodes) {
		inputs = append(inputs, edge.To)
	}
	expect(t, inputs, "[table:postgres/d.hr.pay table:postgres/d.public.unlisted table:postgres/d.other.pay]")
}

func TestTheSearchPathCompletesAName(t *testing.T) {
	project := &configs.Project{Engine: configs.Text{Value: "postgres://etl@127.0.0.1/shop?search_path=$user,HR,public"}}
	expect(t, Home(project), "{postgres shop hr}")
}
