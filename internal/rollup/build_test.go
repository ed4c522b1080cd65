package rollup_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/metrics"
)

const daily = `-- noctua.yaml --
sources:
  orders: {file: orders/*.parquet, time: day, subjects: {buyer: buyer}, dimensions: [shop]}
  buyers: {file: buyers.csv, describes: {buyer: id}, dimensions: [country], access: [sales]}
metrics:
  orders: {source: orders, agg: count}
  revenue: {source: orders, agg: sum, of: amount}
rollups:
  by_shop: {source: orders, dimensions: [shop, country]}
-- buyers.csv --
id,country
0,DE
1,FR
`

var revenue = ask{metrics: "orders revenue", by: "shop", grain: "day"}

func writeDay(t *testing.T, dir string, day int, amount string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(dir, "orders"), 0o777))
	sql := fmt.Sprintf("SELECT DATE '2026-03-01' + %d AS day, i %% 2 AS buyer, 's' || i %% 3 AS shop, CAST(%s AS DOUBLE) AS amount FROM range(10) AS r(i)", day, amount)
	must(t, os.WriteFile(filepath.Join(dir, "orders", fmt.Sprint(day, ".parquet.sql")), []byte(sql), 0o666))
	must(t, fixture.MakeParquet(filepath.Join(dir, "orders")))
}

func dailyProject(t *testing.T, days int) string {
	t.Parallel()
	dir := fixture.Dir(t, daily)
	for day := range days {
		writeDay(t, dir, day, "i")
	}
	return dir
}

func parts(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "cache", "built", "*.parquet"))
	return paths
}

func TestTwoBuildersBuildEachDayOnce(t *testing.T) {
	dir := dailyProject(t, 8)
	var built [2]int
	var faults [2]error
	var builders sync.WaitGroup
	for i := range built {
		s := open(t, dir)
		s.BatchRows = 10
		builders.Go(func() { built[i], faults[i] = s.build(t.Context()) })
	}
	builders.Wait()
	if err := errors.Join(faults[:]...); err != nil || built[0]+built[1] != 8 || len(parts(dir)) != 1 {
		t.Fatalf("they built %v days, and left %d parts: %v", built, len(parts(dir)), err)
	}
	agree(t, dir, "two builds", true, revenue)
}

func TestAFileThatChangesInMidBuildIsNotRecorded(t *testing.T) {
	dir := dailyProject(t, 3)
	var once sync.Once
	s := open(t, dir, func(task string, _, _ int64) {
		if strings.HasPrefix(task, "Building") {
			once.Do(func() { writeDay(t, dir, 1, "100 * i") })
		}
	})
	if days, err := s.build(t.Context()); !errors.Is(err, engine.ErrChanged) || days != 0 || len(parts(dir)) != 0 {
		t.Fatalf("it built %d days in %d parts: %v", days, len(parts(dir)), err)
	}
}

func TestAReaderOutlivesItsParts(t *testing.T) {
	dir := dailyProject(t, 3)
	_, err := open(t, dir).build(t.Context())
	must(t, err)
	reader := open(t, dir)
	want, routed := reader.answer(t.Context(), revenue)
	must(t, os.RemoveAll(filepath.Join(dir, "cache")))
	if got, stillRouted := reader.answer(t.Context(), revenue); !routed || stillRouted || difference(got, want) != "" {
		t.Fatalf("routed %t and then %t; the answer%s", routed, stillRouted, difference(got, want))
	}
}

func TestABadMetricLeavesTheOthersTheirRollup(t *testing.T) {
	dir := dailyProject(t, 0)
	for day := range 6 {
		writeDay(t, dir, day, "'NaN'")
	}
	if days, err := open(t, dir).build(t.Context()); days != 6 || err == nil || !strings.Contains(err.Error(), "is not a finite number") {
		t.Fatalf("it built %d days: %v", days, err)
	}
	agree(t, dir, "a failed build", true, ask{metrics: "orders", by: "shop", grain: "day"})
	agree(t, dir, "a failed build", false, revenue)
}

func TestBadValuesThatAFilterLeavesOutFailNoBuild(t *testing.T) {
	t.Parallel()
	dir := fixture.Dir(t, strings.Replace(daily, "of: amount}", `of: amount, where: "shop = 's1'"}`, 1))
	for day := range 6 {
		writeDay(t, dir, day, "CASE WHEN i % 3 = 1 THEN i ELSE 'NaN'::DOUBLE END")
	}
	for _, want := range []int{6, 0} {
		if days, err := open(t, dir).build(t.Context()); days != want || err != nil {
			t.Fatalf("it built %d days, want %d: %v", days, want, err)
		}
	}
	got, routed := open(t, dir).answer(t.Context(), ask{metrics: "revenue"})
	if want := 6 * (1 + 4 + 7); !routed || !strings.Contains(fmt.Sprint(got), fmt.Sprintf("revenue:%d]", want)) {
		t.Errorf("routed %t: %v, want %d", routed, got, want)
	}
}

