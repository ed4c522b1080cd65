package ingest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

func TestSuperset(t *testing.T) {
	w := newWorld(t, `-- x/dashboard_export_20270114T101500/metadata.yaml --
{version: 1.0.0, type: Dashboard}
-- x/dashboard_export_20270114T101500/databases/Lake.yaml --
{uuid: d, database_name: Lake, sqlalchemy_uri: "trino://bi:p@ss/word@host:8080/hive", extra: {}}
-- x/dashboard_export_20270114T101500/datasets/Lake/orders.yaml --
{uuid: s1, database_uuid: d, catalog: null, schema: mart, table_name: orders, sql: null, columns: [{column_name: id, type: BIGINT, expression: null}, {column_name: twice, expression: id * 2}]}
-- x/dashboard_export_20270114T101500/datasets/Lake/joined.yaml --
{uuid: s2, database_uuid: d, schema: mart, table_name: joined, sql: "select * from orders join iceberg.crm.users using (id) where {{ filter_values('x') }}"}
-- x/dashboard_export_20270114T101500/charts/Orders_7.yaml --
{uuid: c1, slice_name: Orders, viz_type: table, dataset_uuid: s1, params: {metrics: [count]}}
-- x/dashboard_export_20270114T101500/charts/2026_8.yaml --
{uuid: c2, slice_name: '2026', dataset_uuid: s2}
-- x/dashboard_export_20270114T101500/dashboards/Sales_3.yaml --
{uuid: b, dashboard_title: Sales, slug: null, certified_by: Finance, published: true, position: {DASHBOARD_VERSION_KEY: v2,
  CHART-a: {type: CHART, meta: {uuid: c1, chartId: 7}}, CHART-b: {type: CHART, meta: {uuid: c2}}, ROW-a: {type: ROW, meta: {}}}}
`)
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	w.expect(packer.AddFS(os.DirFS(w.Dir+"/x")), nil, packer.Close(), nil)
	w.write("export.zip", archive.String())
	w.expect(w.take("superset", "export.zip").Found, "map[charts:2 dashboards:1 databases:1 datasets:2]", w.take("superset", "x").Changed, 0)
	board := w.node("dashboard:superset/b")
	w.expect(board.URL, "https://bi.example.com/superset/dashboard/3/", board.Status, catalog.Certified, w.inputs(board.ID), "[2026 Orders]", w.node("chart:superset/c1").URL, "https://bi.example.com/explore/?slice_id=7")
	w.expect(w.all(catalog.Table), "[table:trino/hive.mart.orders table:trino/iceberg.crm.users]", w.inputs("chart:superset/c2"), "[orders users]", w.columns("table:trino/hive.mart.orders"), "[id:BIGINT]")
}

