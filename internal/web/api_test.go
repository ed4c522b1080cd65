package web

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gin-gonic/gin"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// apiProject has undefined numbers, blank values, a broken experiment and a destination that fails.
func apiProject() string {
	text := `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, subjects: {user: user}, dimensions: [shop], complete: all}
  log: {file: log.csv, time: day, subjects: {user: user}, assignments: {experiment: test, variant: arm}, dimensions: [device], complete: all}
  lost: {file: lost.csv, time: day, subjects: {user: user}, assignments: {variant: arm}}
  sales: {file: sales.csv, time: day, dimensions: [region], complete: all}
metrics:
  orders: {source: orders, agg: count}
  revenue: {source: orders, agg: sum, of: amount}
  refunds: {source: orders, agg: count, where: amount < 0, better: lower}
  per_refund: {formula: revenue / refunds}
  sold: {source: sales, agg: sum, of: amount}
  mean_sale: {source: sales, agg: avg, of: amount}
experiments:
  one: {assignments: log, variants: {control: 50, new: 50}, start: 2027-01-01, end: 2027-01-08, goals: [revenue], guardrails: [{metric: refunds, margin: 2%}], metrics: [per_refund], dimensions: [device]}
  two: {assignments: log, variants: [control, new], start: 2027-01-01, goals: [revenue]}
  later: {assignments: log, variants: [control, new], start: 2028-01-01, goals: [orders]}
  broken: {assignments: lost, variants: [control, new], goals: [orders]}
reports:
  daily: {metrics: [revenue, per_refund], by: [shop], periods: [week, mtd], compare: [yoy], trend: {weeks: 2}, schedule: "0 8 * * *", deliver: [{file: out/daily.csv}]}
  stuck: {metrics: [orders], deliver: [{file: a-file/daily.csv}]}
-- a-file --
-- sales.csv --
day,region,amount
2027-01-01,north,1.5
2027-01-01,north,2
2027-01-02,,4
2027-01-02,=1+1,8
`
	orders, log := "-- orders.csv --\nday,user,shop,amount\n", "-- log.csv --\nday,user,test,arm,device\n"
	for i := range 400 {
		arms := []string{"control", "new"}
		log += fmt.Sprintf("2027-01-0%d,%d,one,%s,d%d\n2027-01-0%[1]d,%[2]d,two,%[5]s,d0\n", 1+i%7, i, arms[i%2], i%3, arms[i/2%2])
		orders += fmt.Sprintf("2027-01-%02d,%d,%s,%d\n2026-12-%02[1]d,%[2]d,a,%[4]d\n", 1+i%10, i, []string{"a", "b", ""}[i%3], 1+i%17)
	}
	return text + orders + log
}

// contract holds a site's answers against its OpenAPI document, with a validator that had no part in writing it.
type contract struct {
	*site
	document *openapi3.T
	schemas  *jsonschema.Compiler
	// answered has the ids of the operations that have succeeded.
	answered map[string]bool
}

func (s *site) contract() *contract {
	s.t.Helper()
	text := s.get("/api/v1/openapi.json")
	document, err := openapi3.NewLoader().LoadFromData([]byte(text))
	if err != nil {
		s.t.Fatal(err)
	}
	c := &contract{s, document, jsonschema.NewCompiler(), map[string]bool{}}
	c.schemas.AssertFormat()
	if err := c.schemas.AddResource("urn:openapi", c.parse(text)); err != nil {
		s.t.Fatal(err)
	}
	return c
}

