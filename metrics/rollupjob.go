package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// RollupPlan is what one of a rollup's tables should hold.
type RollupPlan struct {
	Node ledger.Node
	// Faults are those of the metrics that it goes without.
	Faults []error

	*layout
	aggregates []Aggregate
	measures   []measure
	// own has, for a shared column, those of the aggregates that share it.
	own map[string][]measure
}

// PlanRollup returns a rollup's tables. There are two where its source's rows count both as events and as
// present on every day of their intervals.
func (m *Model) PlanRollup(ctx context.Context, rollup *configs.Rollup) ([]*RollupPlan, error) {
	source, ok := m.Project.Sources.Get(rollup.Source.Value)
	if !ok {
		return nil, ErrBroken
	}
	byKind := map[bool][]Aggregate{}
	for _, definition := range m.Project.Metrics.All() {
		metric, err := m.Metric(configs.Text{Value: definition.Name})
		if err != nil {
			continue // asking for it says why
		}
		for _, a := range metric.Aggregates {
			if a.Source == source && a.adds() {
				byKind[a.IsDaily()] = append(byKind[a.IsDaily()], a)
			}
		}
	}
	var plans []*RollupPlan
	for _, daily := range []bool{false, true} {
		if byKind[daily] == nil && (len(byKind) > 0 || daily != (Aggregate{Source: source}).IsDaily()) {
			continue
		}
		l, err := m.newLayout(ctx, rollup, daily)
		if err != nil {
			return nil, err
		}
		p := &RollupPlan{Node: RollupNode(rollup, daily), layout: l, measures: []measure{rowCount}, own: map[string][]measure{}}
		for _, a := range byKind[daily] {
			if err := p.add(a); m.Engine.IsOwn(ctx, err) {
				return nil, err
			} else if err != nil {
				p.Faults = append(p.Faults, err)
			}
		}
		plans = append(plans, p)
	}
	return plans, nil
}

// adds reports whether the aggregate over two sets of rows follows from its values over each.
func (a Aggregate) adds() bool { return total{agg: a.Agg}.merges() }

func (p *RollupPlan) add(a Aggregate) error {
	// Tried by itself, a fault leaves no join behind.
	alone, err := p.rows.model.RowsOf(p.rows.ctx, a)
	if err == nil {
		_, err = alone.Operand(a)
	}
	if err == nil {
		_, err = alone.printJoins(alone.joins)
	}
	if err != nil {
		return err
	}
	operand, err := p.rows.Operand(a)
	if err != nil {
		return err
	}
	operands := []Operand{operand}
	if a.Agg == configs.Sum {
		operands = append(operands, Operand{Filter: operand.Filter, Value: sizeOf(operand.Value)})
	}
	for _, operand := range operands {
		shared, _, _, err := p.rows.split(p.keys, a.Agg, operand)
		own, _, _, ownErr := p.rows.split(nil, a.Agg, operand)
		if err = cmp.Or(err, ownErr); err != nil {
			return err
		}
		p.include(shared)
		p.own[shared.name] = append(p.own[shared.name], own)
	}
	p.aggregates = append(p.aggregates, a)
	return nil
}

func (p *RollupPlan) include(m measure) {
	if !slices.ContainsFunc(p.measures, func(have measure) bool { return have.name == m.name }) && len(p.measures) < p.rows.dialect().MaxColumns/2 {
		p.measures = append(p.measures, m)
	}
}

// unshare gives the aggregates of some shared columns their own, and reports whether there were any.
func (p *RollupPlan) unshare(should func(shared measure) bool) (did bool) {
	before := p.measures
	p.measures = nil
	for _, m := range before {
		own := p.own[m.name]
		if m != rowCount && slices.ContainsFunc(own, func(o measure) bool { return o.name != m.name }) && should(m) {
			delete(p.own, m.name)
			did = true
		} else {
			own = []measure{m}
		}
		for _, o := range own {
			p.include(o)
		}
	}
	return did
}

// Narrow unshares the columns that cannot be worked out on some day, and reports whether there were any. A shared
// column also takes in rows that its aggregates' filters leave out, whose bad values are no fault of theirs.
func (p *RollupPlan) Narrow(days []calendar.Date) bool {
	return p.unshare(func(m measure) bool { return p.fails(days, m) })
}

func (p *RollupPlan) fails(days []calendar.Date, m measure) bool {
	sql, err := p.query(slices.Sorted(slices.Values(days)), []measure{m})
	if err == nil {
		err = p.rows.model.Engine.Rows(p.rows.ctx, fmt.Sprintf("SELECT count(%s) FROM (%s) AS tried", m.name, sql), func(engine.Row) error { return nil })
	}
	return err != nil
}

// Check fails if the rollup could never be built.
func (p *RollupPlan) Check() error {
	if _, settles := p.settledThrough(); settles || p.rows.daily || p.rows.root.source.Materialize != nil {
		return nil
	}
	if at := p.promise().At; at.IsSet() {
		_, err := p.rows.Label(at)
		return err
	}
	_, err := p.rows.root.table.Fingerprint()
	if errors.Is(err, engine.ErrNoSign) {
		return p.noSign()
	}
	return err
}

