package sqlport

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// sparseProject has so few rows that its answers can be read off them, and metrics that leave some out.
const sparseProject = `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, dimensions: [channel], complete: all}
  costs: {file: costs.csv, time: day, dimensions: [kind], complete: all}
  supply: {file: supply.csv, time: day, dimensions: [city], complete: all}
metrics:
  orders: {source: orders, agg: count}
  big: {source: orders, agg: count, where: amount > 5}
  tips: {source: orders, agg: sum, of: tip}
  revenue: {source: orders, agg: sum, of: amount}
  buyers: {source: orders, agg: distinct, of: buyer}
  big_buyers: {formula: buyers, where: amount > 5}
  cost: {source: costs, agg: sum, of: amount}
  big_cost: {formula: cost, where: amount > 1}
  profit: {formula: revenue - cost}
  listings: {source: supply, agg: sum, of: open, over_time: last}
  opening: {source: supply, agg: sum, of: open, over_time: opening}
  mean_large: {source: supply, agg: sum, of: open, over_time: avg, where: open > 2}
-- orders.csv --
day,channel,buyer,amount,tip
2027-01-01,mail,1,1,
2027-01-02,web,1,10,3
2027-01-03,app,2,2,
2027-01-06,app,3,3,
-- costs.csv --
day,kind,amount
2027-01-02,fees,1
2027-01-08,ads,4
-- supply.csv --
day,city,open
2026-12-30,Oslo,1
2026-12-30,Rome,2
2026-12-31,Rome,3
`

func TestDatesAndLabelsAreThoseOfAllTheRows(t *testing.T) {
	c := startPort(t, sparseProject).connect(t)
	for _, table := range []string{"orders", "metrics"} {
		c.expect(t, "SELECT min(date), max(date), count(DISTINCT channel), AGG(tips) FROM "+table, "[[2027-01-01 2027-01-06 3 3]]")
		c.expect(t, "SELECT AGG(big) / count(DISTINCT date) FROM "+table, "[[0.25]]")
		c.expect(t, "SELECT channel, max(date), AGG(big) FROM "+table+" GROUP BY 1 ORDER BY 1", "[[app 2027-01-06 0] [mail 2027-01-01 0] [web 2027-01-02 1]]")
	}
	c.expect(t, "SELECT DISTINCT city FROM supply ORDER BY 1", "[[Oslo] [Rome]]")
	c.expect(t, "SELECT count(DISTINCT city) FROM metrics WHERE city LIKE '%o%'", "[[2]]")
	c.expect(t, "SELECT max(date), count(DISTINCT date) FROM supply WHERE city = 'Oslo'", "[[2026-12-30 1]]")
	c.expect(t, "SELECT date, count(DISTINCT city), AGG(listings) FROM supply GROUP BY 1 ORDER BY 1", "[[2026-12-30 2 3] [2026-12-31 1 3]]")
}

func TestAGroupStaysWhereAMetricHasNoRows(t *testing.T) {
	c := startPort(t, sparseProject).connect(t)
	for _, table := range []string{"orders", "metrics"} {
		c.expect(t, "SELECT channel FROM "+table+" GROUP BY 1 HAVING AGG(big) = 0 ORDER BY 1", "[[app] [mail]]")
		c.expect(t, "SELECT channel, tips FROM "+table+" ORDER BY 1", "[[app 0] [mail 0] [web 3]]")
		c.expect(t, "SELECT upper(channel), AGG(big_buyers) FROM "+table+" GROUP BY 1 ORDER BY 1", "[[APP 0] [MAIL 0] [WEB 1]]")
		c.expect(t, "SELECT 3 * avg(b) FROM (SELECT channel, AGG(big) b FROM "+table+" GROUP BY 1) t", "[[1]]")
	}
	c.expect(t, "SELECT kind, big_cost FROM costs ORDER BY 1", "[[ads 4] [fees 0]]")
}

func TestAFormulaOfCountsIsZeroOverNoRows(t *testing.T) {
	c := startPort(t, sparseProject).connect(t)
	c.expect(t, "SELECT channel, AGG(big_buyers) FILTER (WHERE channel = 'web') FROM orders GROUP BY 1 ORDER BY 1", "[[app 0] [mail 0] [web 1]]")
	c.expect(t, "SELECT AGG(revenue), AGG(big_buyers) FROM orders WHERE 1 = 0", "[[null 0]]")
}

func TestAFilterThatKeepsEveryDayChangesNoBalance(t *testing.T) {
	c := startPort(t, sparseProject).connect(t)
	c.expect(t, "SELECT AGG(mean_large) FROM supply WHERE date IS NOT NULL", "[[1.5]]")
	c.expect(t, "SELECT AGG(opening) FROM supply WHERE date IS NOT NULL", "[[null]]")
}

func TestAFormulaIsNotAddedUpFromDaysThatLackAPart(t *testing.T) {
	_, err := startPort(t, sparseProject).connect(t).table("SELECT AGG(profit) FROM metrics WHERE date IN ('2027-01-01', '2027-01-08')")
	expectState(t, "a day with only revenue, and one with only costs", err, "42803", "cannot be added up")
}

