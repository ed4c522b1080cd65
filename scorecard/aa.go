package scorecard

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// AARequest asks how often metrics win where nothing was changed.
type AARequest struct {
	Trial
	Runs int
	Seed uint64
}

// AA is the outcome of splitting past subjects at random many times.
type AA struct {
	Population
	Alpha    float64    `json:"alpha"`
	Runs     int        `json:"runs"`
	Subjects int64      `json:"subjects"`
	Metrics  []AAMetric `json:"metrics"`

	split string
}

// AAMetric holds the shares of splits with a significant result, in either direction.
type AAMetric struct {
	Metric string `json:"metric"`
	// FalseWins is of a scorecard that is read every day. Its limits are those of the simulation.
	FalseWins     float64 `json:"false_win_rate"`
	FalseWinsLow  float64 `json:"false_win_rate_low"`
	FalseWinsHigh float64 `json:"false_win_rate_high"`
	AtEnd         float64 `json:"final_false_win_rate"`
	// These are of Welch's test, for comparison.
	PlainDaily float64 `json:"plain_daily_false_win_rate"`
	PlainAtEnd float64 `json:"plain_false_win_rate"`
	// Undefined is the share of splits with no test at the end.
	Undefined float64 `json:"undefined_rate"`
	Status    Status  `json:"status"`
	Message   string  `json:"message"`
}

// aaGroups is how many groups the subjects are hashed into. A split deals out whole groups, so the data
// is read once however many splits there are. The groups' own luck moves a rate of 5% by about 0.3 points.
const aaGroups = 2048

// RunAA analyses each random split as a scorecard with one goal would.
func RunAA(ctx context.Context, model *metrics.Model, request AARequest) (*AA, error) {
	t, err := newTrial(ctx, model, request.Trial, true)
	if err != nil {
		return nil, err
	}
	if len(t.Variants) != 2 {
		return nil, errors.New("--split takes two variants here, such as A=90,B=10")
	}
	if err := t.findThresholds(ctx); err != nil {
		return nil, err
	}
	a, err := t.run(ctx, aaGroups, request.Seed)
	if err != nil {
		return nil, err
	}
	aa := &AA{Population: t.Population, Alpha: t.Alpha, Runs: request.Runs, Subjects: int64(subjectsIn(a.main.result.Overall)), split: splitOf(t.Variants)}
	tallies := make([]aaTally, len(a.measures))
	random, arms := rand.New(rand.NewPCG(request.Seed, 0)), make([]int, aaGroups)
	for run := range request.Runs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		model.Engine.Progress("Splitting the subjects", int64(run), int64(request.Runs))
		for group := range arms {
			arms[group] = packed.Count(random.Float64() >= t.Variants[0].Weight)
		}
		a.readSplit(arms, tallies)
	}
	for i, m := range a.measures {
		aa.Metrics = append(aa.Metrics, tallies[i].result(m.Name, request.Runs, t.Alpha))
	}
	return aa, nil
}

// findThresholds finds each percentile of all subjects together. That is what any split tests its shares at.
func (t *trial) findThresholds(ctx context.Context) error {
	pooled := *t
	pooled.Metrics = slices.DeleteFunc(slices.Clone(t.Metrics), func(name configs.Text) bool {
		metric, err := t.model.Metric(name)
		return err != nil || metric.Aggregates[0].Agg != configs.Percentile
	})
	if len(pooled.Metrics) == 0 {
		return nil
	}
	a, err := pooled.run(ctx, 1, 0)
	if err != nil {
		return err
	}
	t.thresholds = map[string]float64{}
	for _, m := range a.measures {
		if own := m.overall().rankings[plan.AllStrata].Own; own != nil {
			t.thresholds[m.Name] = own[0].Value
		}
	}
	return nil
}

// planShare makes the measure the share of a column's events whose value is at or below a threshold.
func (m *measure) planShare(of plan.Column, threshold float64) {
	all := plan.Column{Name: of.Name, Feed: of.Feed, Op: plan.Count, Filter: of.Condition(), Window: of.Window}
	below := all
	below.Filter = expr.And(all.Filter, fmt.Sprintf("(%s <= %s)", of.Value, strconv.FormatFloat(threshold, 'e', -1, 64)))
	share := *m.metric
	share.Formula = &expr.Formula{}
	share.Formula.Divide(share.Formula.Input(0), share.Formula.Input(1))
	m.metric = &share
	m.planOutcome([]part{{value: below}, {value: all}})
	m.track.groups = append(m.track.groups, m.outcome.columns)
}

type aaTally struct{ ever, atEnd, plainEver, plainAtEnd, undefined int }

