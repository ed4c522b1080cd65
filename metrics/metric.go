package metrics

import (
	"fmt"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Aggregate is a count, sum, min, max, distinct count or percentile over some rows of one source.
type Aggregate struct {
	Name   string // after the metric that it came from
	Source *configs.Source
	Agg    configs.Agg
	Of     configs.Text   // empty for a count of rows
	Where  []configs.Text // all must hold
	// Percentile is from 0 to 100. It is exact unless Estimate is set.
	Percentile float64
	Estimate   bool

	// These choose the days that are aggregated for a period. By default they are the period's own.
	Window   calendar.Period
	OverTime OverTime

	// Subject, if set, is what a distinct count counts, and Converts keeps only the rows that convert.
	Subject  configs.Text
	Converts *Conversion
	// Delay is how long it takes to know whether one of a conversion's rows converts.
	Delay time.Duration

	// IsTarget makes the lack of rows mean that nothing was planned, and not that 0 was.
	IsTarget bool
}

// OverTime is a way to read a balance.
type OverTime string

// The ways to read a balance.
const (
	Last    OverTime = "last"
	Average OverTime = "avg"
	Opening OverTime = "opening"
	// unsplit is for a target that holds only for its own whole period, or for the start of it.
	unsplit OverTime = "unsplit"
)

// Conversion is what must follow a row for it to convert: one of To's rows for the same subject, in a
// half-open window.
type Conversion struct {
	To            Aggregate
	After, Within time.Duration
	// Repeats is set where both ends are the same events, so that a row must not convert by itself.
	Repeats bool
}

// NeedsDays reports whether the aggregate has a value only for a given range of days.
func (a Aggregate) NeedsDays() bool {
	return a.Window != "" || a.OverTime != "" || a.Subject.IsSet() || a.IsDaily()
}

// IsDaily reports whether the aggregate sees each row once for every day of its `valid` interval.
func (a Aggregate) IsDaily() bool {
	return a.Source.Valid != nil && (a.OverTime != "" || !a.Source.Time.IsSet() && len(a.Source.Describes) == 0)
}

func (a Aggregate) hasDays() bool { return a.Source.Time.IsSet() || a.IsDaily() }

func isAdditive(agg configs.Agg) bool { return agg == configs.Count || agg == configs.Sum }

// Metric is a metric lowered to base aggregates and a formula over them. Reports and scorecards
// both start from this form, so they cannot disagree on what a metric means.
type Metric struct {
	*configs.Metric
	Aggregates   []Aggregate
	Formula      *expr.Formula // its inputs are the aggregates
	NumberFormat grid.Format
}

// Metric lowers the named metric.
func (m *Model) Metric(name configs.Text) (*Metric, error) {
	definition, ok := m.Project.Metrics.Get(name.Value)
	if !ok {
		return nil, name.Problem(0, fmt.Sprintf("unknown metric %q", name.Value), configs.Suggest(name.Value, "metrics", m.Project.Metrics.Names()))
	}
	l := lowering{project: m.Project, metric: &Metric{Metric: definition, Formula: &expr.Formula{}}, terms: map[string]expr.Term{}}
	if _, err := l.lower(definition, setting{}); err != nil {
		return nil, err
	}
	var err error
	if l.metric.NumberFormat, err = grid.ParseFormat(definition.Format); err != nil {
		return nil, definitionProblem(definition, fmt.Sprintf("cannot read the format %q", definition.Format), err.Error())
	}
	return l.metric, nil
}

// Title returns the metric's name as a heading.
func (m *Metric) Title() string {
	if m.Label != "" {
		return m.Label
	}
	return m.Name
}

// Sources returns the sources that the metric reads.
func (m *Metric) Sources() []*configs.Source {
	var sources []*configs.Source
	for _, aggregate := range m.Aggregates {
		if !slices.Contains(sources, aggregate.Source) {
			sources = append(sources, aggregate.Source)
		}
	}
	return sources
}

// HasDays reports whether the metric has values for ranges of days, and not only for all time.
func (m *Metric) HasDays() bool {
	return !slices.ContainsFunc(m.Aggregates, func(a Aggregate) bool { return !a.hasDays() })
}

// IsLinear reports whether the metric is a weighted sum of its aggregates.
func (m *Metric) IsLinear() bool {
	shape, ok := m.Formula.Shape(len(m.Aggregates))
	return ok && shape.Denominator == nil
}

// isSum reports whether the metric over some days is the sum of its values on each.
func (m *Metric) isSum() bool {
	return m.IsLinear() && !slices.ContainsFunc(m.Aggregates, func(a Aggregate) bool { return !isAdditive(a.Agg) || a.OverTime != "" })
}

// Base returns the range to compare the metric's value for a period with. Where the metric counts from
// the start of a month, a quarter or a year, that is the one which ends at the same point of an earlier one.
func (m *Metric) Base(c calendar.Calendar, period calendar.Period, days calendar.Range, comparison calendar.Comparison) calendar.Range {
	base, window := c.Base(period, days, comparison), m.Aggregates[0].Window
	toDate := window == "mtd" || window == "qtd" || window == "ytd"
	if !toDate || !comparison.Fits(window) || slices.ContainsFunc(m.Aggregates, func(a Aggregate) bool { return a.Window != window }) {
		return base
	}
	shift := c.Base(window, c.Range(window, days.To), comparison).To - base.To
	return calendar.Range{From: base.From + shift, To: base.To + shift}
}

// Target lowers the metric's target, or returns nil. The target is read over a period in the way that
// the metric is: a sum's adds up over days, and a balance's or a ratio's does not.
func (m *Model) Target(of *Metric) (*Metric, error) {
	if !of.Target.IsSet() {
		return nil, nil
	}
	target, err := m.Metric(of.Target)
	if err != nil {
		return nil, err
	}
	if of.isSum() && !target.isSum() {
		return nil, of.Target.Problem(0, fmt.Sprintf("%s adds up over days, but its target does not", of.Name), "make the target a count or a sum, or a weighted sum of those")
	}
	first := of.Aggregates[0]
	all := func(test func(Aggregate) bool) bool {
		return !slices.ContainsFunc(of.Aggregates, func(a Aggregate) bool { return !test(a) })
	}
	for i := range target.Aggregates {
		a := &target.Aggregates[i]
		if a.IsTarget = true; a.Window == "" && all(func(b Aggregate) bool { return b.Window == first.Window }) {
			a.Window = first.Window
		}
		switch {
		case a.OverTime != "":
		case first.OverTime != "" && all(func(b Aggregate) bool { return b.OverTime == first.OverTime }):
			a.OverTime = first.OverTime
		case of.isSum(), !target.IsLinear():
		case of.IsLinear() && first.Agg == configs.Distinct:
			a.OverTime = unsplit
		default:
			a.OverTime = Average
		}
	}
	return target, nil
}
