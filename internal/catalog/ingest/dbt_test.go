package ingest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestJaffleShop(t *testing.T) {
	dir := fixture.PublicFile(t, "dbt")
	w := newWorld(t, "")
	result := w.take("dbt", dir)
	// Its six seeds are the very tables that its six sources name.
	w.expect(result.Found, "map[metrics:23 models:13 seeds:6 sources:6]", len(w.all(catalog.Table)), 19, len(w.all(catalog.Metric)), 23)
	w.expect(w.inputs("table:duckdb/jaffle_shop.main.customers"), "[orders stg_customers]", w.inputs("table:duckdb/jaffle_shop.main.stg_customers"), "[raw_customers]")
	w.expect(w.inputs("metric:dbt/jaffle_shop/revenue"), "[order_items]", w.inputs("metric:dbt/jaffle_shop/food_revenue_pct"), "[food_revenue revenue]")
	w.expect(w.columns("table:duckdb/jaffle_shop.main.customers")[0], "customer_id:VARCHAR:The unique key of the orders mart.")
	w.expect(w.node("table:duckdb/jaffle_shop.raw.raw_customers").Details.Description, "One record per person who has purchased one or more items")
	again := w.take("dbt", dir)
	w.expect(again.Added+again.Changed+again.Removed, 0)
}

func manifest(adapter string, nodes ...string) string {
	return `{"macros": {"m": {"macro_sql": "{}"}}, "from_the_future": [1, {"a": 2}], "disabled": null, "nodes": {` + strings.Join(nodes, ",\n") + `},
"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v99.json", "adapter_type": "` + adapter + `", "project_name": "shop"}}`
}

func model(name, relation, more string) string {
	return fmt.Sprintf(`"model.shop.%s": {"resource_type": "model", "name": %[1]q, "relation_name": %q, "raw_code": "select 1"%s}`, name, relation, more)
}

func TestDbtIsReadLeniently(t *testing.T) {
	w := newWorld(t, `-- catalog.json --
{"nodes": {"model.shop.orders": {"stats": {"row_count": {"value": 12}}, "columns": {"TOTAL": {"type": "NUMBER", "index": 2, "comment": "In euros"}, "ID": {"type": "INT", "index": 1}}}, "model.shop.gone": {}}}`)
	w.write("manifest.json", manifest("snowflake",
		model("orders", "shop.mart.orders", `, "new_field": {"x": [1]}, "tags": "finance", "label": {"en": "Orders"}, "config": {"meta": {"owner": "@ana"}},
			"depends_on": {"nodes": ["model.shop.passing"]}, "columns": {"id": {"description": "The key"}, "dropped": {}}`),
		model("passing", "", `, "config": {"materialized": "ephemeral"}, "depends_on": {"nodes": ["model.shop.unbuilt"]}`),
		model("unbuilt", `shop.mart."Unbuilt"`, `, "columns": {"b": {}, "a": {"data_type": "text"}}, "deprecation_date": "2027-06-01T00:00:00+00:00"`)))
	w.take("dbt", ".")
	const orders, unbuilt = "table:snowflake/SHOP.MART.ORDERS", "table:snowflake/SHOP.MART.Unbuilt"
	w.expect(w.all(catalog.Table), []string{orders, unbuilt}, w.inputs(orders), "[unbuilt]", *w.node(orders).Details.Rows, 12, w.node(orders).Tags, "[finance]", w.node(orders).Owners[0].ID, "person:ana")
	w.expect(w.columns(orders), "[ID:INT:The key TOTAL:NUMBER:In euros]", w.columns(unbuilt), "[b a:text]", w.node(unbuilt).Status, catalog.Deprecated)
}

func TestAReloadKeepsEditsAndDropsWhatIsGone(t *testing.T) {
	w := newWorld(t, "")
	const orders = "table:postgres/shop.public.orders"
	load := func(more string, others int) error {
		nodes := []string{model("orders", "shop.public.orders", more)}
		for i := range others {
			nodes = append(nodes, model(fmt.Sprint("t", i), fmt.Sprint("shop.public.t", i), ""))
		}
		w.write("manifest.json", manifest("postgres", nodes...))
		_, err := w.try("dbt", "manifest.json")
		return err
	}
	w.expect(load(`, "description": "First", "columns": {"id": {}, "old": {}}`, 60), nil)
	w.expect(w.graph().Edit(t.Context(), orders, "person:ana", catalog.Edit{Description: new("Typed")}), nil)
	w.expect(load(`, "description": "Second", "columns": {"id": {}}`, 59), nil)
	said := w.node(orders).Provenance[catalog.DescriptionField]
	w.expect(w.node(orders).Details.Description, "Typed", said.Imported, "Second", said.Conflict, true, w.columns(orders), "[id]", len(w.all(catalog.Table)), 60)
	_, isRefused := errors.AsType[*catalog.MassRemoval](load("", 0))
	w.expect(isRefused, true, len(w.all(catalog.Table)), 60)
}

func TestOneTableIsOneNodeWhoeverNamesIt(t *testing.T) {
	w := newWorld(t, `-- events.jsonl --
{"eventTime": "2027-01-14T01:00:00", "job": {"namespace": "n", "name": "j"}, "outputs": [{"namespace": "postgresql://replica:5432", "name": "shop.mart.ORDERS"}], "inputs": [{"namespace": "postgres://db", "name": "shop.mart.Mixed"}]}
-- log.csv --
user,query,created
ana,select * from MART.Orders,2027-01-14
-- export/databases/d.yaml --
{uuid: d, sqlalchemy_uri: "postgresql+psycopg2://u:XXXXXXXXXX@db:5432/shop"}
-- export/datasets/d/orders.yaml --
{uuid: s, database_uuid: d, schema: mart, table_name: orders}
`)
	w.Engine = Home{"postgres", "shop", "public"}
	w.write("manifest.json", manifest("postgres", model("orders", `"shop"."mart"."orders"`, ""), model("Mixed", `"shop"."mart"."Mixed"`, ""), model("mixed", `"shop"."other"."lower"`, "")))
	for _, i := range [][2]string{{"dbt", "manifest.json"}, {"openlineage", "events.jsonl"}, {"querylog", "log.csv"}, {"superset", "export"}} {
		w.take(i[0], i[1])
	}
	w.expect(w.all(catalog.Table), "[table:postgres/shop.mart.Mixed table:postgres/shop.mart.orders table:postgres/shop.other.lower]", len(w.node("table:postgres/shop.mart.orders").Origins), 4)
	w.expect(w.readers("table:postgres/shop.mart.orders"), "[ana:1]")
}

func TestBigQueryKeepsItsCase(t *testing.T) {
	w := newWorld(t, `-- events.jsonl --
{"eventTime": "2027-01-14T01:00:00Z", "dataset": {"namespace": "bigquery", "name": "my-project.Shop.Orders"}}`)
	w.write("manifest.json", manifest("bigquery", model("a", "`my-project`.`Shop`.`Orders`", ""), model("b", "`my-project`.`Shop`.`orders`", "")))
	w.take("dbt", ".")
	w.take("openlineage", "events.jsonl")
	w.expect(w.all(catalog.Table), "[table:bigquery/my-project.Shop.Orders table:bigquery/my-project.Shop.orders]")
}
