package kernel

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// run is a plan, laid out for the kernel.
type run struct {
	space       *packed.Space
	axis        *axis
	populations []*population
	experiments []*experiment
}

// population is the experiments on one kind of subject, and the feeds keyed by its ids.
type population struct {
	subject     string
	axis        *axis
	textIDs     bool
	feeds       []*feed
	experiments []*experiment
	space       *packed.Space
	sieve       *sieve
	// sparing has each value worked out only in the rows that its own filter takes.
	sparing bool
}

// experiment is a plan's experiment, with its SQL resolved to fields of records.
type experiment struct {
	*plan.Experiment
	axis *axis
	// Days are the axis's. Exposures come before closeDay, and results before endDay.
	firstDay, closeDay, endDay int
	span                       span // of the exposures
	known                      span // from the earliest pre-period, for as long as windows can have closed
	splits                     []int64
	waits                      bool
	afterEntry, afterDayStart  int64 // when the last window closes

	log        *feed
	key        int
	filter     packed.Field
	variant    *label
	activation *input

	events  []*feed
	inputs  []*input
	columns []column
	ranked  []column // of the percentiles
	cuts    []cut    // and last the strata's
	company []*companyTotal
	// restated is set where a day's totals are not the last day's plus its events, so that each is folded anew.
	restated bool

	// These are known once the sources have been read.
	armOf    []int32 // by the variant's code
	armNames []string
	strata   []plan.Stratum
	cubes    [][]int // cuts of subjects that are folded together

	unsteady bool
	result   *plan.Result
}

// groups returns how many pairs of a stratum and an arm there are. In their numbers the arm varies fastest.
func (x *experiment) groups() int { return len(x.strata) * len(x.Variants) }

// input is the events that pass one filter and fall in one window. Columns that share it share the
// work of finding them.
type input struct {
	feed    *feed
	flag    int // among the feed's flags
	window  window
	columns []int
}

type column struct {
	*input
	op       plan.Op
	value    *value // nil where the rows are only counted
	averages bool
	caps     []float64 // by day of the results, if it has a cap
	partners []partner
}

// derived reports whether the column's values are other than the totals of its events.
func (c *column) derived() bool { return c.averages || c.caps != nil }

// partner is another column with which a co-moment is kept.
type partner struct{ column, pair int }

type cut struct {
	kind   plan.CutKind
	labels []*label
	other  *experiment
	// A cut of events has one list of segments for all of its feeds' dictionaries.
	segments  []string
	segmentOf [][]int32 // by label, then code
}

func compile(p *plan.Plan, space *packed.Space, sparing bool) *run {
	r := &run{axis: newAxis(p), space: space}
	bySubject := map[string]*population{}
	compiled := map[*plan.Experiment]*experiment{}
	for _, e := range p.Experiments {
		if bySubject[e.Subject] == nil {
			bySubject[e.Subject] = &population{subject: e.Subject, axis: r.axis, space: space, sparing: sparing, textIDs: p.HasTextIDs(e.Subject)}
			r.populations = append(r.populations, bySubject[e.Subject])
		}
		population := bySubject[e.Subject]
		compiled[e] = population.compile(p, e)
		population.experiments = append(population.experiments, compiled[e])
		r.experiments = append(r.experiments, compiled[e])
	}
	for _, x := range r.experiments {
		for i, c := range x.Cuts {
			x.cuts[i].other = compiled[c.Other]
		}
	}
	for _, f := range r.feeds() {
		f.layOut()
	}
	return r
}

// These bound how many different values a log's variants, and a dimension, can have.
const (
	variantBits = 16
	segmentBits = 21
)

