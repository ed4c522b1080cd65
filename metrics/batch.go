package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// MaxRows is how many rows a result can have.
const MaxRows = 1_000_000

// Batch gathers the series that a query or a report needs, and then reads each source once for all
// those that filter it alike.
type Batch struct {
	// MaxGroups is how many groups of a segment and a stretch of time a source may give.
	MaxGroups int

	ctx      context.Context
	model    *Model
	calendar calendar.Calendar
	queries  []*sourceQuery
	sample   *sample
}

// NewBatch starts a batch.
func (m *Model) NewBatch(ctx context.Context) *Batch {
	return &Batch{MaxGroups: 10 * MaxRows, ctx: ctx, model: m, calendar: m.Project.Calendar}
}

// Ask says what a series is of.
type Ask struct {
	Metric *Metric
	Where  []configs.Text
	Picks  []Pick
	// Cut is the dimensions to cut by. With none, the series has one segment, the total.
	Cut []configs.Text
	// Periods may overlap. AllTime stands alone.
	Periods []calendar.Range
	// Except, if set, makes the series one of a single segment: all of the cut's but these.
	Except []Segment
}

// UnreachableError says that a source cannot be cut or filtered as asked.
type UnreachableError struct {
	Cause  error
	Filter bool
}

func (e *UnreachableError) Error() string { return e.Cause.Error() }

// Unwrap returns the cause, as the only fault to report.
func (e *UnreachableError) Unwrap() []error { return []error{e.Cause} }

// Add plans a series, which has values once the batch has run.
func (b *Batch) Add(ask Ask) (*Series, error) {
	s := &Series{Ask: ask}
	var faults []error
	for _, aggregate := range ask.Metric.Aggregates {
		in, err := b.plan(ask, aggregate)
		s.inputs, faults = append(s.inputs, in), append(faults, err)
	}
	err := errors.Join(faults...)
	if err == nil && slices.Contains(ask.Periods, AllTime) {
		err = b.compareSpans(s)
	}
	if spared := b.model.Spared(err); spared != nil {
		return &Series{Ask: ask, Faults: spared}, nil
	}
	return s, err
}

// compareSpans notes where a formula over all time puts together sources that cover different times.
func (b *Batch) compareSpans(s *Series) error {
	if len(s.Metric.Sources()) < 2 {
		return nil
	}
	const slack = 7
	var spans []string
	var first *Coverage
	differ := false
	for _, aggregate := range s.Metric.Aggregates {
		if !aggregate.hasDays() {
			continue
		}
		c, err := b.model.Coverage(b.ctx, aggregate)
		if err != nil {
			return err
		}
		first = cmp.Or(first, c)
		shared := first.Known.Intersection(c.Known).Days()
		spans, differ = grid.AppendNew(spans, c.Of+" "+c.Known.String()), differ || max(first.Known.Days(), c.Known.Days())-shared > slack
	}
	if differ {
		s.inputs[0].readings[0].note("%s rests on sources that cover different days (%s); give a range that they share.", s.Metric.Name, strings.Join(spans, ", "))
	}
	return nil
}

func (b *Batch) plan(ask Ask, aggregate Aggregate) (in input, err error) {
	allTime := slices.Contains(ask.Periods, AllTime)
	if !allTime && !aggregate.hasDays() && !aggregate.Source.Broken {
		return in, definitionProblem(ask.Metric.Metric, fmt.Sprintf("source %q has no `time`, so it has no periods", aggregate.Source.Name), "name its date column with `time`")
	}
	in.Aggregate = aggregate
	if in.query, err = b.queryFor(ask, aggregate, allTime); err != nil {
		return in, err
	}
	cut := ask.Cut
	if ask.Except != nil {
		cut = nil
	}
	if in.cut, err = in.query.addCut(ask.Metric, cut); err != nil {
		return in, err
	}
	if in.total, err = in.query.addTotal(aggregate); err != nil {
		return in, err
	}
	rd := reader{Aggregate: aggregate, calendar: b.calendar, inRatio: !ask.Metric.IsLinear()}
	coverages, followers := make([]*Coverage, len(ask.Periods)), make([]*Coverage, len(ask.Periods))
	if !allTime {
		if coverages, err = b.model.coveragesOver(b.ctx, aggregate, rd.reaches(ask.Periods, 0)); err != nil {
			return in, err
		}
		for _, c := range slices.Compact(slices.Clone(coverages)) {
			in.query.rows.note(c.Notes...)
		}
	}
	if c := aggregate.Converts; c != nil {
		if followers, err = b.model.coveragesOver(b.ctx, Aggregate{Source: c.To.Source}, rd.reaches(ask.Periods, c.days())); err != nil {
			return in, err
		}
	}
	in.readings = make([]reading, len(ask.Periods))
	for i, period := range ask.Periods {
		rd.coverage, rd.follower = coverages[i], followers[i]
		in.readings[i] = rd.read(period)
		for _, t := range in.readings[i].terms {
			in.query.addRange(t.days)
		}
	}
	return in, nil
}