func TestRowsCountWhereNoMetricCountsThem(t *testing.T) {
	c := startPort(t, `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, dimensions: [channel], complete: all}
  plan: {file: plan.csv, time: month, grain: month, dimensions: [channel], complete: all}
metrics:
  big: {source: orders, agg: count, where: amount > 5}
  top_tip: {source: orders, agg: max, of: tip}
  planned: {source: plan, agg: sum, of: amount}
-- orders.csv --
day,channel,amount,tip
2027-01-01,mail,1,
2027-01-02,web,10,3
2027-01-06,app,3,
-- plan.csv --
month,channel,amount
2026-12-01,web,31
2026-12-01,shop,
`).connect(t)
	c.expect(t, "SELECT channel FROM orders GROUP BY 1 HAVING AGG(big) = 0 ORDER BY 1", "[[app] [mail]]")
	c.expect(t, "SELECT channel, top_tip FROM orders ORDER BY 1", "[[app null] [mail null] [web 3]]")
	c.expect(t, "SELECT min(date), max(date), count(DISTINCT channel) FROM orders", "[[2027-01-01 2027-01-06 3]]")
	c.expect(t, "SELECT DISTINCT channel FROM metrics ORDER BY 1", "[[app] [mail] [shop] [web]]")
	c.expect(t, "SELECT date, channel FROM (SELECT * FROM orders LIMIT 1) t", "[[2027-01-06 app]]")
	c.expect(t, "SELECT date, AGG(planned) FROM plan WHERE channel IN ('web', 'none') AND date = '2026-12-05' GROUP BY date, channel", "[[2026-12-05 1]]")
	c.expect(t, "SELECT DISTINCT channel FROM plan ORDER BY 1", "[[shop] [web]]")
}

func TestAPlanIsNeverCutToOtherDaysThanWereAskedFor(t *testing.T) {
	c := startPort(t, `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, dimensions: [channel], complete: all}
  budget: {file: budget.csv, time: month, grain: month, dimensions: [channel], complete: all}
metrics:
  gbv: {source: orders, agg: sum, of: amount}
  cost: {source: budget, agg: sum, of: cost}
-- orders.csv --
day,channel,amount
2026-11-01,web,5
2026-11-30,web,7
-- budget.csv --
month,channel,cost
2026-09-01,shop,30
2026-10-01,web,31
2026-11-01,web,30
`).connect(t)
	const byYear = "SELECT date_trunc('year', date)::date, AGG(gbv), AGG(cost)"
	for _, statement := range []string{
		byYear + ", max(date) FROM metrics GROUP BY 1",
		byYear + " FROM metrics WHERE extract(dow FROM date) = 1 GROUP BY 1",
		"SELECT count(DISTINCT channel), AGG(gbv), AGG(cost) FROM metrics WHERE date >= '2026-09-01'",
	} {
		_, err := c.table(statement)
		expectState(t, statement, err, "42803", "give both ends")
	}
	c.expect(t, byYear+" FROM metrics GROUP BY 1", "[[2026-01-01 12 91]]")
	c.expect(t, byYear+" FROM metrics WHERE date <= '2026-11-30' AND channel LIKE '%' GROUP BY 1", "[[2026-01-01 12 91]]")
	c.expect(t, byYear+", max(date) FROM metrics WHERE date BETWEEN '2026-01-01' AND '2026-11-30' GROUP BY 1", "[[2026-01-01 12 91 2026-11-30]]")
	c.expect(t, "SELECT count(DISTINCT channel), AGG(gbv), AGG(cost) FROM metrics", "[[2 12 91]]")
}

func TestAFilterOnLabelsComesBeforeTheLimitOnRows(t *testing.T) {
	var accounts strings.Builder
	for i := range 3000 { // over a year, these are more than a million days
		fmt.Fprintf(&accounts, "2026-01-01,,a%d,0\n", i)
	}
	c := startPort(t, `-- noctua.yaml --
sources:
  subs: {file: subs.csv, valid: [started, ended], dimensions: [account]}
metrics:
  mrr: {source: subs, agg: sum, of: price, where: price > 0, over_time: last}
-- subs.csv --
started,ended,account,price
2026-01-01,,payer7,9
`+accounts.String()).connect(t)
	c.expect(t, "SELECT account, AGG(mrr), date FROM subs WHERE date BETWEEN '2026-01-01' AND '2026-12-31' AND (account LIKE 'p%' OR account = 'a1') GROUP BY 1, 3 ORDER BY 3, 1 LIMIT 2",
		"[[a1 0 2026-01-01] [payer7 9 2026-01-01]]")
}