func (p *population) compile(planned *plan.Plan, e *plan.Experiment) *experiment {
	x := &experiment{Experiment: e, axis: p.axis, log: p.feed(exposures, e.Log.Feed), waits: e.Waits()}
	start := func(day calendar.Date) int64 { return p.axis.starts[p.axis.place(e, day)] }
	x.firstDay, x.closeDay, x.endDay = p.axis.place(e, e.Days.From), p.axis.place(e, e.Days.To+1), p.axis.place(e, e.Span().To+1)
	x.span, x.known = span{start(e.Days.From), start(e.Days.To + 1)}, span{start(e.Earliest), start(e.Complete + 1)}
	x.afterEntry, x.afterDayStart = e.Closes()
	for _, split := range e.Splits {
		x.splits = append(x.splits, split-p.axis.origin)
	}
	if e.Log.Experiment != "" {
		x.key = x.log.addKey(e.Log.Experiment, e.Log.Key, bits.Len(uint(len(planned.Experiments))))
	}
	filter := x.log.addFlag(p.inOrder(e.Log.Filter))
	x.filter = x.log.flags[filter].Field
	x.variant = x.log.addLabel(e.Log.Variant, "the variant", variantBits)

	for _, planned := range e.EventFeeds() {
		f := p.feed(events, planned)
		if !slices.Contains(f.spans, x.span) {
			f.spans = append(f.spans, x.span)
		}
		x.events = append(x.events, f)
	}
	p.compileColumns(x)
	for _, i := range e.Company {
		from, to := planned.CompanyBounds(e, e.Columns[i])
		x.company = append(x.company, x.columns[i].companyTotal(span{from - p.axis.origin, to - p.axis.origin}))
	}
	for _, c := range e.SubjectCuts() {
		compiled := cut{kind: c.Kind}
		role := map[plan.CutKind]role{plan.OfExposure: exposures, plan.OfSubject: profiles, plan.OfEvent: events}[c.Kind]
		for _, l := range c.Labels {
			compiled.labels = append(compiled.labels, p.feed(role, l.Feed).addLabel(l.SQL, c.Name, segmentBits))
		}
		x.cuts = append(x.cuts, compiled)
	}
	return x
}

func (p *population) inOrder(condition string) string {
	if p.sparing {
		return expr.InOrder(condition)
	}
	return condition
}

func (p *population) compileColumns(x *experiment) {
	snapshots := map[*[]calendar.Date]*snapshots{}
	newColumn := func(c plan.Column) column {
		if c.Balance.Days != nil && snapshots[c.Balance.Days] == nil {
			snapshots[c.Balance.Days] = p.axis.snapshots(*c.Balance.Days)
		}
		f := p.feed(events, c.Feed)
		condition := p.inOrder(c.Condition())
		if p.sparing {
			c.Value = expr.OnlyIf(c.Filter, c.Value)
		}
		in := &input{feed: f, flag: f.addFlag(condition), window: newWindow(c, snapshots[c.Balance.Days])}
		f.lookBack = max(f.lookBack, in.window.lookBack())
		compiled := column{input: in, op: c.Op, averages: c.Balance.Reading == plan.Average}
		if c.Value != "" {
			compiled.value = f.addValue(c.Value, f.flags[in.flag])
		}
		if c.Cap != (plan.Cap{}) {
			compiled.caps = slices.Repeat([]float64{cmp.Or(c.Cap.Value, math.Inf(1))}, x.endDay-x.firstDay)
		}
		return compiled
	}
	for i, planned := range x.Columns {
		c := newColumn(planned)
		if same := slices.IndexFunc(x.inputs, func(in *input) bool { return in.feed == c.feed && in.flag == c.flag && in.window == c.window }); same >= 0 {
			c.input = x.inputs[same]
		} else {
			x.inputs = append(x.inputs, c.input)
		}
		c.columns = append(c.columns, i)
		x.columns, x.restated = append(x.columns, c), x.restated || c.derived() || c.window.closing
	}
	for _, percentile := range x.Percentiles {
		x.ranked = append(x.ranked, newColumn(percentile.Column))
	}
	if x.Activation != nil {
		x.activation = newColumn(*x.Activation).input
	}
	for pair, columns := range x.Shape.Pairs[len(x.Columns):] {
		for _, ends := range []stats.Pair{columns, {columns[1], columns[0]}} {
			x.columns[ends[0]].partners = append(x.columns[ends[0]].partners, partner{ends[1], len(x.Columns) + pair})
		}
	}
}
