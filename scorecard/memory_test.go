package scorecard

import (
	"errors"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

// The events take over 40 MB as records, of which 18 MB may be held. One subject has so many that its partition is taken in parts.
func TestAScorecardLargerThanItsMemoryIsTheSameOrRefused(t *testing.T) {
	t.Parallel()
	dir := fixture.Dir(t, `-- noctua.yaml --
sources:
  log: {file: log.parquet, time: ts, subjects: {user: id}, assignments: {variant: arm}}
  events: {file: events.parquet, time: ts, subjects: {user: id}}
metrics:
  spend: {source: events, agg: sum, of: amount}
  median: {source: events, agg: percentile, of: amount, percentile: 50}
experiments:
  sums: {assignments: log, variants: [control, b], start: 2026-03-01, end: 2026-03-04, goals: [spend]}
  ranks: {assignments: log, variants: [control, b], start: 2026-03-01, end: 2026-03-04, goals: [median]}
-- log.parquet.sql --
SELECT i AS id, TIMESTAMP '2026-03-01' + to_seconds(i) AS ts, ['control', 'b'][1 + i % 2] AS arm FROM range(30011) AS r(i)
-- events.parquet.sql --
SELECT CASE WHEN i % 29 > 0 THEN i % 30011 ELSE 5 END AS id, TIMESTAMP '2026-03-01' + to_seconds(i // 6) AS ts, CAST(i % 997 AS DOUBLE) AS amount FROM range(1800000) AS r(i)
`)
	tight, roomy := fixture.Open(t, dir, func(o *engine.Options) { o.Memory = 60e6 }), fixture.Open(t, dir)
	sums, _ := tight.Project.Experiments.Get("sums")
	p := newPlanner(t.Context(), tight, Options{})
	analyses, err := p.analyseAll([]*configs.Experiment{sums})
	if err != nil {
		t.Fatal(err)
	}
	planned, _, err := p.plan(analyses)
	if err != nil {
		t.Fatal(err)
	}
	compareForms(t, tight, planned, roomy, planned)

	ranks, _ := tight.Project.Experiments.Get("ranks")
	if _, err := Run(t.Context(), tight, []*configs.Experiment{ranks}, Options{}); !errors.Is(err, engine.ErrMemory) {
		t.Errorf("a percentile of all the events gave %v", err)
	}
}
