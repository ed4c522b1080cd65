package monitor

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

// Orders come through three channels, of which the app has 30% and mail 2%. The app loses two thirds for three days from
// 2026-12-01, mail stops on 12-10, everything halves on 12-21, 12-28 never loaded, the web's prices
// double on 2027-01-05, and the last day has only begun.
const watchedProject = `-- noctua.yaml --
sources:
  orders: {file: orders.parquet, time: at, subjects: {user: user_id}, dimensions: [channel, region]}
  plan: {file: plan.csv, time: month, grain: month}
metrics:
  orders: {source: orders, agg: count, watch: {by: [channel]}}
  rises: {formula: orders, watch: {only: rises}}
  large_changes: {formula: orders, watch: {min_change: 40%}}
  orders_mtd: {formula: orders, window: mtd}
  price: {source: orders, agg: avg, of: amount}
  median_price: {source: orders, agg: percentile, percentile: 50, of: amount}
  returning: {conversion: {from: orders, to: orders, subject: user, within: 3d}}
  planned: {source: plan, agg: count}
-- orders.parquet.sql --
WITH planned AS (
  SELECT DATE '2026-09-17' + d::INT AS day, d, n, channel, size * (CASE WHEN d % 7 < 2 THEN 0.7 ELSE 1 END) * (1 + 0.02 * sin(d * d * size)) AS wanted
  FROM range(120) a(d), range(700) b(n), (VALUES ('web', 680), ('app', 300), ('mail', 20)) c(channel, size))
SELECT day + INTERVAL 3 HOUR AS "at", n AS user_id, channel, ['north', 'south'][n % 2 + 1] AS region,
  (50 + n % 7 + sin(d * d)) * CASE WHEN channel = 'web' AND day = '2027-01-05' THEN 2 ELSE 1 END AS amount
FROM planned WHERE n < wanted * CASE
  WHEN channel = 'app' AND day BETWEEN '2026-12-01' AND '2026-12-03' THEN 1 / 3
  WHEN channel = 'mail' AND day = '2026-12-10' OR day = '2026-12-28' THEN 0
  WHEN day = '2026-12-21' THEN 0.5 WHEN day = '2027-01-14' THEN 0.1 ELSE 1 END
-- plan.csv --
month
2026-12-01
`

func detect(t *testing.T, model *metrics.Model, metric string) (a *Anomalies, incidents []string) {
	t.Helper()
	a, err := Detect(t.Context(), model, Request{Metric: configs.Text{Value: metric}})
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range a.Incidents {
		line := fmt.Sprint(calendar.Range{From: i.From, To: i.To}, " ", i.Direction, " ", i.Departures[0].Label)
		for _, driver := range i.Departures[0].Drivers {
			line += " by " + driver.Label
		}
		incidents = append(incidents, line)
	}
	return a, incidents
}

func testIncidents(t *testing.T, model *metrics.Model) {
	const app, everything = "2026-12-01 to 2026-12-03 drop Total by channel = app", "2026-12-21 drop Total"
	for metric, want := range map[string][]string{
		"orders":        {app, "2026-12-10 drop channel = mail", everything},
		"rises":         nil,
		"large_changes": {everything},
		"orders_mtd":    {app, everything},
		"price":         {"2027-01-05 rise Total by channel = web"},
		"median_price":  {"2027-01-05 rise Total by channel = web"},
	} {
		if _, got := detect(t, model, metric); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", metric, got, want)
		}
	}
}

func TestIncidents(t *testing.T) {
	model := fixture.Model(t, watchedProject)
	testIncidents(t, model)

	a, _ := detect(t, model, "orders")
	days := a.Lines[0].Days
	if last := days[len(days)-1]; last.Date.String() != "2027-01-13" || days[len(days)-17].Status != band.Missing {
		t.Errorf("a day that has not loaded was judged: %+v", days[len(days)-17:])
	}
	if driver := a.Incidents[0].Departures[0].Drivers[0]; math.Abs(float64(driver.Expected)-300) > 9 || math.Abs(float64(driver.Share)-1) > 0.1 {
		t.Errorf("the app usually has 300 orders, and is all of the drop: %+v", driver)
	}
	if text := strings.Join(a.Details(a.Incidents[2]), "\n"); !strings.Contains(text, "No segment stands out by channel; region.") {
		t.Error(text)
	}
	if a, _ = detect(t, model, "returning"); a.Through.String() != "2027-01-10" {
		t.Errorf("a conversion with open windows was judged, through %s", a.Through)
	}
	early := Request{Metric: configs.Text{Value: "orders"}, To: new(calendar.NewDate(2020, 1, 1))}
	if a, err := Detect(t.Context(), model, early); err != nil || a.Through != nil {
		t.Errorf("days before the data: %+v, %v", a, err)
	}
	if _, err := Detect(t.Context(), model, Request{Metric: configs.Text{Value: "planned"}}); err == nil || !strings.Contains(err.Error(), "its source is by month") {
		t.Errorf("a monthly plan: %v", err)
	}
}

// A source with a few rows a day has none on some, by chance.
func TestOnlyAnUnlikelyEmptyDayIsAnOutage(t *testing.T) {
	model := fixture.Model(t, `-- noctua.yaml --
sources:
  few: {file: few.parquet, time: day}
  many: {file: many.parquet, time: day}
metrics:
  few: {source: few, agg: count}
  many: {source: many, agg: count}
-- few.parquet.sql --
SELECT DATE '2026-09-17' + d::INT AS day FROM range(119) a(d), range(1 + d * d % 5) WHERE d % 20 <> 15
-- many.parquet.sql --
SELECT DATE '2026-09-17' + d::INT AS day FROM range(119) a(d), range(100 + d * d % 5) WHERE d % 20 <> 15
`)
	for metric, want := range map[string]int{"few": 0, "many": 1} {
		a, _ := detect(t, model, metric)
		found, err := a.daily.outages(t.Context(), calendar.Range{From: *a.Through - 13, To: *a.Through})
		if err != nil || len(a.daily.empties[0].gaps) != 6 || len(found) != want || want > 0 && found[0].days.String() != "2027-01-10" {
			t.Errorf("%s: %v among %v: %v", metric, found, a.daily.empties, err)
		}
	}
}
