package monitor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

// daily is a metric as it is read day by day.
type daily struct {
	*metrics.Metric
	model *metrics.Model
	needs []need
	// last is the latest day whose value is final, unless a source isEmpty. The gaps look unloaded.
	last    calendar.Date
	isEmpty bool
	gaps    map[calendar.Date]bool
	empties []emptyDays
	notes   []string
}

// emptyDays are the gaps of a source that was read from some day on.
type emptyDays struct {
	source *configs.Source
	from   calendar.Date
	gaps   []calendar.Date
}

// need is rows that must have loaded, through some days after the one that is judged.
type need struct {
	metrics.Aggregate
	wait calendar.Date
}

// CanJudge returns why a metric has no daily values to judge, or nil.
func CanJudge(metric *metrics.Metric) error {
	why := ""
	if !metric.HasDays() {
		why = "its source has no `time`"
	}
	for _, source := range metric.Sources() {
		if source.Grain != "" && source.Grain != calendar.Day && len(metric.Sources()) == 1 {
			why = "its source is by " + string(source.Grain)
		}
	}
	if why == "" {
		return nil
	}
	return &configs.Problem{At: metric.At, Message: fmt.Sprintf("metric %q has no daily values to look for anomalies in: %s", metric.Name, why), Hint: "watch a metric over dated rows"}
}

func newDaily(ctx context.Context, model *metrics.Model, name configs.Text) (*daily, error) {
	metric, err := model.Metric(name)
	if err == nil {
		err = CanJudge(metric)
	}
	if err != nil {
		return nil, err
	}
	d := &daily{Metric: metric, model: model, gaps: map[calendar.Date]bool{}, last: model.Today() - 1}
	// A window dilutes a bad day and then carries it along, and one to date starts anew each period.
	if window := metric.Aggregates[0].Window; window != "" && d.all(func(a metrics.Aggregate) bool { return a.Window == window }) {
		for i := range metric.Aggregates {
			metric.Aggregates[i].Window = ""
		}
		d.notes = append(d.notes, fmt.Sprintf("Each day is judged by its own value, without the %s window.", window))
	}
	for _, a := range metric.Aggregates {
		if d.needs = append(d.needs, need{Aggregate: a}); a.Converts != nil {
			const day = 24 * time.Hour
			wait := calendar.Date((a.Converts.After + a.Converts.Within + day - 1) / day)
			d.needs = append(d.needs, need{metrics.Aggregate{Source: a.Converts.To.Source}, wait})
			d.notes = grid.AppendNew(d.notes, fmt.Sprintf("A day is judged once its windows have closed, %s later.", grid.Plural(int(wait), "day")))
		}
	}
	for _, n := range d.needs {
		coverage, err := model.Latest(ctx, n.Aggregate)
		if err != nil {
			return nil, err
		}
		d.last, d.isEmpty = min(d.last, coverage.Loaded.To-n.wait), d.isEmpty || coverage.IsEmpty()
	}
	return d, nil
}

// cover returns those of some days that the sources have loaded, and notes the gaps among them.
func (d *daily) cover(ctx context.Context, days calendar.Range) (calendar.Range, error) {
	for _, n := range d.needs {
		if d.isEmpty || days.Days() <= 0 {
			return calendar.Range{From: 1}, nil
		}
		coverage, err := d.model.CoverageOver(ctx, n.Aggregate, calendar.Range{From: days.From, To: days.To + n.wait})
		if err != nil {
			return days, err
		}
		days.From = max(days.From, coverage.Loaded.From)
		// Where the clock is trusted, a day with no rows is a day on which nothing happened.
		if n.Source.Complete.Lag != nil {
			continue
		}
		for _, gap := range coverage.Gaps {
			for day := gap - n.wait; day <= gap; day++ {
				d.gaps[day] = true
			}
		}
		if !slices.ContainsFunc(d.empties, func(e emptyDays) bool { return e.source == n.Source }) {
			d.empties = append(d.empties, emptyDays{n.Source, days.From, coverage.Gaps})
		}
	}
	return days, nil
}

func (d *daily) all(test func(metrics.Aggregate) bool) bool {
	return !slices.ContainsFunc(d.Aggregates, func(a metrics.Aggregate) bool { return !test(a) })
}

// addsUp reports whether the segments' aggregates make up the total's, which distinct counts nearly do.
func (d *daily) addsUp() bool {
	return d.all(func(a metrics.Aggregate) bool {
		return a.Agg == configs.Count || a.Agg == configs.Sum || a.Agg == configs.Distinct
	})
}

// read returns the metric on each of the days: its total, and then by each cut.
func (d *daily) read(ctx context.Context, days []calendar.Date, cuts [][]configs.Text) ([]*metrics.Series, error) {
	ask, batch := metrics.Ask{Metric: d.Metric}, d.model.NewBatch(ctx)
	for _, day := range days {
		ask.Periods = append(ask.Periods, calendar.Range{From: day, To: day})
	}
	var all []*metrics.Series
	for _, ask.Cut = range append([][]configs.Text{nil}, cuts...) {
		series, err := batch.Add(ask)
		if err != nil {
			return nil, err
		}
		all = append(all, series)
	}
	return all, batch.Run()
}

// numbers returns a segment's days as the detector takes them.
func (d *daily) numbers(series *metrics.Series, segment metrics.Segment) band.Series {
	shape, hasShape := d.Formula.Shape(len(d.Aggregates))
	numbers := band.Series{Counts: hasShape && d.addsUp()}
	for period, days := range series.Periods {
		inputs := series.Inputs(segment, period)
		value, size := d.Formula.Value(inputs), 1.0
		if d.gaps[days.From] || series.IsPartial(period) {
			value = math.NaN()
		}
		if hasShape && shape.Denominator != nil {
			size = math.Abs(floats.Dot(shape.Denominator, inputs) / shape.Scale)
			numbers.Sizes = append(numbers.Sizes, size)
		}
		if events := value * size; math.Abs(events-math.Round(events)) > 1e-6 {
			numbers.Counts = false
		}
		numbers.Values = append(numbers.Values, value)
	}
	// A sum of whole numbers may be of events counted beforehand, or of prices. Only events come one at a time.
	if numbers.Counts && !d.all(func(a metrics.Aggregate) bool { return a.Agg != configs.Sum }) {
		numbers.Counts = numbers.Sizes != nil || !slices.ContainsFunc(numbers.Values, func(v float64) bool { return v > 0 }) ||
			slices.ContainsFunc(numbers.Values, func(v float64) bool { return v > 0 && v <= fewEvents })
	}
	return numbers
}

// fewEvents is a day's total small enough to suggest that a sum counts events.
const fewEvents = 10

// MaxSegments is how many of a cut's segments are watched.
const MaxSegments = 200

// largest returns the segments that are watched, and how many others there are.
func largest(series *metrics.Series) (segments []metrics.Segment, others int) {
	if segments = metrics.Segments(series); len(segments) <= MaxSegments {
		return segments, 0
	}
	grid.SortLargestFirst(segments, func(segment metrics.Segment) (size float64) {
		for _, inputs := range series.EachInputs(segment) {
			// The last aggregate is a ratio's denominator.
			if last := inputs[len(inputs)-1]; !math.IsNaN(last) {
				size += math.Abs(last)
			}
		}
		return size
	})
	return segments[:MaxSegments], len(segments) - MaxSegments
}
