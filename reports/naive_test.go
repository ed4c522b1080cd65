package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

type order struct {
	at      time.Time
	day     calendar.Date
	user    int
	amount  float64 // NaN for blank
	labels  map[string]string
	isFirst bool // in the set that opens a conversion
}

// world is random orders on every one of some days, and a report over them.
type world struct {
	orders []order
	days   calendar.Range
	asOf   calendar.Date
	files  string
}

func newWorld(t *testing.T, random *rand.Rand) world {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	zone, err := time.LoadLocation(pick("UTC", "America/Santiago", "Asia/Kathmandu"))
	if err != nil {
		t.Fatal(err)
	}
	w := world{days: calendar.Range{From: calendar.NewDate(2023, 1, 1), To: calendar.NewDate(2026, 6, 30)}}
	w.asOf = w.days.To - 10 - calendar.Date(random.IntN(170))
	countries := make([]string, 30)
	users := "id,country\n"
	for id := range countries[:25] {
		countries[id] = pick("FR", "US", "DE", "JP", "")
		users += fmt.Sprintf("u%d,%s\n", id, countries[id])
	}
	var rows strings.Builder
	for day := w.days.From; day <= w.days.To; day++ {
		for i := range 1 + random.IntN(3) {
			o := order{day: day, user: random.IntN(len(countries)), amount: float64(random.IntN(90)-10) / 4}
			o.at = day.Start(zone).Add(time.Duration(random.IntN(2)) * ((day + 1).Start(zone).Sub(day.Start(zone)) - time.Second))
			o.labels, o.isFirst = map[string]string{"channel": pick("web", "app", "ads", "test", ""), "country": countries[o.user]}, random.IntN(2) == 0
			amount := fmt.Sprint(o.amount)
			if i > 0 && random.IntN(4) == 0 {
				o.amount, amount = math.NaN(), ""
			}
			w.orders = append(w.orders, o)
			fmt.Fprintf(&rows, "%s,u%d,%s,%s,%t\n", o.at.UTC().Format(time.RFC3339), o.user, amount, o.labels["channel"], o.isFirst)
		}
	}
	// Each mix of metrics takes another shape of query.
	kinds := []string{"orders", "sales", "basket", "lowest", "highest", "margin", "stock", "mean_stock", "sales_10d"}
	for _, kind := range []string{"users", "web_users", "p75", "users_qtd", "converts"} {
		if random.IntN(2) == 0 {
			kinds = append(kinds, kind)
		}
	}
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	w.files = fmt.Sprintf(`-- noctua.yaml --
timezone: %s
calendar: %s
sources:
  orders: {file: orders.csv, time: at, subjects: {user: user}, dimensions: [channel], complete: all}
  users: {file: users.csv, describes: {user: id}, dimensions: [country]}
metrics:
  orders: {source: orders, agg: count}
  sales: {source: orders, agg: sum, of: amount}
  basket: {source: orders, agg: avg, of: amount}
  lowest: {source: orders, agg: min, of: amount}
  highest: {source: orders, agg: max, of: amount, where: first}
  users: {source: orders, agg: distinct, of: user}
  web_users: {formula: users, where: channel = 'web'}
  p75: {source: orders, agg: percentile, of: amount, percentile: 75}
  margin: {formula: (sales - 2 * orders) / orders}
  stock: {source: orders, agg: sum, of: amount, over_time: last}
  mean_stock: {source: orders, agg: count, over_time: avg}
  sales_10d: {formula: sales, window: 10d}
  users_qtd: {formula: users, window: qtd}
  firsts: {source: orders, agg: count, where: first}
  seconds: {source: orders, agg: count, where: NOT first}
  converts: {conversion: {from: firsts, to: seconds, subject: user, after: 1d, within: 7d}}
reports:
  random:
    metrics: [%s]
    by: %s
    top: %d
    where: channel != 'test'
    periods: [%s, %s]
    compare: [yoy]
-- users.csv --
%s-- orders.csv --
at,user,amount,channel,first
%s`, zone, pick("{}", "{week_start: sunday, year_start: april}", "{retail: 4-4-5}"), strings.Join(kinds[:5], ", "),
		pick("[channel]", "[country, channel]", "[[channel, country]]", "[country, [country, channel]]"), 2+random.IntN(4),
		pick("day", "week", "month", "quarter", "28d"), pick("wtd", "mtd", "qtd", "ytd"), users, &rows)
	return w
}

