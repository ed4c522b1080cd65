package web

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/app"
)

// The shop <b> loses 60% of its 100 orders on 2027-01-12, and one order of that day has no id.
const monitoredProject = `-- noctua.yaml --
sources:
  orders: {file: orders.parquet, time: day, subjects: {clerk: clerk}, dimensions: [shop], checks: {not_null: [id]}}
  staff: {file: staff.csv, describes: {clerk: id}, dimensions: [grade], access: [finance]}
metrics:
  orders: {source: orders, agg: count, watch: {by: [shop, grade]}}
reports:
  daily: {metrics: [orders], periods: [day], deliver: [{file: daily.json}]}
-- orders.parquet.sql --
SELECT DATE '2027-01-14' - d::INT AS day, shop, shop AS clerk, CASE WHEN d <> 2 OR n > 0 OR shop = 'a' THEN n END AS id
FROM range(60) a(d), range(100) b(n), (VALUES ('a'), ('<b>')) c(shop) WHERE d <> 2 OR shop = 'a' OR n < 40
-- staff.csv --
id,grade
a,canary_senior
<b>,canary_junior
`

func TestBandsAndChecksOnPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, monitoredProject)
	const failure = "blank in 1 of 140 rows on 2027-01-12"
	for path, parts := range map[string][]string{
		"/metrics/orders": {`data-part="/metrics/orders/anomalies"`},
		"/metrics/orders/anomalies": {
			`<path class="usual" d="M`, `class="unusual bad"`, "orders dropped on Tue 2027-01-12", "It was 140 against 200 expected",
			"Driven by shop = &lt;b&gt;: 40 against 100 expected", "Driven by grade = canary_junior",
		},
		"/runs":                  {`data-part="/checks"`},
		"/checks":                {failure},
		"/reports/daily/deliver": {failure, "Deliver it anyway"},
	} {
		body := s.get(path)
		for _, part := range parts {
			if !strings.Contains(body, part) {
				t.Errorf("%s lacks %q", path, part)
			}
		}
	}
	deliver := func(force string) answer {
		return s.ask(http.MethodPost, apiRoot+"/runs", `{"kind": "report", "name": "daily", "force": `+force+`}`, "Content-Type", jsonType)
	}
	if a := deliver("false"); a.status != http.StatusConflict || !strings.Contains(a.body, failure) {
		t.Errorf("without force: %d %s", a.status, a.body)
	}
	if a := deliver("true"); gjson.Get(a.body, "status").Str != "published" {
		t.Errorf("with force: %s", a.body)
	}

	found, err := s.viewOf().Anomalies(t.Context(), "orders", app.AnomalyRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if a := found.Value; len(a.Lines) != 3 || strings.Contains(strings.Join(a.Details(a.Incidents[0]), ""), "grade") {
		t.Errorf("a closed source's segments are shown: %d series, %q", len(a.Lines), a.Details(a.Incidents[0]))
	}
}
