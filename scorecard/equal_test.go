package scorecard

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/kernel"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// TestKernelEqualsSQL holds the plan's two forms together on random logs.
func TestKernelEqualsSQL(t *testing.T) {
	for seed := range uint64(fixture.Rounds(*seeds)) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			c := newRandomCase(seed)
			model := fixture.Model(t, c.project)
			c.compare(t, model, model)
		})
	}
}

type randomCase struct {
	seed    uint64
	project string
	options Options
}

func newRandomCase(seed uint64) randomCase {
	random := rand.New(rand.NewPCG(seed, 1))
	subjects := 1 + random.IntN(40)
	if seed < 4 {
		subjects = 20_000 // enough for several threads and units
	}
	c := randomCase{seed, randomProject(random, subjects, seed), Options{SinceExposure: seed%5 == 1, NoHistory: seed%7 > 4}}
	if random.IntN(3) == 0 {
		c.options.AsOf = new(calendar.NewDate(2026, 3, 7+random.IntN(8)))
	}
	// A second log has no subjects, so each of its rows is one.
	timeKey, activation := "", ""
	if seed%4 < 2 {
		timeKey, activation = "time: ts, ", pick(random, "", ", activation: high_scores")
	}
	c.project = strings.NewReplacer("\nmetrics:\n", fmt.Sprintf(`
  rows: {file: log.parquet, %sassignments: {experiment: test, variant: arm}, dimensions: [platform]}
metrics:
  score: {source: rows, agg: avg, of: score}
  high_scores: {source: rows, agg: count, where: score > 2}
  median_score: {source: rows, agg: percentile, of: score, percentile: 50}
`, timeKey), "\n  third:", fmt.Sprintf(`
  by_row: {assignments: rows, key: two, variants: [control, b], goals: [%s], dimensions: [platform]%s}
  third:`, pick(random, "score", "high_scores", "median_score", "{metric: score, cap: p80}"), activation)).Replace(c.project)
	return c
}

func (c randomCase) plan(t *testing.T, model *metrics.Model) *plan.Plan {
	p := newPlanner(t.Context(), model, c.options)
	analyses, err := p.analyseAll(model.Project.Experiments.All())
	if err != nil {
		t.Fatal(err)
	}
	if c.seed%3 == 0 {
		analyses[0].cutByVariantsOf(analyses[1])
	}
	planned, _, err := p.plan(analyses)
	if err != nil {
		t.Fatal(err)
	}
	return planned
}

// compare runs the kernel on one model, and SQL on another of the same project.
func (c randomCase) compare(t *testing.T, embedded, other *metrics.Model) {
	inKernel, inSQL := c.plan(t, embedded), c.plan(t, other)
	if c.seed%19 == 5 { // limits this small split the plan by experiments, and those by columns
		inSQL.Dialect = new(*inSQL.Dialect)
		inSQL.Dialect.MaxColumns = 55
		if statements := strings.Count(inSQL.SQL(), ";\n") + 1; statements <= len(inSQL.Experiments)/2 {
			t.Fatalf("%d experiments take only %d statements", len(inSQL.Experiments), statements)
		}
	}
	compareForms(t, embedded, inKernel, other, inSQL)
}

func compareForms(t *testing.T, embedded *metrics.Model, inKernel *plan.Plan, other *metrics.Model, inSQL *plan.Plan) {
	got, err := kernel.Run(t.Context(), embedded.Engine, inKernel)
	if err != nil {
		t.Fatal(err)
	}
	results, err := inSQL.Run(t.Context(), other.Engine)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range results {
		joins := map[plan.Feed]plan.Join{}
		for j, feed := range inSQL.Experiments[i].EventFeeds() {
			joins[inKernel.Experiments[i].EventFeeds()[j]] = want.Joins[feed]
		}
		want.Joins = joins
		if e := inSQL.Experiments[i]; e.SizesOnly {
			keepSizes(e, got[i])
		}
		compareResults(t, inKernel.Experiments[i].Name, got[i], want)
	}
}

// keepSizes drops all of a history but its numbers of subjects.
func keepSizes(e *plan.Experiment, r *plan.Result) {
	for _, sample := range r.History {
		for _, arms := range sample {
			for i := range arms {
				arms[i] = e.Shape.Zeros(arms[i].N)
			}
		}
	}
}

var seeds = flag.Int("seeds", 40, "how many random projects to compare the kernel with SQL on")

