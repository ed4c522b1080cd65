package metrics_test

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

func TestAnAdditiveQueryThatRunsOutOfMemoryIsCutIntoSlices(t *testing.T) {
	model := fixture.Model(t, `-- noctua.yaml --
sources:
  events: {file: events.parquet, time: day, dimensions: {page: "'a page with a long name, as they often have: ' || page"}}
metrics:
  total: {source: events, agg: sum, of: n}
  largest: {source: events, agg: max, of: n}
-- events.parquet.sql --
SELECT DATE '2026-01-01' + CAST(i // 10000 AS INTEGER) AS day, i % 590000 AS page, i AS n FROM range(600000) AS r(i)
`, func(o *engine.Options) { o.Memory, o.NoSpill = 87e6, true })
	names := func(names ...string) (texts []configs.Text) {
		for _, name := range names {
			texts = append(texts, configs.Text{Value: name})
		}
		return texts
	}
	query := metrics.Query{Metrics: names("total", "largest"), By: names("page"), Grain: calendar.Year, Order: names("-total"), Limit: 1}

	statements, err := model.ExplainQuery(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	if err := model.Engine.Query(t.Context(), statements[0].SQL, func(arrow.RecordBatch) error { return nil }); !errors.Is(err, engine.ErrMemory) {
		t.Fatalf("in one piece the query must run out of memory, but gave %v", err)
	}
	result, err := model.Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	// Page 9,999 has a row on the first day and one on the last.
	if got := result.Rows[0].Numbers; got[0] != 9999+599999 || got[1] != 599999 {
		t.Errorf("got %v", result.Rows[0])
	}
}

// The ids take 32 MB as records, of which 18 MB may be held.
func TestDistinctCountsLargerThanTheMemoryAreExact(t *testing.T) {
	model := fixture.Model(t, `-- noctua.yaml --
sources:
  events: {file: events.parquet, time: day, subjects: {user: id}}
metrics:
  users: {source: events, agg: distinct, of: user}
-- events.parquet.sql --
SELECT DATE '2026-01-01' + CAST(i // 1000000 AS INTEGER) AS day, i % 1500000 AS id FROM range(2000000) AS r(i)
`, func(o *engine.Options) { o.Memory, o.NoSpill = 60e6, true })
	users, err := model.Metric(configs.Text{Value: "users"})
	if err != nil {
		t.Fatal(err)
	}
	batch, first := model.NewBatch(t.Context()), calendar.NewDate(2026, 1, 1)
	series, err := batch.Add(metrics.Ask{Metric: users, Periods: []calendar.Range{{From: first, To: first}, {From: first, To: first + 1}}})
	if err == nil {
		err = batch.Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	for period, want := range []float64{1e6, 1.5e6} {
		if got := series.Value(nil, period); got != want {
			t.Errorf("period %d has %v users, want %v", period, got, want)
		}
	}
}
