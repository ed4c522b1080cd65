package ingest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

func TestANamespaceKeepsNoLogin(t *testing.T) {
	w := newWorld(t, `-- e.json --
{"eventTime": "2027-01-14T01:00:00Z", "job": {"namespace": "https://etl:hunter2@airflow", "name": "j"}, "eventType": "START", "inputs": [
  {"namespace": "jdbc:sqlserver://db:1433;user=etl;password=a@hunter2", "name": "shop.dbo.a"}, {"namespace": "postgres://db?password=a@hunter2", "name": "shop.s.b"},
  {"namespace": "abfss://raw@lake.example", "name": "c"}, {"namespace": "abfss://clean@lake.example", "name": "c"}]}`)
	w.take("openlineage", "e.json")
	w.expect(w.all(catalog.Table), "[table:abfss/clean@lake.example/c table:abfss/raw@lake.example/c table:postgres/shop.s.b table:sqlserver/shop.dbo.a]")
	for _, id := range w.all("") {
		if text := string(must(json.Marshal(w.node(catalog.ID(id))))); strings.Contains(text, "hunter2") {
			t.Error(text)
		}
	}
}

func TestATableRestsOnAllThatFilledIt(t *testing.T) {
	w := newWorld(t, "")
	for _, day := range [][2]string{
		{"insert into d.s.t select * from d.s.pay", "[pay]"},
		{"insert into d.s.t select * from d.s.open", "[open pay]"},
		{"create table if not exists d.s.t as select * from d.s.open", "[open pay]"},
		{"create or replace table d.s.t as select * from d.s.open", "[open]"},
	} {
		w.write("log.csv", "user,query\netl,"+day[0]+"\n")
		w.take("querylog", "log.csv")
		w.expect(w.inputs("table:sql/d.s.t"), day[1])
	}
}

func TestAPostRestsOnWhatIsDefinedLater(t *testing.T) {
	w := newWorld(t, "-- p/a.md --\n---\nmetrics: [Pay]\n---\n")
	w.take("posts", "p")
	must(w.Catalog.Replace(t.Context(), catalog.Snapshot{Origin: catalog.ProjectOrigin, Nodes: []catalog.Node{{ID: "metric:pay"}}}, false))
	w.expect(w.inputs("post:p/a"), "[pay]")
}

func TestAPrivatePostStaysOutHoweverItIsSaved(t *testing.T) {
	w := newWorld(t, "-- p/a.md --\n# Open\n")
	w.write("p/mac.md", "---\rprivate: true\r---\rText")
	w.write("p/pasted.md", "---\ntitle: Pay\nprivate:\u00a0true\n---\nText")
	w.take("posts", "p")
	w.expect(w.all(catalog.Post), "[post:p/a]")
}

func TestAPostsKeysCanBeAliases(t *testing.T) {
	w := newWorld(t, "-- p/a.md --\n---\ntags: &all [&one pay]\nmetrics: *all\nsources: [*one]\n---\n-- p/b.md --\n---\nhidden: &yes true\nprivate: *yes\n---\n")
	w.take("posts", "p")
	must(w.Catalog.Replace(t.Context(), catalog.Snapshot{Origin: catalog.ProjectOrigin, Nodes: []catalog.Node{{ID: "metric:pay"}, {ID: "source:pay"}}}, false))
	w.expect(w.inputs("post:p/a"), "[pay pay]", w.all(catalog.Post), "[post:p/a]")
}

func TestOnlyTheWarehousesOwnTablesAreLeftOutOfALog(t *testing.T) {
	w := newWorld(t, `-- log.csv --
user,query
etl,"insert into d.s.t select * from pg_prod.hr.a, d.pg_copy.b, d.raw.pg_pay, pg_class, d.pg_catalog.pg_type, d.information_schema.tables, system.runtime.nodes"
`)
	w.take("querylog", "log.csv")
	w.expect(w.inputs("table:sql/d.s.t"), "[a b pg_pay]")
}