// raggedProject has a plan that runs past the orders, and a column that loads later than its rows.
func raggedProject() string {
	var orders, plan strings.Builder
	for day := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC); day.Year() == 2026; day = day.AddDate(0, 0, 1) {
		for i, channel := range []string{"web", "app"} {
			row, tip := fmt.Sprintf("%s,%s,%d", day.Format(time.DateOnly), channel, 10*(i+1)), ""
			if day.Day() <= 25 {
				tip = strconv.Itoa(i + 1)
			}
			if fmt.Fprintln(&plan, row); day.Month() == time.November {
				fmt.Fprintln(&orders, row+","+tip)
			}
		}
	}
	return `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, dimensions: [channel], complete: all}
  plan: {file: plan.csv, time: day, dimensions: [channel], complete: all}
  closed: {file: orders.csv, time: day, dimensions: {door: channel}, complete: {through: 2026-11-30}}
metrics:
  orders: {source: orders, agg: count}
  gbv: {source: orders, agg: sum, of: amount, target: planned}
  planned: {source: plan, agg: sum, of: amount}
  attainment: {formula: gbv / planned}
  tips: {source: orders, agg: sum, of: tip}
  tips_7d: {formula: tips, window: 7d}
  big_tips_7d: {formula: tips, where: amount > 5, window: 7d}
  takings: {source: closed, agg: sum, of: amount}
-- orders.csv --
day,channel,amount,tip
` + orders.String() + "-- plan.csv --\nday,channel,amount\n" + plan.String()
}

func TestTheRowsBehindAMetricNeverMoveItsRange(t *testing.T) {
	c := startPort(t, raggedProject()).connect(t)
	const since = " FROM metrics WHERE date >= '2026-11-01'"
	c.expect(t, "SELECT channel, AGG(gbv), AGG(planned), AGG(attainment)"+since+" GROUP BY 1 ORDER BY 1", "[[app 600 600 1] [web 300 300 1]]")
	c.expect(t, "SELECT date_trunc('quarter', date)::date, channel, AGG(attainment) FROM metrics GROUP BY 1, 2 ORDER BY 2", "[[2026-10-01 app 1] [2026-10-01 web 1]]")
	c.expect(t, "SELECT max(date), AGG(planned)"+since, "[[2026-12-31 1830]]")
	c.expect(t, "SELECT max(date), AGG(tips)"+since, "[[2026-11-30 75]]")
	c.expect(t, "SELECT max(date) FROM metrics", "[[2026-11-30]]")
	c.expect(t, "SELECT channel, AGG(tips), AGG(tips_7d)"+since+" GROUP BY 1 ORDER BY 1", "[[app 50 14] [web 25 7]]")
	c.expect(t, "SELECT channel, AGG(big_tips_7d)"+since+" AND channel LIKE '%p%' GROUP BY 1", "[[app 14]]")
	c.expect(t, "SELECT door, AGG(takings) FROM closed GROUP BY 1 ORDER BY 1", "[[app 600] [web 300]]")
	if notices := strings.Join(c.notices, "\n"); notices != "takings is as of 2026-11-30." {
		t.Errorf("the notices are %q", notices)
	}
}

func TestRowsThatHoldForATimeAreListedOnEachOfTheirDays(t *testing.T) {
	c := startPort(t, `-- noctua.yaml --
sources:
  subs: {file: subs.csv, valid: [started, ended], dimensions: [tier]}
  seats: {file: subs.csv, time: started, valid: [started, ended], dimensions: {kind: tier}}
metrics:
  paying: {source: subs, agg: count, where: price > 0, over_time: last}
  paid_days: {source: subs, agg: count, where: price > 0}
  billed: {source: subs, agg: sum, of: price}
  held: {source: seats, agg: count, over_time: last}
-- subs.csv --
started,ended,tier,price
2026-10-01,,gold,100
2026-10-05,,free,0
2026-10-07,2026-11-10,trial,
`).connect(t)
	c.expect(t, "SELECT count(DISTINCT kind) FROM seats WHERE date = '2026-10-06'", "[[2]]")
	c.expect(t, "SELECT DISTINCT kind FROM seats WHERE date >= '2026-11-05' ORDER BY 1", "[[free] [gold] [trial]]")
	c.expect(t, "SELECT DISTINCT kind FROM seats WHERE date >= '2026-11-10' ORDER BY 1", "[[free] [gold]]")
	c.expect(t, "SELECT min(date), max(date) FROM seats WHERE kind = 'trial'", "[[2026-10-07 2026-11-09]]")
	c.expect(t, "SELECT DISTINCT tier FROM subs ORDER BY 1", "[[free] [gold] [trial]]")
	c.expect(t, "SELECT tier FROM subs GROUP BY 1 HAVING AGG(paid_days) = 0 ORDER BY 1", "[[free] [trial]]")
	c.expect(t, "SELECT tier, paying FROM subs WHERE date = '2026-10-06' ORDER BY 1", "[[free 0] [gold 1]]")
	c.expect(t, "SELECT tier, billed FROM subs WHERE date BETWEEN '2026-10-06' AND '2026-10-07' ORDER BY 1", "[[free 0] [gold 200] [trial 0]]")
}
