package scorecard

import (
	"errors"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

const smallProject = `-- noctua.yaml --
sources:
  log: {file: log.parquet, time: ts, subjects: {user: id}, assignments: {variant: arm}}
  orders: {file: orders.parquet, time: ts, subjects: {user: id}}
  users: {file: users.parquet, describes: {user: id}, dimensions: [country]}
metrics:
  orders: {source: orders, agg: count}
  spend: {source: orders, agg: sum, of: amount}
experiments:
  test: {assignments: log, variants: [control, b], start: 2026-03-01, end: 2026-03-04, goals: [orders, spend], dimensions: [country]}
-- log.parquet.sql --
SELECT i AS id, DATE '2026-03-01' AS ts, ['control', 'b'][1 + i % 2] AS arm FROM range(1000) AS r(i)
-- orders.parquet.sql --
SELECT i % 1000 AS id, DATE '2026-03-02' AS ts, i / 8 AS amount FROM range(5000) AS r(i)
-- users.parquet.sql --
SELECT i // 2 AS id, 'FR' AS country FROM range(2000) AS r(i)`

func planAll(t *testing.T, model *metrics.Model) *plan.Plan {
	return randomCase{seed: 1}.plan(t, model)
}

// checkRepeatedKeys takes a function that opens a project.
func checkRepeatedKeys(t *testing.T, open func(string) *metrics.Model) {
	for more, refused := range map[string]bool{"": false, " UNION ALL SELECT 7, 'US'": true, " UNION ALL VALUES (-1, 'US'), (-1, NULL)": true} {
		model := open(smallProject + more)
		planned := planAll(t, model)
		results, err := planned.Run(t.Context(), model.Engine)
		if _, repeated := errors.AsType[*plan.RepeatedKeyError](err); repeated != refused || !refused && (err != nil || subjectsIn(results[0].Cuts[0]["FR"]) != 1000) {
			t.Errorf("with%s: error %v", more, err)
		}
	}
}

func TestSQLRefusesOnlyKeysThatContradictThemselves(t *testing.T) {
	checkRepeatedKeys(t, func(project string) *metrics.Model { return fixture.Model(t, project) })
}

func TestTablesThatChangeBetweenStatements(t *testing.T) {
	for _, source := range []func(*plan.Experiment) *plan.Source{
		func(e *plan.Experiment) *plan.Source { return e.Log.Source },
		func(e *plan.Experiment) *plan.Source { return e.Columns[0].Feed.Source },
	} {
		var afterAttempt func()
		model := fixture.Model(t, smallProject, func(o *engine.Options) {
			o.Progress = func(task string, done, total int64) {
				if task == "Scoring experiments" && done == total {
					afterAttempt()
				}
			}
		})
		planned := planAll(t, model)
		planned.Dialect = new(*planned.Dialect)
		planned.Dialect.MaxColumns = 1 // each metric gets a statement of its own
		changing := source(planned.Experiments[0])
		steady := changing.Where
		changing.Where += " AND random() < 0.5"

		afterAttempt = func() {}
		if _, err := planned.Run(t.Context(), model.Engine); err == nil || !strings.Contains(err.Error(), "its tables changed") {
			t.Errorf("while %s keeps changing: error %v", changing.Name, err)
		}
		afterAttempt = func() { changing.Where = steady }
		compareForms(t, model, planAll(t, model), model, planned)
	}
}
