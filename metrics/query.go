package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Query asks for metrics and cuts, and says nothing of tables or of how to aggregate.
type Query struct {
	Metrics, By []configs.Text
	Where       configs.Text
	Picks       []Pick
	// Grain, if set, gives a row for each period.
	Grain calendar.Grain
	// From and To default to the first and last days with data.
	From, To     *calendar.Date
	WholePeriods bool
	WeekStart    *time.Weekday
	// ToDate, if set, gives each row the value from the start of that week, month, quarter or year.
	ToDate  calendar.Period
	Compare []calendar.Comparison
	// Order lists columns, each with - before it or desc after it to put the largest first.
	Order []configs.Text
	// Limit keeps only the first rows. At 0 there is none.
	Limit int
	// OnlyWithRows leaves out a segment's periods that no row went into.
	OnlyWithRows bool
	// RowsOf names metrics whose sources' rows are counted after the Metrics, so that none of their segments is left out.
	RowsOf []configs.Text
	// RowsSetRange has those rows settle the open ends of the range too. That moves what depends on them: a window,
	// a balance, or a metric that FollowsOthers.
	RowsSetRange bool
	// NoRollups has the sources themselves read.
	NoRollups bool
	// Sample, if set, estimates the result from that share of the subjects.
	Sample Share
}

// queryPlan is a query resolved to series. Each has the rows' ranges as its first periods, and then
// the bases of each comparison in turn.
type queryPlan struct {
	Query
	model *Model
	batch *Batch
	// metrics end with the rowCounts.
	metrics, rowCounts []*Metric
	periods            []queryPeriod
	ranges             []calendar.Range
	series             []*Series
	result             *Result
	order              []ordering
}

type queryPeriod struct {
	whole   calendar.Range // of the grain
	days    calendar.Range
	clipped bool
}

// Query answers a query.
func (m *Model) Query(ctx context.Context, query Query) (*Result, error) {
	p, err := Retry(m, func(m *Model) (*queryPlan, error) { return m.answer(ctx, query) })
	if err != nil {
		return nil, err
	}
	return p.result, nil
}

func (m *Model) answer(ctx context.Context, query Query) (*queryPlan, error) {
	p, err := m.planQuery(ctx, query)
	if err != nil {
		return nil, err
	}
	if err := p.batch.Run(); err != nil {
		return nil, err
	}
	p.batch.scaleUp()
	return p, p.fill()
}

// ExplainQuery returns what a query would ask of each source.
func (m *Model) ExplainQuery(ctx context.Context, query Query) ([]Statement, error) {
	p, err := m.planQuery(ctx, query)
	if err != nil {
		return nil, err
	}
	return p.batch.Explain()
}