func (c *contract) parse(text string) any {
	c.t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		c.t.Fatalf("%v in %s", err, text)
	}
	return value
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// call sends a request, which is a POST if it has a body, and checks the answer's status and form.
func (c *contract) call(status int, path, body string, headers ...string) answer {
	c.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	a := c.ask(method, path, body, headers...)
	if a.status != status {
		c.t.Errorf("%s %s: status %d, not %d: %.600s", path, body, a.status, status, a.body)
		return a
	}
	for pattern, item := range c.document.Paths.Map() {
		operation := item.GetOperation(method)
		if operation == nil || !regexp.MustCompile("^"+pathParameter.ReplaceAllString(pattern, "[^/?]+")+`(\?|$)`).MatchString(path) {
			continue
		}
		validate := func(part, text string) {
			c.t.Helper()
			escaped := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(pattern)
			schema, err := c.schemas.Compile(fmt.Sprintf("urn:openapi#/paths/%s/%s/%s/content/application~1json/schema", escaped, strings.ToLower(method), part))
			if err == nil {
				err = schema.Validate(c.parse(text))
			}
			if err != nil {
				c.t.Errorf("%s %s: %s: %.1500v", path, body, part, err)
			}
		}
		response := fmt.Sprint(status)
		if status >= 400 {
			response = "default"
		} else if c.answered[operation.OperationID] = true; body != "" {
			validate("requestBody", body)
		}
		kind, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
		if described := operation.Responses.Value(response); described == nil || a.body != "" && described.Value.Content[kind] == nil {
			c.t.Errorf("%s: the document has no answer %s of type %s", path, response, kind)
		} else if kind == jsonType {
			validate("responses/"+response, a.body)
		}
		return a
	}
	c.t.Errorf("the document has no %s %s", method, path)
	return a
}

