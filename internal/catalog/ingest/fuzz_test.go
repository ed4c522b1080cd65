package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/store"
)

// importSeeds hold a kind, a file and its content.
var importSeeds = [][3]string{
	{"dbt", "manifest.json", manifest("postgres", model("a", `d.s."A"`, `, "tags": ["x"], "config": {"meta": {"owner": "@ana"}}, "columns": {"id": {"description": "Key"}}`),
		model("b", "d.s.b", `, "depends_on": {"nodes": ["model.shop.a"]}, "deprecation_date": "2027-06-01"`))},
	{"openlineage", "events.jsonl", `{"eventType": "COMPLETE", "eventTime": "2027-01-14T01:00:00Z", "run": {"runId": "1"}, "job": {"namespace": "n", "name": "j", "facets": {"sql": {"query": "select 1"}}},` +
		`"inputs": [{"namespace": "postgres://h:5432", "name": "d.s.t", "facets": {"schema": {"fields": [{"name": "id", "type": "int"}]}}}], "outputs": [{"namespace": "s3://b", "name": "k/x"}]}`},
	{"superset", "export/charts/c.yaml", "uuid: c\nslice_name: Orders\nviz_type: table\ndataset_uuid: s\ncertified_by: Finance\n"},
	{"superset", "export/datasets/d/s.yaml", "uuid: s\ndatabase_uuid: d\nschema: mart\ntable_name: v\nsql: select * from a join b.c using (id)\ncolumns: [{column_name: id, type: BIGINT}]\n"},
	{"querylog", "queries.csv", "user,query,created\nana,\"with a as (select 1 from s.t) insert into \"\"U\"\" select * from a, `p.d.t`\",2027-01-14 10:00:00 Europe/Berlin\n"},
	{"querylog", "log.json", `{"timestamp":"2027-01-14 16:17:30.394 UTC","user":"bo","dbname":"shop","error_severity":"LOG","message":"statement: table s.t; select $q$ $q$ from u"}`},
	{"posts", "post.md", "---\ntitle: \"Churn: why\"\nauthors: [ana@example.com]\ntags: a, b\ncreated_at: 2027-01-02\nuses: [table:mart.orders]\n---\nIt is the price.\n"},
	{"csv", "people.csv", "name;email;login;teams;manager;left\nAna;ana@example.com;aone;Growth|Finance;bo@example.com;2026-12-31\nBo;bo@example.com;;;;\n"},
	{"csv", "boards.csv", "name,kind,platform,url,owners,tags,status,updated\nSales,,Tableau,https://example.com/1,ana,x;y,certified,2027-01-14\nd.s.t,table,postgres,,,,,\n"},
	{PushKind, "body", `{"origin": "o", "nodes": [{"id": "dashboard:t/a", "name": "A", "owners": ["ana"]}, {"id": "table:s.t", "columns": [{"name": "id"}]}],` +
		`"edges": [{"from": "dashboard:t/a", "relation": "derived_from", "to": "table:s.t"}], "reads": [{"node": "dashboard:t/a", "person": "bo", "count": 2}]}`},
}

const supersetExport = `-- export/metadata.yaml --
{version: 1.0.0, type: Slice}
-- export/databases/d.yaml --
{uuid: d, database_name: Lake, sqlalchemy_uri: "trino://host/hive"}
-- export/datasets/d/s.yaml --
{uuid: s, database_uuid: d, table_name: t}
-- export/charts/c.yaml --
{uuid: c, slice_name: C, dataset_uuid: s}
`

// An import that fails names its file, or an entry that the catalog refused, and leaves nothing. One that works changes nothing the second time.
func FuzzImports(f *testing.F) {
	for i, seed := range importSeeds {
		f.Add(uint8(i), seed[2])
	}
	s := must(store.Open(f.Context(), f.TempDir()))
	c := must(catalog.Open(s, func() time.Time { return now }))
	f.Cleanup(func() { _, _ = c.Close(), s.Close() })
	f.Fuzz(func(t *testing.T, pick uint8, content string) {
		seed := importSeeds[int(pick)%len(importSeeds)]
		w := worldOn(t, c, supersetExport)
		w.write(seed[1], content)
		root, _, _ := strings.Cut(seed[1], "/")
		try := func() (*Result, error) {
			if seed[0] == PushKind {
				return w.Push(t.Context(), strings.NewReader(content))
			}
			return w.try(seed[0], root)
		}
		before := w.all("")
		first, err := try()
		if err != nil {
			if w.expect(w.all(""), before); content == seed[2] || !strings.Contains(err.Error(), root) && !strings.Contains(err.Error(), "nothing was changed") {
				t.Errorf("%s: %v", root, err)
			}
			return
		}
		defer func() { must(c.Replace(t.Context(), catalog.Snapshot{Origin: first.Origin}, true)) }()
		if again, err := try(); err != nil || again.Added+again.Changed+again.Removed > 0 {
			t.Errorf("%s, again: %+v, %v", root, again, err)
		}
	})
}

// Only a table is written with the schema s, so a regular expression can tell what the statement reads.
func FuzzTablesOfAQuery(f *testing.F) {
	forms := map[byte][]string{
		'Q': {"select V from T", "select V, V from T where V order by V, V", "with w as (Q), x (a, b) as (Q) select V from w, T join x on V", "(Q) union all (Q)",
			"select V from T group by V, V having V limit 1", "select distinct on (V) V from T for update", "values (V, V), (V, V)"},
		'T': {"s.N", "s.N a, T", "T left join s.N on V", "T join s.N using (a, b)", "(Q) as b (c, d)", "(s.N cross join T)", "s.N, lateral (Q) l",
			"unnest(V, V) with ordinality u, s.N", "only s.N", "s.N /* from c */ -- , d\n"},
		'V': {"a.b", "'from e, f'", "extract(year from V)", "V is not distinct from V", "(Q)", "V in (Q)", "coalesce(V, V)", "array[V, V]", "case when V then V else V end",
			"cast(V as timestamp with time zone)", "sum(V) filter (where V) over (partition by V, V order by V)", "a.from", "trim(both V from V)", "exists (Q)"},
	}
	for i := range byte(20) {
		f.Add([]byte{i, 3 * i, 5 * i, 7 * i, i + 1, i + 2})
	}
	tableName := regexp.MustCompile(`\bs\.t\d+`)
	f.Fuzz(func(t *testing.T, choices []byte) {
		sql := "Q"
		for step := 0; strings.ContainsAny(sql, "QTVN"); step++ {
			at, form := strings.IndexAny(sql, "QTVN"), fmt.Sprint("t", step)
			if options := forms[sql[at]]; options != nil {
				if form = options[0]; step < min(len(choices), 40) {
					form = options[int(choices[step])%len(options)]
				}
			}
			sql = sql[:at] + form + sql[at+1:]
		}
		var got []string
		for _, s := range Statements(sql) {
			got = append(got, s.Reads...)
		}
		if want := tableName.FindAllString(sql, -1); !slices.Equal(got, want) && !strings.HasPrefix(sql, "values") {
			t.Errorf("%s\n got %v\nwant %v", sql, got, want)
		}
	})
}
