package ingest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestFoodDeliveryAsAFileAndAsPushes(t *testing.T) {
	events := strings.ReplaceAll(string(must(os.ReadFile(fixture.PublicFile(t, "openlineage/events.template.json")))), "{{RUN_START_TIME}}", "2027-01-14T22:00:00.000Z")
	events = regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllString(events, "2027-01-14T22:10:00.000Z")
	for _, way := range []string{"file", "pushes"} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t, "")
			if w.write("events.json", events); way == "file" {
				w.expect(w.take("openlineage", "events.json").Found, "map[datasets:13 events:26 jobs:13]")
			} else {
				var each []json.RawMessage
				w.expect(json.Unmarshal([]byte(events), &each), nil)
				for _, event := range each {
					must(w.PushLineage(t.Context(), strings.NewReader(string(event)), w.memory))
				}
			}
			const job, table = "job:openlineage/food_delivery/etl_orders_7_days", "table:postgres/food_delivery.public.orders_7_days"
			w.expect(len(w.all(catalog.Job)), 13, len(w.all(catalog.Table)), 13, w.inputs(job), "[categories menu_items menus orders]", w.linked(table, catalog.Produces, catalog.In), "[etl_orders_7_days]")
			w.expect(w.node(table).Updated.UTC(), "2027-01-14 22:10:00 +0000 UTC", strings.HasPrefix(w.node(job).Details.Definition, "INSERT INTO orders_7_days"), true)
			w.expect(w.columns("table:postgres/food_delivery.public.menus")[0], "id:INTEGER:The unique ID of the menu.")
		})
	}
}

func TestAJobsLatestRunHasTheSay(t *testing.T) {
	w := newWorld(t, "")
	push := func(state, run string, hour int, ends string) {
		must(w.PushLineage(t.Context(), strings.NewReader(fmt.Sprintf(`{"eventType": %q, "eventTime": "2027-01-14T%02d:00:00.123456", "run": {"runId": %q}, "job": {"namespace": "n", "name": "j"}%s}`, state, hour, run, ends)), w.memory))
	}
	end := func(side, name, more string) string {
		return fmt.Sprintf(`, %q: [{"namespace": "trino://user:secret@host:8080", "name": "hive.s.%s"%s}]`, side, name, more)
	}
	const job, out = "job:openlineage/n/j", "table:trino/hive.s.out"
	push("START", "1", 1, end("inputs", "a", "")+end("outputs", "out", `, "facets": {"schema": {"fields": [{"name": "x"}]}}`))
	push("COMPLETE", "1", 2, end("inputs", "b", ""))
	w.expect(w.inputs(job), "[a b]", w.node(out).Updated.UTC().Hour(), 2, w.columns(out), "[x]", w.node(out).Details.Clusters, "[host:8080]")
	push("START", "2", 5, "")
	w.expect(w.inputs(job), "[a b]")
	push("FAIL", "2", 6, end("inputs", "c", "")+end("outputs", "out", ""))
	push("START", "0", 0, end("inputs", "late", ""))
	w.expect(w.inputs(job), "[c]", w.node(out).Updated.UTC().Hour(), 2, w.node(job).Details.Properties["Last run"], "failed 2027-01-14 06:00 UTC")
	push("COMPLETE", "3", 7, end("outputs", "out", `, "facets": {"lifecycleStateChange": {"lifecycleStateChange": "DROP"}}`))
	w.expect(w.graph().Has(out), false)
}

func TestFilesThatAreATableGoByItsName(t *testing.T) {
	w := newWorld(t, `-- e.json --
[{"eventTime": "2027-01-14T01:00:00+01:00", "job": {"namespace": "n", "name": "j"}, "inputs": [{"namespace": "s3a://lake", "name": "/Raw/orders"}],
  "outputs": [{"namespace": "s3://lake", "name": "w/orders", "facets": {"symlinks": {"identifiers": [{"namespace": "hive://meta:9083", "name": "mart.Orders", "type": "TABLE"}]}}}]}]`)
	w.take("openlineage", "e.json")
	w.expect(w.all(catalog.Table), "[table:hive/mart.orders table:s3/lake/Raw/orders]")
}

func TestSpacesAroundNamesMakeNoOtherEntry(t *testing.T) {
	w := newWorld(t, `-- e.jsonl --
{"eventTime": "2027-01-14T01:00:00Z", "job": {"namespace": "n", "name": "j"}, "outputs": [{"namespace": "s3://lake", "name": "a"}, {"namespace": "trino://host", "name": "hive.s.t"}]}
{"eventTime": "2027-01-14T02:00:00Z", "job": {"namespace": " n ", "name": " j "}, "outputs": [{"namespace": " s3://lake ", "name": " a "},
  {"namespace": "trino://host ", "name": " hive.s.t ", "facets": {"dataQualityMetrics": {"rowCount": "1200"}}}]}`)
	w.take("openlineage", "e.jsonl")
	w.expect(w.all(catalog.Job), "[job:openlineage/n/j]", w.all(catalog.Table), "[table:s3/lake/a table:trino/hive.s.t]", *w.node("table:trino/hive.s.t").Details.Rows, 1200)
}