// naive works a metric out from its definition, over the orders that keep allows.
func (w world) naive(c calendar.Calendar, metric string, days calendar.Range, keep func(order) bool) float64 {
	var chosen []order
	var amounts []float64
	users := func(test func(order) bool) float64 {
		seen := map[int]bool{}
		for _, o := range chosen {
			seen[o.user] = seen[o.user] || test(o)
		}
		count := 0.0
		for _, counts := range seen {
			if counts {
				count++
			}
		}
		return count
	}
	switch metric {
	case "stock":
		days.From = days.To
	case "sales_10d":
		days.From = days.To - 9
	case "users_qtd":
		days.From = c.Containing(calendar.Quarter, days.To).From
	}
	sum := 0.0
	for _, o := range w.orders {
		if days.Contains(o.day) && o.labels["channel"] != "test" && keep(o) && (o.isFirst || metric != "highest" && metric != "converts") {
			if chosen = append(chosen, o); !math.IsNaN(o.amount) {
				amounts, sum = append(amounts, o.amount), sum+o.amount
			}
		}
	}
	slices.Sort(amounts)
	count, anyone := float64(len(chosen)), func(order) bool { return true }
	percentile := func(share float64) float64 {
		if len(amounts) == 0 {
			return math.NaN()
		}
		whole, fraction := math.Modf(share * float64(len(amounts)-1))
		return amounts[int(whole)]*(1-fraction) + amounts[min(int(whole)+1, len(amounts)-1)]*fraction
	}
	if metric == "converts" {
		return users(func(from order) bool {
			return slices.ContainsFunc(w.orders, func(to order) bool {
				return to.user == from.user && !to.isFirst && to.at.Sub(from.at) >= 24*time.Hour && to.at.Sub(from.at) < 8*24*time.Hour
			})
		}) / users(anyone)
	}
	return map[string]float64{
		"orders": count, "sales": sum, "stock": sum, "sales_10d": sum, "basket": sum / float64(len(amounts)), "margin": (sum - 2*count) / count,
		"lowest": percentile(0), "highest": percentile(1), "p75": percentile(0.75), "mean_stock": count / float64(days.Days()),
		"users": users(anyone), "users_qtd": users(anyone), "web_users": users(func(o order) bool { return o.labels["channel"] == "web" }),
	}[metric]
}

// selector picks a cell's rows, in Go and as a filter.
type selector struct {
	keep  func(order) bool
	where string
}

func selectorOf(cell Cell, all []Cell) selector {
	if !cell.IsOther {
		conditions := []string{"true"}
		for dimension, label := range cell.Segment {
			if label == nil {
				conditions = append(conditions, dimension+" IS NULL")
			} else {
				conditions = append(conditions, dimension+" = '"+*label+"'")
			}
		}
		return selector{func(o order) bool {
			for dimension, label := range cell.Segment {
				if label == nil && o.labels[dimension] != "" || label != nil && o.labels[dimension] != *label {
					return false
				}
			}
			return true
		}, strings.Join(conditions, " AND ")}
	}
	var shown []selector
	rest := selector{where: "true"}
	for _, other := range all {
		sameCut := len(other.Segment) == len(cell.Segment)
		for dimension := range cell.Segment {
			_, has := other.Segment[dimension]
			sameCut = sameCut && has
		}
		if sameCut && !other.IsOther && other.Metric == cell.Metric && other.Period == cell.Period {
			shown = append(shown, selectorOf(other, nil))
			rest.where += " AND NOT (" + shown[len(shown)-1].where + ")"
		}
	}
	rest.keep = func(o order) bool { return !slices.ContainsFunc(shown, func(s selector) bool { return s.keep(o) }) }
	return rest
}

func same(a, b float64) bool {
	return math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*(1+math.Abs(b))
}

// TestCellsEqualQueriesAndNaiveSums holds every cell, and every base, equal to a query of its own and
// to an evaluation in plain Go.
func TestCellsEqualQueriesAndNaiveSums(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, rand.New(rand.NewPCG(seed, 2)))
			model := fixture.Model(t, w.files)
			w.checkCells(t, model, func(metric, where string, days calendar.Range, naive float64) {
				result, err := model.Query(t.Context(), metrics.Query{
					Metrics: []configs.Text{{Value: metric}}, Where: configs.Text{Value: "channel != 'test' AND " + where}, From: &days.From, To: &days.To,
				})
				if err != nil {
					t.Fatal(err)
				}
				if queried := result.Rows[0].Numbers[0]; !same(queried, naive) {
					t.Fatalf("%s where %s, %s: a query has %v, and Go %v", metric, where, days, queried, naive)
				}
			})
		})
	}
}

// checkCells holds the report's cells and bases to plain Go, and passes each such value on.
func (w *world) checkCells(t *testing.T, model *metrics.Model, also func(metric, where string, days calendar.Range, naive float64)) {
	report, err := Build(t.Context(), model, model.Project.Reports.All()[0], &w.asOf)
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Cells) < 30 {
		t.Fatalf("only %d cells", len(report.Cells))
	}
	for _, cell := range report.Cells {
		rows, yoy := selectorOf(cell, report.Cells), cell.Compare[calendar.YoY]
		for days, got := range map[calendar.Range]float64{cell.Range: float64(cell.Value), yoy.Range: float64(yoy.Base)} {
			naive := w.naive(model.Project.Calendar, cell.Metric, days, rows.keep)
			if !same(got, naive) {
				t.Fatalf("%s where %s, %s: the report has %v, and Go %v", cell.Metric, rows.where, days, got, naive)
			}
			also(cell.Metric, rows.where, days, naive)
		}
		checkBreakdowns(t, cell.Metric, yoy)
	}
}

func checkBreakdowns(t *testing.T, metric string, change Change) {
	for _, breakdown := range change.WhatMoved {
		sum := 0.0
		for _, mover := range breakdown.Movers {
			sum += float64(mover.Contribution)
			if mover.Mix != nil && !same(float64(*mover.Mix+*mover.Rate), float64(mover.Contribution)) {
				t.Errorf("%s: mix and rate do not make up %+v", metric, mover)
			}
			if mover.label == Overlap && !strings.Contains(metric, "users") && metric != "converts" {
				t.Errorf("%s adds up over segments, but has an overlap of %v", metric, mover.Contribution)
			}
		}
		if !same(sum, float64(change.Change)) {
			t.Errorf("%s by %s: the contributions make %v of a change of %v", metric, breakdown.By, sum, change.Change)
		}
	}
}