// readSplit reads the scorecard of one split of the groups on each day.
func (a *analysis) readSplit(armOf []int, tallies []aaTally) {
	days, alpha := a.days(), a.definition.Alpha
	ever := make([][2]bool, len(a.measures))
	for day := range days.Days() {
		samples := map[*track]plan.Sample{}
		for i, m := range a.measures {
			if samples[m.track] == nil {
				arms := plan.Arms{m.track.Shape.Zeros(0), m.track.Shape.Zeros(0)}
				for group, moments := range m.onDay(day).sample[plan.Stratum{}] {
					arms[armOf[group]].Merge(moments)
				}
				samples[m.track] = plan.Sample{{}: arms}
			}
			c := compare(m, cell{sample: samples[m.track]}, 0, 1)
			p := a.lookAt(m.track, days.From+calendar.Date(day), 1).P(c.test.P())
			plain := float64(c.plain().PValue)
			ever[i] = [2]bool{ever[i][0] || p < alpha, ever[i][1] || plain < alpha}
			if t := &tallies[i]; day == days.Days()-1 {
				t.ever, t.plainEver = t.ever+packed.Count(ever[i][0]), t.plainEver+packed.Count(ever[i][1])
				t.atEnd, t.plainAtEnd = t.atEnd+packed.Count(p < alpha), t.plainAtEnd+packed.Count(plain < alpha)
				t.undefined += packed.Count(math.IsNaN(p))
			}
		}
	}
}

func (t aaTally) result(metric string, runs int, alpha float64) AAMetric {
	rate := func(count int) float64 { return float64(count) / float64(runs) }
	limits := stats.Proportion(t.ever, runs, 0.01)
	r := AAMetric{
		Metric: metric, FalseWins: limits.Value, FalseWinsLow: limits.Low, FalseWinsHigh: limits.High, AtEnd: rate(t.atEnd),
		PlainDaily: rate(t.plainEver), PlainAtEnd: rate(t.plainAtEnd), Undefined: rate(t.undefined),
		Status: Pass, Message: fmt.Sprintf("False wins keep within %s.", exactly(alpha)),
	}
	switch {
	case limits.Low > alpha:
		r.Status, r.Message = Fail, fmt.Sprintf("False wins are above %s. A few subjects may dominate: try a `cap`, an even split or more days.", exactly(alpha))
	case r.Undefined > 0.5:
		r.Status, r.Message = Warn, "Most splits have no test: the metric has too few values, or does not vary. Choose a wider population with --among."
	case limits.Value > alpha:
		r.Message = fmt.Sprintf("False wins are above %s, but by no more than chance in %s; raise --runs to be sure.", exactly(alpha), grid.Plural(runs, "split"))
	}
	return r
}

// Document lays the rates out.
func (aa *AA) Document() *grid.Document {
	const ours, plain = "Scorecard", "Plain t test"
	g := &grid.Grid{Columns: []grid.Column{
		{Left: true}, {Group: ours, Header: "Read daily"}, {Group: ours, Header: "from"}, {Group: ours, Header: "to"}, {Group: ours, Header: "At the end"},
		{Group: plain, Header: "Read daily"}, {Group: plain, Header: "At the end"},
	}}
	d := &grid.Document{Title: "False wins with no real effect", Subtitle: aa.describe(), Grids: []*grid.Grid{g}}
	d.Data = &grid.Grid{Columns: headers("metric status false_win_rate false_win_rate_low false_win_rate_high final_false_win_rate plain_daily_false_win_rate plain_false_win_rate")}
	d.Notes = append([]string{fmt.Sprintf("Of %s of %s, %s: the share with a significant result in either direction, and its 99%% limits.",
		grid.Plural(aa.Runs, "random split"), grid.Plural(aa.Subjects, "subject"), aa.split)}, aa.Notes...)
	for _, m := range aa.Metrics {
		tone := m.Status.Tone()
		d.Lead = append(d.Lead, grid.Line{Text: m.Metric + ": " + m.Message, Tone: tone})
		row, flat := []grid.Cell{grid.Text(m.Metric)}, []grid.Cell{grid.Text(m.Metric), grid.Text(string(m.Status))}
		for i, rate := range []float64{m.FalseWins, m.FalseWinsLow, m.FalseWinsHigh, m.AtEnd, m.PlainDaily, m.PlainAtEnd} {
			row = append(row, grid.Number(rate, grid.Percent).Toned(map[int]grid.Tone{0: tone, 1: grid.Muted, 2: grid.Muted}[i]))
			flat = append(flat, numbers(grid.Float(rate))...)
		}
		g.Rows, d.Data.Rows = append(g.Rows, grid.Row{Cells: row}), append(d.Data.Rows, grid.Row{Cells: flat})
	}
	return d
}
