package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard"
)

const experimentDays = 28

func scorecardProject() string {
	yaml, names := metricsYAML()
	yaml = sourcesYAML + yaml + "experiments:\n"
	for i := range 10 {
		yaml += fmt.Sprintf(`  exp%d:
    assignments: log
    variants: {control: 50, treatment: 50}
    start: 2026-03-01
    end: 2026-03-28
    goals: [%s]
    dimensions: [country, platform, tenure]
`, i, strings.Join(names, ", "))
	}
	return yaml
}

func assignedSQL(experiment string) string {
	return `WITH assigned AS MATERIALIZED (
  SELECT user_id, min(ts) AS entered, min(variant) AS variant FROM 'log.parquet'
  WHERE experiment = '` + experiment + `' GROUP BY user_id HAVING min(variant) = max(variant)
)`
}

const joinedEvents = `'events.parquet' JOIN assigned USING (user_id) WHERE ts >= entered - INTERVAL 14 DAY AND ts >= TIMESTAMP '2026-02-15'`

// fusedSQL is the fastest plain SQL known for one experiment. It has the cuts and the pre-period, and
// no history. CASE beats FILTER, and a query for each experiment beats one for all.
func fusedSQL(experiment string) string {
	var totals, sums []string
	for _, m := range eventMetrics {
		totals, sums = append(totals, m.totals(fmt.Sprintf("kind = '%s' AND ", m.kind))), append(sums, m.sums())
	}
	return fmt.Sprintf(`%s, per_user AS (SELECT user_id, %s FROM %s GROUP BY user_id)
SELECT variant, country, platform, tenure, count(*) AS n, %s
FROM assigned LEFT JOIN per_user USING (user_id) LEFT JOIN 'users.parquet' USING (user_id) GROUP BY ALL`,
		assignedSQL(experiment), strings.Join(totals, ", "), joinedEvents, strings.Join(sums, ", "))
}

// perMetricSQL is one metric's query, with no cuts and no history.
func perMetricSQL(experiment string, m metric) string {
	return fmt.Sprintf(`%s, per_user AS (SELECT user_id, %s FROM %s AND kind = '%s' GROUP BY user_id)
SELECT variant, count(*) AS n, %s FROM assigned LEFT JOIN per_user USING (user_id) GROUP BY ALL`,
		assignedSQL(experiment), m.totals(""), joinedEvents, m.kind, m.sums())
}

// totals gives a subject's y, from its exposure on, and its x, from before.
func (m metric) totals(filter string) string {
	return fmt.Sprintf("sum(CASE WHEN %sts >= entered THEN CAST(%s AS DOUBLE PRECISION) ELSE 0 END) AS y_%s, sum(CASE WHEN %[1]sts < entered THEN CAST(%[2]s AS DOUBLE PRECISION) ELSE 0 END) AS x_%[3]s",
		filter, cmp.Or(m.of, "1"), m.name)
}

func (m metric) sums() string {
	return strings.ReplaceAll("sum(y_#) AS y_#, sum(y_# * y_#) AS yy_#, sum(x_#) AS x_#, sum(x_# * x_#) AS xx_#, sum(x_# * y_#) AS xy_#", "#", m.name)
}

func (b *bench) scorecards(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "Scorecards", Columns: contenderColumns("Fused SQL", "One query per metric")}
	for i, w := range []workload{
		{name: "integer ids"},
		{name: "UUIDs", textIDs: true},
		{name: "no time order", unordered: true},
	} {
		for _, experiments := range []int{1, 10} {
			name := grid.Plural(experiments, "experiment") + ", " + w.name
			if !b.only.MatchString(name) {
				continue
			}
			dir, err := b.generate(ctx, w, scorecardProject())
			if err != nil {
				return nil, err
			}
			log.Print(name)
			cells, err := b.raceScorecards(ctx, dir, experiments, i == 0)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			g.Rows = append(g.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(name)}, cells...)})
		}
	}
	return g, nil
}