func TestASupersetExportThatWasUnpackedAndZippedAgain(t *testing.T) {
	w := newWorld(t, "")
	const root = `dashboards\dashboard_export_20270114T101500 (1)\` // as Windows writes it
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	for name, content := range map[string]string{
		root + `metadata.yaml`:            "{version: 1.0.0, type: Dashboard}",
		root + `charts\Orders_7.YAML`:     "{uuid: c, slice_name: Orders}",
		root + `dashboards\Sales_3.yaml`:  "{uuid: b, dashboard_title: Sales, position: {CHART-a: {type: CHART, meta: {uuid: c}}}}",
		"__MACOSX/charts/._Orders_7.yaml": "\x00\x05",
	} {
		must(io.WriteString(must(packer.Create(name)), content))
	}
	w.expect(packer.Close(), nil)
	w.write("dashboards.zip", archive.String())
	w.expect(w.take("superset", "dashboards.zip").Found, "map[charts:1 dashboards:1]", w.inputs("dashboard:superset/b"), "[Orders]", w.node("chart:superset/c").URL, "https://bi.example.com/explore/?slice_id=7")
}

func TestPostgresLogs(t *testing.T) {
	const before, after = `2027-01-14 16:17:30.392 CET,"ana","shop",1,"127.0.0.1:3",6b.30,1,"idle",2027-01-14 16:17:30 CET,3/2,0,`, `,,,,,,,,,"psql","client backend",,0` + "\n"
	w := newWorld(t, "-- log/a.csv --\n"+
		before+`LOG,00000,"statement: select ""a""`+"\n"+`from s.t, pg_class"`+after+
		before+`LOG,00000,"duration: 0.027 ms  execute <unnamed>: select 1 from s.t"`+after+
		before+`LOG,00000,"duration: 0.027 ms  bind <unnamed>: select 1 from s.t"`+after+
		before+`ERROR,42P01,"relation ""nope"" does not exist"`+after+
		before+`LOG,00000,"statement: create temp table staged as select * from s.t; insert into daily select * from staged"`+after+`-- log/b.json --
{"timestamp":"2027-01-14 16:17:30.394 UTC","user":"bo","dbname":"shop","error_severity":"LOG","message":"statement: table s.t"}
{"timestamp":"2027-01-14 16:17:30.394 UTC","user":"svc","dbname":"shop","error_severity":"LOG","message":"statement: table s.t","application_name":"noctua"}
{"timestamp":"2027-01-14 16:17:30.394 UTC","error_severity":"LOG","message":"checkpoint starting: time"}
`)
	for range 2 { // which must not count anything twice
		w.take("querylog", "log")
		w.expect(w.all(catalog.Table), "[table:postgres/shop.public.daily table:postgres/shop.s.t]", w.readers("table:postgres/shop.s.t"), "[ana:3 bo:1]", w.inputs("table:postgres/shop.public.daily"), "[t]")
	}
}

func TestALogInBothFormsCountsOnce(t *testing.T) {
	w := newWorld(t, "-- log/notes.txt --\n")
	gzipped := func(text string) string {
		var packed bytes.Buffer
		z := gzip.NewWriter(&packed)
		must(z.Write([]byte(text)))
		must(0, z.Close())
		return packed.String()
	}
	const asCSV = `2027-01-14 16:17:30.392 UTC,"ana","shop",1,,6b.30,1,"idle",,3/2,0,LOG,00000,"statement: table s.t",,,,,,,,,"psql"` + "\n"
	const asJSON = `{"timestamp":"2027-01-14 16:17:30.392 UTC","user":"ana","dbname":"shop","error_severity":"LOG","message":"statement: table s.t"}`
	for name, text := range map[string]string{
		"a.csv": asCSV, "a.json": asJSON, "b.csv.gz": gzipped(asCSV), "b.json.gz": gzipped(asJSON), "c.csv": asCSV, "c.json.gz": gzipped(asJSON), "d.csv.gz": gzipped(asCSV),
	} {
		w.write("log/"+name, text)
	}
	w.take("querylog", "log")
	w.expect(w.readers("table:postgres/shop.s.t"), "[ana:4]")
}

func TestTrinoHistory(t *testing.T) {
	w := newWorld(t, `-- log/queries.csv --
"query_id","state","user","source","query","created","end"
"1","FINISHED","ana","trino-cli","SELECT * FROM hive.mart.Orders","2027-01-14 23:30:00.123 America/New_York","2027-01-14 23:31:00.123 America/New_York"
"2","FAILED","ana","trino-cli","SELECT * FROM hive.mart.typo","2027-01-14 10:00:00.123 UTC",""
-- log/events.jsonl --
{"metadata": {"query": "INSERT INTO daily SELECT * FROM recent", "queryState": "FINISHED"}, "context": {"user": "etl", "catalog": "hive", "schema": "mart"}, "createTime": "2027-01-14T02:00:00.123Z", "ioMetadata": {"inputs": [{"catalogName": "hive", "schema": "mart", "table": "orders"}], "output": {"catalogName": "hive", "schema": "mart", "table": "daily"}}}
`)
	w.take("querylog", "log")
	const orders = "table:trino/hive.mart.orders"
	w.expect(w.inputs("table:trino/hive.mart.daily"), "[orders recent]", w.readers(orders), "[ana:1]", w.node(orders).LastRead.UTC().Day(), 15, len(w.all(catalog.Table)), 3)
}

const png = "\x89PNG\r\n\x1a\n\x00\x00"

func TestListsAndPosts(t *testing.T) {
	w := newWorld(t, `-- lists/people.csv --
Name;E-mail;Login;Team;Left;Shoe size
Ana One;Ana@example.com;aone;Growth;;38
Bo Two;bo@example.com;;Growth|Finance;2026-12-31;44
-- lists/teams.csv --
team,description,pins
Growth,Grows,"Sales, by month; table:mart.orders"
-- lists/boards.csv --
name,kind,platform,url,owner,thumbnail,tables
"Sales, by month",,Tableau,https://t.example.com/1,aone,sales.png,mart.orders
shop.mart.orders,table,postgres,,,,
-- lists/usage.csv --
date,user,dashboard,views
2027-01-14,aone,"Sales, by month","1,200"
14/01/2027,ana@example.com,"sales, by month",3.0E+00
2027-01-14,bo@example.com,Gone,1
-- posts/2027/churn.md --
---
Title: "Churn: why"
authors: [Ana One]
tags: churn, retention
created_at: 2027-01-02
tables: [shop.mart.orders]
layout: {wide: true}
---
It is the price.
-- posts/plain.md --
# No front matter
---
-- posts/draft.md --
---
draft: true
---
`)
	w.write("lists/sales.png", png)
	w.take("csv", "lists")
	notes := strings.Join(w.take("csv", "lists").Notes, "\n")
	const board = "dashboard:tableau/sales, by month"
	w.expect(strings.Contains(notes, `lists/usage.csv:4: the catalog has no dashboard "Gone"`), true, strings.Contains(notes, `"shoe_size"`), true)
	w.expect(w.readers(board), "[Ana One:1203]", w.node(board).Owners[0].Name, "Ana One", w.node(board).HasThumbnail, true, w.inputs(board), "[orders]", w.node("person:bo@example.com").Left, true)
	w.expect(w.linked("team:growth", catalog.MemberOf, catalog.In), "[Ana One Bo Two]", w.linked("team:growth", catalog.Pins, catalog.Out), "[Sales, by month orders]", w.node("team:growth").Details.Description, "Grows")
	w.write("posts/private.md", "---\rprivate: true\r---\rSaved with an old Mac's line ends.\r")
	w.take("posts", "posts")
	post := w.node("post:posts/2027/churn")
	w.expect(len(w.all(catalog.Post)), 2, post.Name, "Churn: why", post.Details.Body, "It is the price.", len(post.Tags), 2, w.inputs(post.ID), "[orders]", w.linked(post.ID, catalog.CreatedBy, catalog.Out), "[Ana One]")
	w.expect(w.node("post:posts/plain").Name, "No front matter")
}

func TestABadImportNamesItsPlaceAndChangesNothing(t *testing.T) {
	w := newWorld(t, "")
	good := model("a", "d.s.a", "")
	const event = `{"eventTime": "2027-01-14T01:00:00Z", "job": {"namespace": "n", "name": "j"}}` + "\n"
	for _, c := range [][4]string{
		{"dbt", "m.json", manifest("postgres", good, good, `"x": {"a": 1,`+"\n}"), "m.json:4: this is not valid JSON"},
		{"dbt", "m.json", manifest("postgres", good, good)[:250], "m.json:2: it ends too soon"},
		{"dbt", "m.json", manifest("postgres", good, `"x": {"resource_type": "model"}`), "m.json:2: x, which ends here: it has no `name`"},
		{"dbt", "m.json", `{"nodes": []}`, "m.json:1: expected {"},
		{"dbt", "m.json", `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}}`, "this is not dbt's manifest.json"},
		{"dbt", "m.json", "", "m.json:1: it ends too soon"},
		{"openlineage", "e.jsonl", event + `{"eventTime": "{{START}}"}`, "e.jsonl:2: event 2, which ends here: `eventTime`: \"{{START}}\" is not a date"},
		{"openlineage", "e.jsonl", event + `{"eventTime": "2027-01-14T01:00:00Z"}`, "it has no `job`"},
		{"openlineage", "e.jsonl", event + "]", "e.jsonl:2: this is not valid JSON"},
		{"openlineage", "e.jsonl", event + strings.Repeat(`{"a":`, 20_000), "exceeded max depth"},
		{"openlineage", "e.jsonl", "\x1f\x8b\x08\x00", "e.jsonl: it cannot be unzipped"},
		{"superset", "x.zip", "text", "x.zip: zip: not a valid zip file"},
		{"querylog", "q.csv", "user,query,created\nana,select * from a,2027-01-14\nbo,select * from b,01/02/2027\n", `q.csv:3: "01/02/2027" could be 2027-01-02 or 2027-02-01`},
		{"querylog", "q.csv", "who,what\nana,select 1\n", "there is no column named query"},
		{"posts", "p.md", "---\ntitle: a: b\n---\n", "p.md: its front matter cannot be read"},
		{"posts", "p.md", "+++\ndraft = true\n+++\n", "p.md:1: its front matter is TOML"},
		{"posts", "p.md", "---\ntitle: a\n", "p.md:1: its front matter never ends"},
		{"posts", "p.md", "---\nuses:\n  - metric: pay\n---\n", "p.md:3: `uses` must hold only names"},
		{"posts", "p.md", "---\nmetrics: [[pay]]\n---\n", "p.md:2: `metrics` must hold only names"},
		{"posts", "p.md", "---\ntables: {hr.pay: by grade}\n---\n", "p.md:2: `tables` must hold only names"},
		{"posts", "p.md", "---\nprivate: on\n---\n", "p.md:2: `private` must be true or false"},
		{"posts", "p.md", "---\ndraft: {until: May}\n---\n", "p.md:2: `draft` must be true or false"},
		{"csv", "l.csv", "name,url\nA,https://example.com\nB,javascript:alert(1)\n", "l.csv:3: `url` is"},
		{"csv", "l.csv", "name,url\nA,https://example.com\na,https://example.com/2\n", "l.csv:3: dashboard:other/a is also at l.csv:2"},
		{"csv", "l.csv", "name,thumbnail\nA,../outside.png\n", "nothing is fetched from elsewhere"},
		{"csv", "l.csv", "name,thumbnail\nA,l.csv\n", "it is not a PNG"},
		{"csv", "l.csv", "name,email\n", "l.csv: it has no rows"},
		{"csv", "l.csv", "colour,size\nred,1\n", "the columns fit no list"},
	} {
		w.write(c[1], c[2])
		if _, err := w.try(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%s of %.60q:\n got %v\nwant %s", c[0], c[2], err, c[3])
		}
	}
	whole := strings.TrimSpace(manifest("postgres", good))
	for end := range len(whole) {
		w.write("m.json", whole[:end])
		if _, err := w.try("dbt", "m.json"); err == nil || !strings.Contains(err.Error(), "it ends too soon") {
			t.Errorf("%q: %v", whole[:end], err)
		}
	}
	w.expect(w.all(""), "[]")
}

type letters struct{}

func (letters) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("a"), len(p))), nil }

func TestAnEndlessEntryIsRefused(t *testing.T) {
	w := newWorld(t, "")
	_, err := w.PushLineage(t.Context(), io.MultiReader(strings.NewReader(`{"a": "`), letters{}), w.memory)
	w.expect(errors.Is(err, ErrTooLarge), true, err, "body:1: one entry takes more than 32 MB, which is the limit")
}

func TestPush(t *testing.T) {
	w := newWorld(t, "")
	w.Engine = Home{Platform: "trino", Database: "hive"}
	push := func(body string) error {
		var zipped bytes.Buffer
		packer := gzip.NewWriter(&zipped)
		w.expect(must(packer.Write([]byte("\ufeff"+body))), len(body)+3, packer.Close(), nil)
		_, err := w.Push(t.Context(), &zipped)
		return err
	}
	w.expect(push(`{"origin": "project", "nodes": [{"id": "dashboard:Tableau/A", "name": "A", "owners": ["Ana@example.com"]}, {"id": "table:Mart.Orders"}],
		"edges": [{"from": "dashboard:tableau/a", "relation": "derived_from", "to": "table:presto/hive.mart.ORDERS"}], "reads": [{"node": "dashboard:tableau/a", "person": "bo"}]}`), nil)
	w.expect(w.inputs("dashboard:tableau/a"), "[orders]", w.node("dashboard:tableau/a").Origins, "[push:project]", w.readers("dashboard:tableau/a"), "[bo:1]")
	w.expect(push(`{"origin": "project", "remove": ["table:mart.orders"], "nodes": [{"id": "chart:x"},`+"\n"+`{"id": "chart:y", "title": ""}]}`), `body:2: nodes[1]: json: unknown field "title"`, len(w.all(catalog.Table)), 1)
	w.expect(push(`{"origin": "project", "remove": ["table:mart.orders"]}`), nil, w.all(catalog.Table), "[]", w.all(catalog.Chart), "[]")
}
