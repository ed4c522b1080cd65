package scorecard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// part is an aggregate as columns.
type part struct {
	value   plan.Column
	present *plan.Column
}

func (a *analysis) planMeasures() error {
	var faults []error
	for _, use := range a.definition.Metrics {
		if a.isLost(use) {
			continue
		}
		m, err := a.measure(use, false)
		if err == nil && a.SinceExposure && m.hasCurve() {
			m.curve, err = a.measure(use, true)
		}
		if spared := a.model.Spared(err); spared != nil {
			a.loseMetric(use, spared)
		} else if faults = append(faults, err); err == nil {
			a.measures = append(a.measures, m)
		}
	}
	return errors.Join(faults...)
}

func (m *measure) hasCurve() bool {
	return !slices.ContainsFunc(m.metric.Aggregates, func(a metrics.Aggregate) bool {
		return a.OverTime != "" || !a.Source.Time.IsSet() && !a.IsDaily()
	})
}

func (a *analysis) measure(use configs.ExperimentMetric, curve bool) (*measure, error) {
	metric, err := a.model.Metric(use.Metric)
	if err != nil {
		return nil, err
	}
	if err := scorable(use, metric); err != nil {
		return nil, err
	}
	key := trackKey{within: use.Within, restated: use.Cap != nil, curve: curve}
	for _, aggregate := range metric.Aggregates {
		key.delay, key.restated = max(key.delay, aggregate.Delay), key.restated || aggregate.OverTime != ""
	}
	m := &measure{ExperimentMetric: use, metric: metric, format: metric.NumberFormat, track: a.track(key), percentile: -1, perValue: -1, rowsAreSubjects: a.definition.Subject == ""}
	var parts []part
	for _, aggregate := range metric.Aggregates {
		p, err := a.part(m, aggregate)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	if first := metric.Aggregates[0]; first.Agg == configs.Percentile {
		parts[0].value.Name = use.Name
		if a.trial != nil && a.trial.thresholds != nil {
			m.planShare(parts[0].value, a.trial.thresholds[use.Name])
			return m, nil
		}
		m.percentile = len(m.track.Percentiles)
		m.track.Percentiles = append(m.track.Percentiles, plan.Percentile{Column: parts[0].value, Share: first.Percentile / 100})
		return m, nil
	}
	m.planOutcome(parts)
	columns := m.outcome.columns
	if !curve {
		if err := a.planCovariate(m, parts); err != nil {
			return nil, err
		}
		if m.covariate != nil {
			columns = slices.Concat(columns, m.covariate.columns)
		}
		a.planImpact(m)
	}
	m.track.groups = append(m.track.groups, columns)
	return m, nil
}

// scorable refuses what has no meaning for the subjects of an experiment.
func scorable(use configs.ExperimentMetric, metric *metrics.Metric) error {
	refuse := func(what, hint string) error {
		return use.Metric.Problem(0, fmt.Sprintf("%q %s", use.Metric.Value, what), hint)
	}
	for _, a := range metric.Aggregates {
		isPercentile := a.Agg == configs.Percentile
		switch {
		case a.Window != "":
			return refuse("has a window of the calendar, which subjects who enter on different days do not share", "use the metric inside it, with `within` for a window from each subject's exposure")
		case isPercentile && len(metric.Aggregates) > 1:
			return refuse("combines a percentile with other metrics, which a scorecard has no variance for", "list its parts instead")
		case isPercentile && (use.Cap != nil || use.Covariate.IsSet()):
			return refuse("is a percentile, which takes no `cap` or `covariate`", "remove the key; outliers do not move a percentile")
		case a.OverTime != "" && (isPercentile || a.OverTime == metrics.Average && (a.Agg == configs.Min || a.Agg == configs.Max)):
			return refuse(fmt.Sprintf("reads a daily %s as a balance, which a scorecard cannot do for each subject", a.Agg), "use a count, a sum or a distinct count, or remove `over_time`")
		case a.OverTime != "" && a.Source.Grain != "" && a.Source.Grain != "day":
			return refuse(fmt.Sprintf("is a balance by %s, which cannot be split at a subject's exposure", a.Source.Grain), "use a source with daily snapshots, or with `valid` intervals")
		}
	}
	return nil
}

var ops = map[configs.Agg]plan.Op{
	configs.Count: plan.Count, configs.Sum: plan.Sum, configs.Min: plan.Min, configs.Max: plan.Max, configs.Distinct: plan.Distinct, configs.Percentile: plan.Max,
}

// column returns an aggregate of a subject's events from its entry on.
func (a *analysis) column(t *track, aggregate metrics.Aggregate, user configs.Text) (plan.Column, error) {
	r, err := a.use(aggregate)
	if err != nil {
		return plan.Column{}, err
	}
	feed, err := a.feed(t, r, user)
	if err != nil {
		return plan.Column{}, err
	}
	operand, err := r.rows.Operand(aggregate)
	column := plan.Column{Name: aggregate.Name, Feed: feed, Op: ops[aggregate.Agg], Filter: operand.Filter, Value: operand.Value}
	if operand.Choice.Key != "" {
		feed.Source.Choose(operand.Filter, operand.Choice)
	}
	switch {
	case column.Op != plan.Distinct:
	case aggregate.OverTime == metrics.Average:
		// Each day's distinct count adds up, once a value on another day is another value.
		column.Value = fmt.Sprintf("(CAST(%s AS DATE) || ' ' || %s)", r.clock.Local(a.model.Project.Timezone), column.Value)
	case column.Value == feed.ID.SQL:
		column.Op, column.Value = plan.Any, ""
	}
	return column, err
}

// openingReach is how long before a subject's exposure its opening balance may be from.
const openingReach = 31 * plan.Day

func (a *analysis) part(m *measure, aggregate metrics.Aggregate) (part, error) {
	column, err := a.column(m.track, aggregate, m.Metric)
	if err != nil {
		return part{}, err
	}
	column.Window = plan.Window{Within: m.Within, Delay: aggregate.Delay}
	if aggregate.OverTime != "" {
		column.Balance = plan.Balance{Reading: plan.Closing, Days: m.track.snapshots(aggregate)}
	}
	switch aggregate.OverTime {
	case metrics.Average:
		column.Balance.Reading = plan.Average
	case metrics.Opening:
		column.Window = plan.Window{Before: openingReach}
	default:
	}
	if err := a.planWait(m, aggregate, column); err != nil {
		return part{}, err
	}

	p := part{value: column}
	switch {
	case aggregate.Agg == configs.Min || aggregate.Agg == configs.Max:
		p.present = new(presence(column))
	case aggregate.OverTime != "" && len(m.metric.Aggregates) == 1 && column.Op != plan.Any:
		// A subject that had a balance and lost it has 0, or churn would not show. In a formula, all
		// parts are over all subjects, so that a ratio is that of the totals.
		p.present = &plan.Column{Name: "has_" + column.Name, Feed: column.Feed, Op: plan.Any, Filter: column.Filter, Window: column.Window, Balance: plan.Balance{Reading: plan.Total, Days: column.Balance.Days}}
		if column.Value != "" {
			p.present.Filter = expr.And(column.Filter, "("+column.Value+" IS NOT NULL)")
		}
	}
	if m.Cap != nil && column.Op != plan.Any {
		p.value.Cap = plan.Cap{Value: m.Cap.Value, Share: m.Cap.Percentile / 100}
	}
	return p, nil
}

// planWait checks that a column's window can be told from the data's times, and notes what it waits for.
func (a *analysis) planWait(m *measure, aggregate metrics.Aggregate, column plan.Column) error {
	if m.Within == 0 && m.track.delay == 0 {
		return nil
	}
	r := a.readOf(column.Feed)
	byDay := column.ByDay() || a.log.byDay()
	switch {
	case r.clock == nil && m.Within > 0:
		return m.Metric.Problem(0, fmt.Sprintf("%q has `within`, but source %q has no `time`", m.Name, r.source.Name), "give that source a `time`, or remove `within`")
	case r.clock == nil:
		return nil
	case m.Within%plan.Day != 0 && byDay:
		return m.Metric.Problem(0, fmt.Sprintf("%q is within %s, but its events or the exposures have only dates", m.Name, length(m.Within)), "write `within` in whole days")
	}
	if m.track.awaited = append(m.track.awaited, aggregate); aggregate.Converts != nil {
		m.track.awaited = append(m.track.awaited, aggregate.Converts.To)
	}
	return nil
}

// presence returns a column that is 1 for the subjects that add something to the given one.
func presence(of plan.Column) plan.Column {
	if of.Op == plan.Any {
		return of
	}
	filter := of.Condition()
	if of.Op == plan.Sum {
		filter = expr.And(filter, "("+of.Value+" <> 0)")
	}
	if of.Balance.Reading == plan.Average {
		of.Balance.Reading = plan.Total
	}
	return plan.Column{Name: "has_" + of.Name, Feed: of.Feed, Op: plan.Any, Filter: filter, Window: of.Window, Balance: of.Balance}
}

func (t *track) form(formula *expr.Formula, parts []part, adjust func(*plan.Column)) form {
	f := form{formula: formula}
	place := func(column plan.Column) int {
		adjust(&column)
		f.columns = append(f.columns, t.addColumn(column))
		return len(f.columns) - 1
	}
	for _, p := range parts {
		in := input{place(p.value), -1}
		if p.present != nil {
			in.present = place(*p.present)
		}
		f.inputs = append(f.inputs, in)
	}
	return f
}

func (m *measure) planOutcome(parts []part) {
	metric := m.metric
	m.outcome = m.track.form(metric.Formula, parts, func(*plan.Column) {})
	for _, in := range m.outcome.inputs {
		if in.present >= 0 {
			m.divisors = append(m.divisors, []int{m.outcome.columns[in.present]})
		}
	}
	for _, inputs := range metric.Formula.Divisors() {
		var present []int
		for _, i := range inputs {
			present = append(present, m.track.addColumn(presence(parts[i].value)))
		}
		m.divisors = append(m.divisors, present)
	}
	if len(parts) == 1 && parts[0].value.Op == plan.Any && metric.Formula.Value([]float64{0.5}) == 0.5 {
		m.format = grid.Percent // a report's count of subjects is here their share
	}
	if metric.Agg == configs.Avg || metric.Agg != "" && parts[0].present != nil {
		m.perValue = m.outcome.columns[1]
	}
}

// planCovariate adds what CUPED adjusts a metric by: a named column, or the metric itself before the exposure.
func (a *analysis) planCovariate(m *measure, parts []part) error {
	if m.Covariate.IsSet() {
		if slices.ContainsFunc(m.metric.Aggregates, func(part metrics.Aggregate) bool {
			return part.Source == a.log.rows.Source() && strings.EqualFold(part.Of.Value, m.Covariate.Value)
		}) {
			return m.Covariate.Problem(0, fmt.Sprintf("%s cannot be its own covariate, which would adjust its effect away", m.Name), "name a column that was measured before the exposure")
		}
		column, err := a.column(m.track, metrics.Aggregate{Name: m.Name + "_covariate", Source: a.log.rows.Source(), Agg: configs.Max, Of: m.Covariate}, m.Covariate)
		column.Filter, column.Window = a.ownRows(), plan.Window{AtEarliest: true}
		identity := &expr.Formula{}
		identity.Input(0)
		m.covariate = new(m.track.form(identity, []part{{column, new(presence(column))}}, func(*plan.Column) {}))
		return err
	}
	lacks := func(test func(plan.Column) bool) bool {
		return slices.ContainsFunc(parts, func(p part) bool { return test(p.value) })
	}
	switch before := a.definition.PrePeriod; {
	case before == 0 || lacks(func(c plan.Column) bool { return a.readOf(c.Feed).clock == nil || c.Window.Precedes() }):
	case a.trial == nil && a.ownRows() == "" && lacks(func(c plan.Column) bool { return c.Feed == a.main.Log.Feed }): // none of its rows precedes the first
	case lacks(func(c plan.Column) bool { return a.linkOf(c.Feed) != nil }):
		m.notes = append(m.notes, "CUPED is off: the metric is reached through links, and the treatment can change who gets one.")
	default:
		m.covariate = new(m.track.form(m.metric.Formula, parts, func(c *plan.Column) { precede(c, before) }))
	}
	return nil
}

func precede(c *plan.Column, before time.Duration) {
	c.Name, c.Window = c.Name+"_before", plan.Window{Before: before, Delay: c.Window.Delay}
}