func (b *bench) raceScorecards(ctx context.Context, dir string, experiments int, withPerMetric bool) ([]grid.Cell, error) {
	ours := b.noctuaProcess("scorecard", "--format", "json")
	var fusedQueries, metricQueries []string
	for i := range experiments {
		name := fmt.Sprint("exp", i)
		ours.args, fusedQueries = append(ours.args, name), append(fusedQueries, fusedSQL(name))
		for _, m := range eventMetrics {
			metricQueries = append(metricQueries, perMetricSQL(name, m))
		}
	}
	fused, err := sqlProcess(fusedQueries)
	if err != nil {
		return nil, err
	}
	processes := []*process{ours, fused}
	var perMetric *process
	if withPerMetric {
		if perMetric, err = sqlProcess(metricQueries); err != nil {
			return nil, err
		}
		processes = append(processes, perMetric)
	}
	err = b.race(ctx, dir, func() error { return scorecardsAgree(experiments, experimentDays, ours, processes[1:]) }, processes...)
	if err != nil {
		return nil, err
	}
	return slices.Concat(ours.cells(ours), fused.cells(ours), perMetric.cells(ours)), nil
}

// scorecardsAgree holds every result's sizes, means, standard error and CUPED delta against the baselines' sums.
func scorecardsAgree(experiments, historyDays int, ours *process, baselines []*process) error {
	var document struct{ Scorecards []scorecard.Scorecard }
	if err := json.Unmarshal(ours.output, &document); err != nil {
		return err
	}
	if len(document.Scorecards) != experiments {
		return fmt.Errorf("%d scorecards", len(document.Scorecards))
	}
	for _, baseline := range baselines {
		var statements [][]sqlRow
		if err := json.Unmarshal(baseline.output, &statements); err != nil {
			return err
		}
		each := len(statements) / experiments
		for i, s := range document.Scorecards {
			const segments = 8 + 3 + 2
			if len(s.Results) != len(eventMetrics)*(1+segments) || len(s.Results[0].History) != historyDays {
				return fmt.Errorf("%s has %d results", s.Experiment, len(s.Results))
			}
			rows := slices.Concat(statements[i*each : (i+1)*each]...)
			for _, r := range s.Results {
				if _, hasCuts := rows[0]["country"]; r.Dimension == nil || hasCuts {
					if err := resultAgrees(r, rows); err != nil {
						return fmt.Errorf("%s: %w", s.Experiment, err)
					}
				}
			}
		}
	}
	return nil
}

// armSums is an arm's size, its means, and the sampling variances and covariance of those.
type armSums struct{ n, y, x, yy, xx, xy float64 }

func sumArm(r scorecard.Result, rows []sqlRow, variant string) armSums {
	var s armSums
	for _, row := range rows {
		if _, has := row["y_"+r.Metric]; has && row["variant"] == variant && (r.Dimension == nil || row[*r.Dimension] == *r.Segment) {
			of := func(sum string) float64 { return row.number(sum + "_" + r.Metric) }
			s = armSums{s.n + row.number("n"), s.y + of("y"), s.x + of("x"), s.yy + of("yy"), s.xx + of("xx"), s.xy + of("xy")}
		}
	}
	covariance := func(products, a, b float64) float64 { return (products - a*b/s.n) / (s.n - 1) / s.n }
	return armSums{s.n, s.y / s.n, s.x / s.n, covariance(s.yy, s.y, s.y), covariance(s.xx, s.x, s.x), covariance(s.xy, s.x, s.y)}
}

func resultAgrees(r scorecard.Result, rows []sqlRow) error {
	c, t := sumArm(r, rows, "control"), sumArm(r, rows, "treatment")
	adjustment := (c.xy + t.xy) / (c.xx + t.xx) * (t.x - c.x)
	got := []float64{float64(r.ControlSubjects), float64(r.Subjects), float64(r.ControlMean), float64(r.Mean), float64(r.Plain.StdError), float64(r.ControlMean + r.Delta)}
	want := []float64{c.n, t.n, c.y, t.y, math.Sqrt(c.yy + t.yy), t.y - adjustment}
	if !slices.EqualFunc(got, want, agrees) {
		return fmt.Errorf("%s in %s: Noctua has %v, SQL %v", r.Metric, grid.Label(r.Segment), got, want)
	}
	return nil
}