func TestNoRollupIsSuggestedThatIsItsSource(t *testing.T) {
	s := open(t, fixture.Dir(t, `-- noctua.yaml --
sources:
  plan: {file: plan.csv, time: day}
metrics:
  planned: {source: plan, agg: sum, of: amount}
-- plan.csv --
day,amount
2026-03-01,5
2026-03-02,7
`))
	got, err := rollup.Suggest(t.Context(), s.Model, []metrics.Use{{Source: "plan", Rollable: true}})
	if err != nil || len(got.Rollups) > 0 || len(got.Notes) != 1 {
		t.Errorf("%s: %v", got.YAML(), err)
	}
}

func TestARollupOfWhatIsWithheldIsWithheld(t *testing.T) {
	dir := dailyProject(t, 2)
	s := open(t, dir)
	_, err := s.build(t.Context())
	must(t, err)
	buyers, _ := s.Project.Sources.Get("buyers")
	part := s.Project.Without(s.Withhold(t.Context(), []*configs.Source{buyers}))
	visitor := metrics.NewModel(part, s.Engine, s.Now)
	if _, err := visitor.Query(t.Context(), ask{metrics: "revenue", by: "country"}.query()); err == nil {
		t.Error("a visitor cut by a withheld dimension")
	}
	statements, err := visitor.ExplainQuery(t.Context(), revenue.query())
	if text := fmt.Sprint(statements); err != nil || strings.Contains(text, "by_shop") {
		t.Errorf("a visitor is told %s: %v", text, err)
	}
}

// Each kind of source and metric must come from its rollup.
func TestBalancesPlansAndQueriesRoute(t *testing.T) {
	t.Parallel()
	dir := fixture.Dir(t, `-- noctua.yaml --
sources:
  subscriptions: {file: subscriptions.csv, time: since, valid: [since, until], dimensions: [plan], complete: all}
  targets: {file: targets.csv, time: month, grain: month, dimensions: [plan]}
  prices: {file: prices.csv, dimensions: [code, listed]}
  paying: {sql: SELECT * FROM subscriptions WHERE fee > 0, time: since, dimensions: {plan: plan, tens: fee / 10}}
metrics:
  signups: {source: subscriptions, agg: count}
  mrr: {source: subscriptions, agg: sum, of: fee, over_time: last}
  usual: {source: subscriptions, agg: count, over_time: avg}
  planned: {source: targets, agg: sum, of: amount}
  dearest: {source: prices, agg: max, of: price}
  fees: {source: paying, agg: sum, of: fee}
rollups:
  a: {source: subscriptions, dimensions: [plan]}
  b: {source: targets, dimensions: [plan]}
  c: {source: prices, dimensions: [code, listed]}
  d: {source: paying, dimensions: [tens]}
-- subscriptions.csv --
plan,fee,since,until
free,0,2026-01-03,
pro,20,2026-01-10,2026-02-20
pro,25,2026-02-01,
team,90,2026-03-05,2026-03-09
-- targets.csv --
month,plan,amount
2026-01-01,pro,310
2026-02-01,pro,280
2026-03-01,team,62
-- prices.csv --
code,listed,price
007,yes,5
7,no,6
,yes,7
`)
	_, err := open(t, dir).build(t.Context())
	must(t, err)
	agree(t, dir, "a build", true,
		ask{metrics: "signups mrr usual", by: "plan", grain: "month"},
		ask{metrics: "planned", grain: "week", where: "plan = 'pro'"},
		ask{metrics: "dearest", where: "code = '007'"},
		ask{metrics: "dearest", by: "code", where: "code = 7 AND NOT listed"},
		ask{metrics: "fees", by: "tens", where: "tens > 2.2"})
}

// With many files, what is known of each is kept. None of it may outlast a rewrite that keeps the size and the time.
func TestManyFilesAreKnownOneByOne(t *testing.T) {
	dir := dailyProject(t, 20)
	time.Sleep(3100 * time.Millisecond) // until then a file is too new to be known by its inode
	_, err := open(t, dir).build(t.Context())
	must(t, err)
	path := filepath.Join(dir, "orders", "4.parquet")
	before, err := os.Stat(path)
	must(t, err)
	writeDay(t, dir, 4, "9 - i")
	must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	writeDay(t, dir, 20, "i")
	if days, err := open(t, dir).build(t.Context()); days != 2 || err != nil {
		t.Fatalf("it built %d days: %v", days, err)
	}
	got, routed := open(t, dir).answer(t.Context(), ask{metrics: "revenue", where: "country = 'DE'"})
	if want := 20*(0+2+4+6+8) + (9 + 7 + 5 + 3 + 1); !routed || !strings.Contains(fmt.Sprint(got), fmt.Sprintf("revenue:%d]", want)) {
		t.Errorf("routed %t: %v, want %d", routed, got, want)
	}
	must(t, os.WriteFile(filepath.Join(dir, "orders", "short.parquet.sql"), []byte("SELECT DATE '2026-03-22' AS day, 1 AS buyer, 's0' AS shop"), 0o666))
	must(t, fixture.MakeParquet(filepath.Join(dir, "orders")))
	if got, _ := open(t, dir).answer(t.Context(), revenue); !strings.Contains(fmt.Sprint(got), `1 of the 22 files of orders/*.parquet have no column "amount"`) {
		t.Errorf("a file that lacks a column gives %v", got)
	}
	agree(t, dir, "a file that lacks a column", false, revenue)
}