func TestOpenAPIDocumentIsTrue(t *testing.T) {
	t.Parallel()
	c := newSite(t, apiProject()).contract()
	if err := c.document.Validate(t.Context()); err != nil {
		t.Error(err)
	}
	const exploration = `"metrics": ["revenue", "per_refund"], "by": ["shop"], "compare": "yoy", "top": 1`
	for _, ask := range []struct {
		status           int
		path, body       string
		field, wantValue string
	}{
		{200, "/openapi.json", "", "openapi", "3.1.0"},
		{200, "/query", `{"metrics": ["per_refund"], "by": ["shop"], "grain": "week", "compare": ["wow"]}`, "rows.0.per_refund", ""},
		{200, "/query", `{"metrics": ["orders"], "by": [], "where": "", "grain": "", "from": "", "to": ""}`, "rows.0.orders", "800"},
		{200, "/query?format=xlsx", `{"metrics": ["orders"]}`, "", ""},
		{200, "/query/sql", `{"metrics": ["orders"]}`, "statements.0.source", "orders"},
		{200, "/metrics", "", "metrics.#", "6"},
		{200, "/metrics/refunds", "", "lower_is_better", "true"},
		{200, "/metrics/per_refund/report?by=shop&as_of=2027-01-09", "", "as_of", "2027-01-09"},
		{200, "/metrics/revenue/lineage", "", "sources.0", "orders"},
		{200, "/metrics/orders/anomalies?by=shop&to=2027-01-09", "", "through", "2027-01-09"},
		{200, "/checks", "", "checks.#", "0"},
		{200, "/key-metrics", "", "metrics.0.metric", "revenue"},
		{200, "/explore", "{" + exploration + "}", "group_count", "3"},
		{200, "/explore", `{"metrics": ["sold"], "grain": "none"}`, "total.rows.0.sold", "15.5"},
		{200, "/explore/sql", "{" + exploration + "}", "steps.0.statements.0.source", "orders"},
		{200, "/explore/choices", "{" + exploration + "}", "dimensions.0", "shop"},
		{200, "/explore/values", `{"metrics": ["sold"], "dimension": "region", "search": "nor"}`, "values.0.rows", "2"},
		{200, "/explore/metrics", `{"search": "refund"}`, "matches", "2"},
		{200, "/experiments", "", `experiments.#(name=="one").subjects`, "400"},
		{200, "/experiments?definitions_only=true", "", `experiments.#(name=="one").subjects`, "0"},
		{200, "/experiments/one/scorecard?since_exposure=true", "", "scorecards.0.variants.0.subjects", "200"},
		{200, "/experiments/later/scorecard", "", "scorecards.0.experiment", "later"},
		{200, "/experiments/one/scorecard?format=html&history=true&bayes=true", "", "", ""},
		{200, "/experiments/one/sql", "", "", ""},
		{200, "/experiments/one/lineage", "", "sources.#", "2"},
		{200, "/experiments/one/sql?metric=refunds", "", "", ""},
		{404, "/experiments/one/sql?metric=sold", "", "error.code", "not_found"},
		{200, "/power/choices", "", "usual_subject", "user"},
		{200, "/interactions", "", "", ""},
		{200, "/power", `{"metrics": ["revenue"], "subject": "user", "days": 14, "as_of": "2027-01-10"}`, "metrics.0.metric", "revenue"},
		{200, "/reports/daily?as_of=2027-01-10", "", "report", "daily"},
		{200, "/reports/daily/lineage", "", "sources.0", "orders"},
		{200, "/jobs/report/daily/plan", "", "as_of", "2027-01-10"},
		{200, "/runs", `{"kind": "report", "name": "daily", "as_of": "2027-01-09"}`, "id", "1"},
		{200, "/runs", `{"kind": "report", "name": "stuck"}`, "status", "failed"},
		{200, "/runs/2/retry", `{}`, "deliveries.0.attempts", "2"},
		{200, "/runs?kind=report&limit=1", "", "older", "2"},
		{200, "/runs/2", "", "name", "stuck"},
		{200, "/runs/1/edition", "", "result.as_of", "2027-01-09"},
		{200, "/runs/1/edition?format=markdown", "", "", ""},
		{200, "/jobs/report/daily", "", "last_run.id", "1"},
		{200, "/reports", "", "reports.#", "2"},
		{200, "/sources", "", "sources.#", "4"},
		{200, "/sources/orders", "", "complete_through", "2027-01-10"},
		{200, "/builds", "", "nodes.#", "0"},
		{200, "/lineage", `{"eventTime": "2027-01-10T00:00:00Z", "job": {"namespace": "n", "name": "a"}}`, "added", "1"},
		{200, "/lineage/batch", `[{"eventTime": "2027-01-10T00:00:00Z", "job": {"namespace": "n", "name": "b"}}]`, "found.jobs", "1"},
		{200, "/catalog/push", `{"origin": "x", "nodes": [{"id": "chart:x/a"}]}`, "origin", "push:x"},
		{200, "/troubles", "", "runs.0.name", "stuck"},
		{404, "/experiments/none/scorecard", "", "error.code", "not_found"},
		{404, "/runs/x", "", "error.code", "not_found"},
		{413, "/query", `{"metrics": ["orders"], "grain": "day", "from": "2000-01-01", "to": "9000-01-01"}`, "error.code", "too_large"},
		{422, "/experiments/broken/scorecard", "", "error.code", "failed"},
		{400, "/power", `{"metrics": ["revenue"], "as_of": "soon"}`, "error.code", "invalid"},
	} {
		a := c.call(ask.status, apiRoot+ask.path, ask.body)
		if got := gjson.Get(a.body, ask.field); ask.field != "" && (!got.Exists() || got.String() != ask.wantValue) {
			t.Errorf("%s: %s is %q, not %q", ask.path, ask.field, got, ask.wantValue)
		}
		if ask.status == 200 && slices.Contains([]string{"/metrics", "/explore", "/interactions", "/power", "/runs/1/edition"}, ask.path) {
			for _, format := range []string{"csv", "xlsx", "markdown", "html"} {
				c.call(200, apiRoot+ask.path+"?format="+format, ask.body)
			}
		}
	}
	c.callCatalog()
	c.call(200, "/-/healthy", "")
	c.call(200, "/-/metrics", "")
	c.answered["evaluateFlag"], c.answered["evaluateFlags"] = true, true // ofrep_test.go holds them to the document

	var routes, described []string
	for _, route := range Handler(c.service, Options{}).(*gin.Engine).Routes() {
		if regexp.MustCompile(`^/(api|ofrep|-)/`).MatchString(route.Path) {
			routes = append(routes, route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
		}
	}
	for path, item := range c.document.Paths.Map() {
		for method, operation := range item.Operations() {
			if described = append(described, method+" "+path); !c.answered[operation.OperationID] {
				t.Errorf("no answer of %s %s was checked", method, path)
			}
		}
	}
	slices.Sort(routes)
	if slices.Sort(described); !slices.Equal(routes, described) {
		t.Errorf("the routes are\n%q\nand the document has\n%q", routes, described)
	}
}

func TestAPIRefusesWrongRequests(t *testing.T) {
	t.Parallel()
	c := newSite(t, apiProject()).contract()
	for _, ask := range [][3]string{
		{"/query", `{"metric": ["orders"]}`, `unknown field "metric"; did you mean "metrics"?`},
		{"/query", `{"metrics": "orders"}`, "metrics: expected a list, and found a JSON string"},
		{"/query", `{"metrics": ["orders"]} {}`, "send one object"},
		{"/query", `[]`, "must be a JSON object"},
		{"/query", `{"metrics": [`, "not valid JSON"},
		{"/query", `{}`, "needs a metric"},
		{"/query", `{"metrics": ["order"]}`, `did you mean "orders"?`},
		{"/query", `{"metrics": [""]}`, "metric"},
		{"/query", `{"metrics": ["orders"], "by": [""]}`, "by"},
		{"/query", `{"metrics": ["orders"], "by": ["shop", "shop"]}`, "two columns"},
		{"/query", `{"metrics": ["orders"], "grain": "weak"}`, `grain: unknown grain "weak"`},
		{"/query", `{"metrics": ["orders"], "from": "2027-02-30"}`, "from: "},
		{"/query", `{"metrics": ["orders"], "from": "2027-02-02", "to": "2027-02-01"}`, "after it ends"},
		{"/query", `{"metrics": ["orders"], "limit": -1}`, "a limit is from 1"},
		{"/query", `{"metrics": ["orders"], "grain": "month", "compare": ["wow"]}`, "does not apply"},
		{"/query", `{"metrics": ["orders"], "where": "amount > 3"}`, "amount"},
		{"/query", `{"metrics": ["orders"], "where": "shop in (select 1)"}`, "where: "},
		{"/query", `{"metrics": ["orders"], "by": ["<b>'; drop table orders --"]}`, "by: "},
		{"/query?format=pdf", `{"metrics": ["orders"]}`, "choose from json, csv"},
		{"/reports/daily?asof=2027-01-02", "", `did you mean "as_of"?`},
		{"/reports/daily?as_of=2027-01-02&as_of=2027-01-03", "", "give it once"},
		{"/reports/daily?as_of=2027-01-02;x", "", "cannot be read"},
		{"/reports/daily?format=arrow", "", "unknown format"},
		{"/experiments/one/scorecard?history=yes", "", "true or false"},
		{"/power", `{"metrics": ["revenue"], "as_of": "soon"}`, `in the body: "soon" is not a date`},
		{"/runs?limit=many", "", "whole number"},
	} {
		if message := gjson.Get(c.call(400, apiRoot+ask[0], ask[1]).body, "error.message").String(); !strings.Contains(message, ask[2]) {
			t.Errorf("%s %s: the message is %q, without %q", ask[0], ask[1], message, ask[2])
		}
	}
}

func TestQueryComesAsCSVAndArrow(t *testing.T) {
	t.Parallel()
	c := newSite(t, apiProject()).contract()
	const query = `{"metrics": ["sold", "mean_sale"], "by": ["region"], "grain": "day", "to": "2027-01-02", "order": ["-sold", "date"], "limit": 4}`
	csv := c.call(200, "/api/v1/query", query, "Accept", "text/csv")
	if want := "date,region,sold,mean_sale,partial\n2027-01-02,'=1+1,8,8,false\n2027-01-02,,4,4,false\n2027-01-01,north,3.5,1.75,false\n2027-01-01,"; !strings.HasPrefix(csv.body, want) {
		t.Errorf("the CSV is\n%s", csv.body)
	}
	for _, query := range []string{query, `{"metrics": ["sold"], "by": ["region"], "where": "region = 'none'"}`} {
		want := gjson.Parse(c.call(200, "/api/v1/query", query).body)
		stream, err := ipc.NewReader(strings.NewReader(c.call(200, "/api/v1/query?format=arrow", query).body))
		if err != nil {
			t.Fatal(err)
		}
		var lines strings.Builder
		for stream.Next() {
			if err := array.RecordToJSON(stream.RecordBatch(), &lines); err != nil {
				t.Fatal(err)
			}
		}
		notes, _ := stream.Schema().Metadata().GetValue("notes")
		got := fmt.Sprint(gjson.Parse("["+strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",")+"]").Value(), gjson.Parse(notes).Value())
		if stream.Err() != nil || got != fmt.Sprint(want.Get("rows").Value(), want.Get("notes").Value()) {
			t.Errorf("the stream has %s, %v, and the JSON %s", got, stream.Err(), want)
		}
	}
}