func (b *Batch) queryFor(ask Ask, aggregate Aggregate, allTime bool) (*sourceQuery, error) {
	key := queryKey{aggregate.Source, aggregate.IsDaily(), allTime, filterKey(ask.Where)}
	picks := ask.Picks
	if ask.Except != nil {
		picks = append(slices.Clip(picks), Pick{ask.Cut, ask.Except, true})
	}
	for _, pick := range picks {
		key.filter += fmt.Sprintf("%q %q %t", filterKey(pick.Cut), pick.Segments, pick.Exclude)
	}
	if i := slices.IndexFunc(b.queries, func(q *sourceQuery) bool { return q.queryKey == key && !q.isFull() }); i >= 0 {
		return b.queries[i], nil
	}
	rows, err := b.model.RowsOf(b.ctx, aggregate)
	if err != nil {
		return nil, err
	}
	q := &sourceQuery{queryKey: key, rows: rows, asked: ask.Where, picks: picks, rangeIndex: map[calendar.Range]int{}}
	if q.where, err = rows.Filter(ask.Where...); err != nil {
		return nil, &UnreachableError{err, true}
	}
	for _, pick := range picks {
		if err := q.pick(ask.Metric, pick); err != nil {
			return nil, err
		}
	}
	b.queries = append(b.queries, q)
	return q, b.sample.apply(q)
}

// needed returns the queries that have something to find out.
func (b *Batch) needed() []*sourceQuery {
	return slices.DeleteFunc(slices.Clone(b.queries), func(q *sourceQuery) bool { return len(q.ranges) == 0 || len(q.totals) == 0 })
}

// Run reads the sources, side by side.
func (b *Batch) Run() error {
	queries := b.needed()
	for _, q := range queries {
		if err := q.prepare(); err != nil {
			return err
		}
	}
	const sideBySide = 4 // each query uses every core, so more would only hold more memory
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(sideBySide)
	for _, q := range queries {
		group.Go(func() error {
			b.model.Engine.Progress("Reading "+q.source.Name, 0, 0)
			return q.run(ctx, b.MaxGroups)
		})
	}
	return group.Wait()
}

// Statement is the SQL that one source is read with.
type Statement struct {
	Source string   `json:"source"`
	Joins  []string `json:"joins"`
	Totals []string `json:"aggregates"`
	SQL    string   `json:"sql"`
	// Rollup is the one that it reads, if any, and SourceDays are those that then still come from the source.
	Rollup     string   `json:"rollup,omitempty"`
	SourceDays []string `json:"source_days,omitempty"`
	// Routing says why each of the source's rollups is used or not.
	Routing []string `json:"routing,omitempty"`
	Use     Use      `json:"-"`
}

// Explain returns what Run would ask of each source.
func (b *Batch) Explain() ([]Statement, error) {
	statements := []Statement{}
	for _, q := range b.needed() {
		if err := q.prepare(); err != nil {
			return nil, err
		}
		statements = append(statements, q.explain()...)
	}
	return statements, nil
}

func (q *sourceQuery) statement(routing []string) Statement {
	s := Statement{Source: q.source.Name, Joins: []string{}, SQL: q.print(""), Routing: append(routing, q.rows.describeCopies()...), Use: q.use()}
	for _, join := range q.rows.joins {
		s.Joins = append(s.Joins, join.source.Name+" by "+join.path[len(join.path)-1].Subject)
	}
	for _, t := range q.totals {
		s.Totals = append(s.Totals, t.name)
	}
	return s
}

// Notes returns the caveats of the sources as a whole.
func (b *Batch) Notes() []string {
	notes := []string{}
	for _, q := range b.queries {
		notes = grid.AppendNew(notes, q.rows.Notes()...)
	}
	return notes
}

// ErrTooManyRows is a result past its limit.
var ErrTooManyRows = errors.New("the result would have more")

func tooManyRows(limit int, cause string) error {
	return fmt.Errorf("%w than %s (%s); use fewer dimensions, a coarser grain, a shorter range or a filter", ErrTooManyRows, grid.Plural(limit, "row"), cause)
}