// Job returns the work for the ledger, given what that has.
func (p *RollupPlan) Job(state *ledger.State) (ledger.Job, error) {
	p.unshare(func(shared measure) bool { // as an earlier build had to
		return slices.ContainsFunc(state.Parts, func(part *ledger.Part) bool {
			return !part.Has(shared.name) && slices.ContainsFunc(p.own[shared.name], func(own measure) bool { return part.Has(own.name) })
		})
	})
	job := ledger.Job{Node: p.Node, BatchRows: p.rows.model.BatchRows, Counted: rowCount.name}
	for _, key := range p.keys {
		job.Columns = append(job.Columns, key.name)
	}
	job.Definition = cache.Key(p.basis, slices.Sorted(slices.Values(job.Columns)))
	for _, m := range p.measures {
		job.Columns = append(job.Columns, m.name)
	}
	if p.rows.daily {
		job.Counted = ""
	}
	days, err := p.daysToBuild(job, state)
	job.Days = days
	job.Select = func(days []calendar.Date) (string, error) { return p.query(days, p.measures) }
	job.Verify = func(ctx context.Context, built []calendar.Date) error { return p.verify(ctx, built, days) }
	return job, err
}

// query aggregates the rows of some days.
func (p *RollupPlan) query(days []calendar.Date, measures []measure) (string, error) {
	zone, runs := p.rows.model.Project.Timezone, runsOf(days)
	rows := p.holding(p.rows, runs)
	from, err := rows.From()
	inner, outer := []string{dayNumber(p.clock, days, zone) + " AS " + ledger.DayColumn}, []string{ledger.DayColumn}
	for _, key := range p.keys {
		inner, outer = append(inner, key.value.sql()+" AS "+key.name), append(outer, key.name)
	}
	for _, m := range measures {
		inner = append(inner, expr.OnlyIf(m.Filter, cmp.Or(m.Value, "1"))+" AS "+m.name)
		outer = append(outer, fmt.Sprintf("%s(%s) AS %[2]s", m.agg, m.name))
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s WHERE %s) AS source_rows GROUP BY %s ORDER BY 1",
		strings.Join(outer, ", "), strings.Join(inner, ", "), from, onDays(p.clock, runs, zone), positions(1+len(p.keys))), err
}

// dayNumber returns SQL for the ledger's day of a row that is on one of the days.
func dayNumber(clock engine.Clock, days []calendar.Date, zone *time.Location) string {
	day := fmt.Sprint(int(engine.Undated))
	if dated := slices.DeleteFunc(slices.Clone(days), func(d calendar.Date) bool { return d == engine.Undated }); len(dated) > 0 {
		day = "coalesce(" + clock.Day(calendar.Range{From: dated[0], To: dated[len(dated)-1]}, zone) + ", " + day + ")"
	}
	return "CAST(" + day + " AS BIGINT)"
}

// verify fails if anything that some days were built from has changed since the plan was made.
func (p *RollupPlan) verify(ctx context.Context, built []calendar.Date, planned map[calendar.Date]ledger.Day) error {
	whole := slices.Clone(p.rows.joins)
	if p.rows.daily {
		whole = append(whole, p.rows.root)
	}
	for _, rel := range whole {
		then, err := p.rows.model.printOf(ctx, rel)
		if err == nil {
			err = rel.table.StillPrints(ctx, then)
		}
		if err != nil {
			return err
		}
	}
	if _, settles := p.settledThrough(); settles || p.rows.daily {
		return nil
	}
	return p.stillHas(ctx, built, func(day calendar.Date) string { return planned[day].Input })
}

// stillHas fails if the source's rows of some days are no longer those that were planned for.
func (l *layout) stillHas(ctx context.Context, days []calendar.Date, planned func(calendar.Date) string) error {
	runs := runsOf(days)
	changed := l.holding(l.rows, runs).root.table.Unchanged(ctx)
	if changed == nil || l.rows.model.Engine.IsEmbedded() {
		return changed
	}
	// A warehouse's sign also changes with other days.
	now, err := l.stampDays(runs)
	if err == nil && slices.ContainsFunc(days, func(day calendar.Date) bool { return l.input(now[day].Input) != planned(day) }) {
		return changed
	}
	return err
}

// Spare takes out the totals that cannot be worked out on some day, and reports whether others are left
// that can. One metric's fault then keeps no other from the rollup.
func (p *RollupPlan) Spare(days []calendar.Date) bool {
	fails := func(m measure) bool { return p.fails(days, m) }
	if before := len(p.measures); !fails(rowCount) {
		p.measures = slices.DeleteFunc(p.measures, fails)
		return len(p.measures) < before
	}
	return false
}

// Prime caches what a query first asks of files, so that the first one is as quick as the next.
func (p *RollupPlan) Prime() error {
	m := p.rows.model
	var faults []error
	for _, a := range p.aggregates {
		if a.hasDays() && m.Engine.IsEmbedded() {
			_, err := m.Coverage(p.rows.ctx, a)
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}