func (m *Model) planQuery(ctx context.Context, query Query) (*queryPlan, error) {
	if query.NoRollups || query.Sample != 0 {
		keepsCopies := !query.NoRollups && !m.noCopies // they have every row, and so can be sampled
		m = m.WithoutRollups()
		m.noCopies = !keepsCopies
	}
	p := &queryPlan{Query: query, model: m, batch: m.NewBatch(ctx)}
	p.Compare = nil
	for _, comparison := range query.Compare {
		if !slices.Contains(p.Compare, comparison) {
			p.Compare = append(p.Compare, comparison)
		}
	}
	if query.WeekStart != nil {
		if p.batch.calendar.WeekStart != *query.WeekStart && p.batch.calendar.Retail != (calendar.Retail{}) {
			return nil, badQuery("a retail calendar's weeks make up its months, so a query cannot start them on another day")
		}
		p.batch.calendar.WeekStart = *query.WeekStart
	}
	if query.Limit == 0 && query.Sample == 0 {
		p.batch.MaxGroups = MaxRows * (1 + len(query.Compare))
	}
	var faults []error
	lower := func(names []configs.Text) (metrics []*Metric) {
		for _, name := range names {
			metric, err := m.Metric(name)
			if faults = append(faults, err); err == nil && !slices.ContainsFunc(metrics, func(have *Metric) bool { return have.Metric == metric.Metric }) {
				metrics = append(metrics, metric)
			}
		}
		return metrics
	}
	p.rowCounts = m.rowCounts(lower(query.RowsOf))
	p.metrics = append(lower(query.Metrics), p.rowCounts...)
	if err := errors.Join(append(faults, query.validate())...); err != nil {
		return nil, err
	}
	m.Expect(p.metrics)
	if err := p.planColumns(); err != nil {
		return nil, err
	}
	if err := p.planSample(ctx); err != nil {
		return nil, err
	}
	if err := p.planPeriods(ctx); err != nil {
		return nil, err
	}
	ask := Ask{Cut: query.By, Picks: query.Picks}
	if query.Where.IsSet() {
		ask.Where = []configs.Text{query.Where}
	}
	p.ranges = p.rangesFor(nil)
	for _, ask.Metric = range p.metrics {
		series, err := p.seriesOf(ctx, ask)
		p.series, faults = append(p.series, series), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return p, p.noteFailures()
}

func (p *queryPlan) seriesOf(ctx context.Context, ask Ask) (_ *Series, err error) {
	if ask.Periods, err = p.periodsOf(ctx, ask.Metric); err != nil {
		return nil, err
	}
	return p.batch.Add(ask)
}

// noteFailures fails the query where what is left of it is no answer: no metric, or the first rows by one that is missing.
func (p *queryPlan) noteFailures() error {
	answers := slices.ContainsFunc(p.series, func(s *Series) bool { return s.Faults == nil })
	for _, s := range p.series {
		p.result.Failures.Add(s.Metric.Name, s.Faults...)
		if s.Faults != nil && p.Limit > 0 && slices.ContainsFunc(p.order, func(o ordering) bool { return o.metric == s.Metric }) {
			answers = false
		}
	}
	if !answers {
		return p.result.Failures.Err()
	}
	p.result.Notes = append(p.result.Failures.Notes(), p.result.Notes...)
	return nil
}

// periodsOf returns a metric's ranges. Over all time, one that needs days gets its own, so that
// asking for it changes no other metric.
func (p *queryPlan) periodsOf(ctx context.Context, metric *Metric) ([]calendar.Range, error) {
	ranges := p.rangesFor(metric)
	if !slices.Equal(ranges, p.ranges) {
		p.result.Notes = append(p.result.Notes, metric.Name+" counts to date, so it is set against the same point of the earlier month, quarter or year.")
	}
	if !slices.Contains(ranges, AllTime) || !slices.ContainsFunc(metric.Aggregates, func(a Aggregate) bool { return a.NeedsDays() || a.Source.Complete.Through != nil }) {
		return ranges, nil
	}
	days, err := p.days(ctx, []*Metric{metric})
	if _, failed := p.model.Readable(ctx, []*Metric{metric}); failed == nil && !slices.Contains(p.rowCounts, metric) {
		p.result.Notes = append(p.result.Notes, fmt.Sprintf("%s is as of %s.", metric.Name, days.To))
	}
	return []calendar.Range{days}, err
}

// badQuery is a fault in what was asked, and so has no place in a file.
func badQuery(format string, args ...any) error {
	return &configs.Problem{Message: fmt.Sprintf(format, args...)}
}

func (q Query) validate() error {
	switch {
	case len(q.Metrics)+len(q.RowsOf) == 0:
		return badQuery("a query needs a metric")
	case q.From != nil && q.To != nil && *q.From > *q.To:
		return badQuery("the range starts on %s, after it ends on %s", q.From, q.To)
	case q.Limit < 0 || q.Limit > MaxRows:
		return badQuery("a limit is from 1 to %s", grid.Plural(MaxRows, "row"))
	case q.Sample < 0 || q.Sample > everyone:
		return badQuery("a sample is from 0.01%% to 100%%")
	case q.WholePeriods && q.Grain == "":
		return badQuery("whole periods need a grain")
	case len(q.Compare) > 0 && q.Grain == "" && q.ToDate == "" && q.From == nil:
		return badQuery("a comparison needs a grain, a to-date period or a first day")
	}
	for _, comparison := range q.Compare {
		if comparison == Previous {
			if q.From == nil || q.To == nil || q.ToDate != "" || !CanCompare(Previous, q.Grain) {
				return badQuery("the previous period needs a first and a last day, and no grain but day")
			}
		} else if period := q.comparedPeriod(); period != "" && !comparison.Fits(period) {
			fitting := slices.DeleteFunc(slices.Clone(calendar.ComparisonNames), func(name string) bool { return !calendar.Comparison(name).Fits(period) })
			return badQuery("%s does not apply to %s; compare by %s", comparison, period, strings.Join(fitting, " or "))
		}
	}
	return nil
}

// Previous compares a range with as many days just before it.
const Previous calendar.Comparison = "previous"

// CanCompare reports whether a comparison applies to the periods of a grain or, with none, to a whole range.
func CanCompare(comparison calendar.Comparison, grain calendar.Grain) bool {
	if comparison == Previous {
		return grain == "" || grain == calendar.Day
	}
	return grain == "" || comparison.Fits(calendar.Period(grain))
}

// comparedPeriod is what each row's range is, or "" for a range of the user's own.
func (q Query) comparedPeriod() calendar.Period {
	if q.ToDate != "" {
		return q.ToDate
	}
	return calendar.Period(q.Grain)
}

func (p *queryPlan) planPeriods(ctx context.Context) error {
	if p.Grain == "" && p.From == nil && p.To == nil && p.ToDate == "" {
		p.periods = []queryPeriod{{days: AllTime}}
		return nil
	}
	days, err := p.days(ctx, p.rangeSetters())
	if err != nil || days.Days() <= 0 {
		return err
	}
	if p.Grain == "" {
		if p.periods = []queryPeriod{{days: days}}; p.To == nil {
			p.result.Notes = append(p.result.Notes, fmt.Sprintf("The range ends on %s.", days.To))
		}
		return nil
	}
	if p.Grain == calendar.Day && days.Days() > MaxRows {
		return tooManyRows(MaxRows, "there are that many days in "+days.String())
	}
	c := p.batch.calendar
	for whole := c.Containing(p.Grain, days.From); whole.From <= days.To; whole = c.Containing(p.Grain, whole.To+1) {
		period := queryPeriod{whole: whole, days: whole.Intersection(days)}
		if p.From == nil { // where the data merely begin, the sources' notes say so
			period.days.From = whole.From
		}
		period.clipped = period.days != whole
		p.periods = append(p.periods, period)
	}
	return nil
}

// days returns the range asked for. An end that was left open is where the data begin or end.
func (p *queryPlan) days(ctx context.Context, metrics []*Metric) (calendar.Range, error) {
	known, complete := calendar.Range{From: math.MaxInt32, To: math.MinInt32}, calendar.Date(math.MaxInt32)
	if p.From == nil || p.To == nil {
		if metrics, _ = p.model.Readable(ctx, metrics); len(metrics) == 0 {
			return calendar.Range{From: p.model.Today(), To: p.model.Today()}, nil
		}
	}
	for _, a := range p.model.pacingAggregates(metrics) {
		if p.From != nil && p.To != nil || !a.hasDays() {
			continue
		}
		coverage, err := p.openEnds(ctx, a)
		if err != nil {
			return known, err
		}
		if coverage.Known.Days() > 0 {
			known, complete = known.Covering(coverage.Known), min(complete, coverage.Loaded.To)
		}
	}
	if known.To < known.From {
		known = calendar.Range{From: p.model.Today(), To: p.model.Today()}
	} else if p.Grain == "" && (p.ToDate != "" || len(p.Compare) > 0 || p.From == nil && slices.ContainsFunc(metrics[0].Aggregates, func(a Aggregate) bool { return a.Window != "" })) {
		// A single figure as of a day, or against another, should not rest on half a day.
		known.To = max(complete, known.From)
	}
	switch {
	case p.From != nil && p.To != nil:
		return calendar.Range{From: *p.From, To: *p.To}, nil
	case p.From != nil:
		return calendar.Range{From: *p.From, To: max(known.To, *p.From)}, nil
	case p.To != nil:
		return calendar.Range{From: min(known.From, *p.To), To: *p.To}, nil
	}
	return known, nil
}

// openEnds returns a coverage that is right about the ends of the range that were left open.
func (p *queryPlan) openEnds(ctx context.Context, a Aggregate) (*Coverage, error) {
	if p.From == nil && p.Grain != "" { // it reads from the beginning anyway
		return p.model.Coverage(ctx, a)
	}
	return p.model.ends(ctx, a, p.From == nil, p.To == nil)
}

// rangesFor returns the days behind each row, and then those that each comparison sets them against,
// for a metric or else in general.
func (p *queryPlan) rangesFor(metric *Metric) []calendar.Range {
	c := p.batch.calendar
	ranges := make([]calendar.Range, len(p.periods))
	for i, period := range p.periods {
		if ranges[i] = period.days; p.ToDate != "" {
			ranges[i] = c.Range(p.ToDate, period.days.To)
		}
	}
	for _, comparison := range p.Compare {
		for _, days := range ranges[:len(p.periods)] {
			if comparison == Previous {
				shift := *p.To - *p.From + 1
				ranges = append(ranges, calendar.Range{From: days.From - shift, To: days.To - shift})
				continue
			}
			period := p.comparedPeriod()
			if period == "" {
				period = c.PeriodLike(days, comparison)
			}
			base := c.Base(period, days, comparison)
			if metric != nil {
				base = metric.Base(c, period, days, comparison)
			}
			ranges = append(ranges, base)
		}
	}
	return ranges
}

// pacingAggregates returns those of the metrics' aggregates that say how far the data reach. Targets
// and dimension sources count only where there is nothing else.
func (m *Model) pacingAggregates(metrics []*Metric) []Aggregate {
	var all, pacing []Aggregate
	for _, metric := range metrics {
		for _, a := range metric.Aggregates {
			all = append(all, a)
			if m.setsPace(metric, a) {
				pacing = append(pacing, a)
			}
		}
	}
	if len(pacing) == 0 {
		return all
	}
	return pacing
}

func (m *Model) isPlan(metric *Metric, a Aggregate) bool {
	return m.IsTarget(metric.Name) || m.IsTarget(a.Name) || a.Source.Grain != ""
}

func (m *Model) setsPace(metric *Metric, a Aggregate) bool {
	return !m.isPlan(metric, a) && len(a.Source.Describes) == 0
}

// FollowsOthers reports whether some of a metric is read only as far as the data beside it, in a range with an open end.
func (m *Model) FollowsOthers(metric *Metric) bool {
	return slices.ContainsFunc(metric.Aggregates, func(a Aggregate) bool { return !m.setsPace(metric, a) })
}

// Coverages returns how far the data behind the metrics have loaded, leaving out what must not hold a report back.
func (m *Model) Coverages(ctx context.Context, metrics []*Metric) ([]*Coverage, error) {
	var coverages []*Coverage
	m.Expect(metrics)
	for _, a := range m.pacingAggregates(metrics) {
		if !a.hasDays() {
			continue
		}
		coverage, err := m.Latest(ctx, a)
		if err != nil {
			return nil, err
		}
		found := []*Coverage{coverage}
		if a.Converts != nil {
			if coverage, err = m.SourceCoverage(ctx, a.Converts.To.Source); err != nil {
				return nil, err
			}
			found = append(found, coverage)
		}
		coverages = append(coverages, slices.DeleteFunc(found, func(c *Coverage) bool {
			return slices.ContainsFunc(coverages, func(have *Coverage) bool {
				return have.Source == c.Source && have.Of == c.Of && have.Loaded.To == c.Loaded.To
			})
		})...)
	}
	return coverages, nil
}