// timedMetrics need every source to have a time. Each odd seed takes the next few, so that all are taken.
var timedMetrics = []string{
	"{metric: spend, name: m1, within: 2d}", "{metric: spend, name: m2, cap: p60}", "median", "converts", "stock", "{metric: mixed, name: m3, within: 1d, cap: 1.5}",
	"average_stock", "{metric: median, name: m4, within: 3d}", "{metric: converts, name: m5, within: 2d}", "held", "{metric: basket, name: m6, cap: p90}", "churn",
	"daily_items", "{metric: stock, name: m7, within: 2d, cap: p50}", "{metric: orders, name: m8, covariate: score}", "linked_spend", "{metric: average_stock, name: m9, within: 3d}",
	"returns", "{metric: lowest, name: m10, within: 1d}", "top_stock", "{metric: items, name: m11, cap: 1}",
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomProject has few subjects, times and values, so that repeats, conflicts and ties are common.
// Its days span the change to summer time in New York.
func randomProject(random *rand.Rand, subjects int, seed uint64) string {
	draw := func(n int) string {
		return fmt.Sprintf("CAST(hash(hash(i) // 2 + %d) %% %d AS BIGINT)", random.Uint32(), n)
	}
	oneOf := func(values ...string) string {
		return fmt.Sprintf("[%s][1 + %s]", strings.Join(values, ", "), draw(len(values)))
	}
	sometimesNull := func(sql string) string { return fmt.Sprintf("CASE WHEN %s > 0 THEN %s END", draw(15), sql) }
	idForms := []string{"%s", "CAST(%s AS INTEGER)", "CAST(%s AS DOUBLE)", "CAST(%s AS VARCHAR)", "CAST(%s AS VARCHAR) || '.0'"}
	if random.IntN(3) == 0 {
		idForms = []string{"'a-rather-long-id-' || %s", oneOf("'a-rather-long-id-'", "'A-Rather-Long-ID-'", "'0a-rather-long-id-'") + " || %s"}
	}
	id := func() string {
		return sometimesNull(strings.Replace(pick(random, idForms...), "%s", draw(subjects), 1))
	}
	when := func() string {
		moment := fmt.Sprintf("(TIMESTAMP '2026-03-02' + to_hours(%s * 7))", draw(48))
		return sometimesNull(fmt.Sprintf(pick(random, "%s", "%s", "CAST(%s AS DATE)", "CAST(%s AS TIMESTAMPTZ)"), moment))
	}
	timed := seed%2 == 1
	timeKey := func() string {
		keys := []string{"time: ts, ", "time: ts, ", "time: ts, timezone: Asia/Kolkata, ", "time: ts, complete: all, ", ""}
		return pick(random, keys[:len(keys)-int(seed%2)]...)
	}
	// The experiment of each odd seed is the only one with time-bound features, which keeps the statement small.
	third := "{assignments: log, key: two, subject: host, variants: [control, b], goals: [orders, buyers, kinds, {metric: spend, cap: p70}, median], dimensions: [orders.guest.country]}"
	if timed {
		var uses []string
		for i := range 3 {
			uses = append(uses, timedMetrics[(int(seed/2)*3+i)%len(timedMetrics)])
		}
		third = fmt.Sprintf("{assignments: log, key: one, subject: guest, variants: [b, control, c], start: 2026-03-06, end: 2026-03-11, cuped: 3d, goals: [%s], dimensions: [%s]%s%s%s}",
			strings.Join(uses, ", "), pick(random, "platform", "guest.country", "", ""),
			pick(random, "", ", strata: platform", ", strata: guest.big"), pick(random, "", ", splits: [{from: 2026-03-08, variants: {control: 1, b: 3}}]"), pick(random, "", "", ", activation: visits"))
		if strings.Contains(third, "stock") || strings.Contains(third, "median") {
			third = strings.Replace(third, "dimensions: []", "dimensions: [kind]", 1)
		}
	}
	rows := func(perSubject int) string {
		return fmt.Sprintf(" FROM range(%d) AS r(i)", random.IntN(perSubject*subjects)+subjects/2)
	}
	variant := pick(random, oneOf("'control'", "'b'", "'c'"), oneOf("'Control'", "'control'", "'b'", "'b '", "'other'", "''", "NULL"), "'b'")
	amount := pick(random, draw(5)+" - 1", draw(1000)+" / 7", "10000000 + "+draw(3)+" / 10", "9.99")
	events := func() string {
		return fmt.Sprintf("SELECT *, ts + INTERVAL 3 DAY AS until FROM (SELECT %s AS guest_id, %s AS host_id, %s AS ts, CAST(%s AS DOUBLE) AS amount, %s AS kind, %s AS item%s) WHERE ts IS NOT NULL OR %t",
			id(), id(), when(), sometimesNull(amount), oneOf("'x'", "'y'", "'a kind with a long name'", "''", "NULL"), sometimesNull(draw(3)), rows(6), !timed)
	}
	return fmt.Sprintf(`-- noctua.yaml --
timezone: %s
sources:
  log: {file: log.parquet, %ssubjects: {guest: user_id, host: user_id}, assignments: {experiment: test, variant: arm}, dimensions: [platform]}
  orders: {file: orders.parquet, %ssubjects: {guest: guest_id, host: host_id}, dimensions: [kind]}
  visits: {file: visits.parquet, %ssubjects: {guest: guest_id, host: host_id}, dimensions: [kind, item]}
  plans: {file: orders.parquet, valid: [ts, until], subjects: {guest: guest_id}, dimensions: [kind]}
  sales: {file: orders.parquet, time: ts, subjects: {account: host_id}}
  logins: {file: visits.parquet, %slinks: {guest: guest_id, account: host_id}}
  users: {file: users.parquet, describes: {guest: id, host: id}, dimensions: {country: country, big: size > 1}}
metrics:
  orders: {source: orders, agg: count}
  spend: {source: orders, agg: sum, of: amount}
  x_spend: {formula: spend, where: kind = 'x'}
  basket: {source: orders, agg: avg, of: amount, where: kind != 'y'}
  lowest: {source: orders, agg: min, of: amount}
  highest: {source: orders, agg: max, of: amount, where: host.country = 'FR'}
  buyers: {source: orders, agg: distinct, of: guest}
  items: {source: visits, agg: distinct, of: item}
  kinds: {source: visits, agg: distinct, of: kind}
  visits: {source: visits, agg: count}
  exposures: {source: log, agg: count}
  mixed: {formula: (spend - orders) / (visits + exposures)}
  median: {source: orders, agg: percentile, of: amount, percentile: 60}
%s
experiments:
  one:
    {assignments: log, subject: guest, variants: [control, b, c], start: 2026-03-05, end: 2026-03-12,
     goals: [spend, basket, lowest, buyers, mixed], dimensions: [platform, guest.country, kind]}
  again:
    {assignments: log, key: one, subject: guest, variants: [control, b], start: 2026-03-06, where: platform != 'web',
     goals: [x_spend, highest, items], dimensions: [guest.big, item]}
  third: %s
-- log.parquet.sql --
SELECT %s AS user_id, %s AS ts, %s AS test, %s AS arm, %s AS platform, %s AS score%s
-- orders.parquet.sql --
%s
-- visits.parquet.sql --
%s
-- users.parquet.sql --
SELECT %s AS id, %s AS country, %s AS size FROM range(%d) AS r(i), range(2)
`, pick(random, "UTC", "America/New_York"), timeKey(), timeKey(), timeKey(), pick(random, "", "time: ts, "), map[bool]string{true: timedDefinitions}[timed], third,
		id(), when(), oneOf("'one'", "'One'", "'two'", "'three'", "NULL"), variant, oneOf("'ios'", "'web'", "'android'", "NULL"), sometimesNull(draw(9)), rows(4),
		events(), events(), fmt.Sprintf(idForms[0], "i"), oneOf("'FR'", "'US'", "NULL"), sometimesNull(draw(4)), subjects*3/4)
}

const timedDefinitions = `  converts: {conversion: {from: visits, to: orders, subject: guest, within: 2d}}
  returns: {conversion: {from: visits, to: visits, subject: host, after: 1d, within: 1d}}
  stock: {source: orders, agg: sum, of: amount, over_time: last}
  top_stock: {source: orders, agg: max, of: amount, over_time: last}
  average_stock: {source: orders, agg: count, over_time: avg}
  daily_items: {source: visits, agg: distinct, of: item, over_time: avg}
  held: {source: plans, agg: sum, of: amount, over_time: last}
  opening: {source: plans, agg: count, over_time: opening}
  churn: {formula: visits / opening}
  linked_spend: {source: sales, agg: sum, of: amount}`
