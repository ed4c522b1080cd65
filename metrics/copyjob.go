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
)

// CopyPlan is what a materialised source's copy should hold.
type CopyPlan struct {
	model  *Model
	ctx    context.Context
	source *configs.Source
	table  *engine.Table
	// clock and dated are set for a copy that is built by day. whole are the inputs that every day rests on.
	clock engine.Clock
	dated []*datedInput
	whole []wholeInput
}

type wholeInput struct {
	table *engine.Table
	print string
}

// datedInput is an input of which a day's rows need only some days.
type datedInput struct {
	*layout
	days dayPrints
}

const copyAlias = "derived"

// copyLinger is how long a replaced part stays. A query that has begun on a copy cannot go back to the SQL.
const copyLinger = 30 * time.Minute

// PlanCopy fails if a source cannot be materialised as it is defined.
func (m *Model) PlanCopy(ctx context.Context, source *configs.Source) (*CopyPlan, error) {
	table, err := m.Table(ctx, source)
	if err == nil {
		err = m.refuseUnsteady(ctx, source)
	}
	p := &CopyPlan{model: m, ctx: ctx, source: source, table: table}
	if err != nil || !source.Materialize.ByDay {
		return p, err
	}
	column, ok := table.Column(source.Time.Value)
	if ok {
		p.clock, ok = column.StatedClock(copyAlias)
	}
	if !ok {
		return nil, source.Time.Problem(0, "a source that is materialised by day needs a column of dates or timestamps as its `time`", "work the time out in its `sql`, and name that column")
	}
	return p, p.sortInputs()
}

func (p *CopyPlan) sortInputs() error {
	inputs, named := p.model.Inputs(p.ctx, p.source), p.source.Materialize.DaysOf
	var names []string
	for _, input := range inputs {
		isNamed := slices.ContainsFunc(named, func(name configs.Text) bool { return strings.EqualFold(name.Value, input.Name) })
		holdsEvents := input.Describes == nil && input.Links == nil && input.Valid == nil && input.Grain == ""
		if input.Time.IsSet() && (isNamed || named == nil && holdsEvents) {
			l, err := p.model.layoutOf(p.ctx, &configs.Rollup{Source: p.source.SQL}, input, false)
			if err != nil {
				return err
			}
			if len(l.timed.joins) == 0 {
				p.dated, names = append(p.dated, &datedInput{layout: l}), append(names, input.Name)
				continue
			}
		}
		table, err := p.model.Table(p.ctx, input)
		if err != nil {
			return err
		}
		p.whole = append(p.whole, wholeInput{table: table})
	}
	for _, name := range named {
		if !slices.ContainsFunc(names, func(have string) bool { return strings.EqualFold(have, name.Value) }) {
			return name.Problem(0, fmt.Sprintf("its SQL reads no source %q that has a `time` of its own", name.Value), "list sources that it names, and give each a `time`")
		}
	}
	if p.dated == nil {
		return p.source.SQL.Problem(-1, "it is materialised by day, but reads no source of events with a `time`", "give its input a `time`, or write `materialize: whole`")
	}
	return nil
}

// IsCurrent reports whether queries read the copy.
func (p *CopyPlan) IsCurrent() bool { return p.table.IsCopy() }

// Job returns the work for the ledger.
func (p *CopyPlan) Job() (ledger.Job, error) {
	all, err := copyPrint(p.ctx, p.source, p.table)
	if err != nil {
		return ledger.Job{}, err
	}
	job := ledger.Job{
		Node: CopyNode(p.source), Definition: cache.Key(copyFormat, p.table.Definition()), Linger: copyLinger, Select: p.query,
		Days:   map[calendar.Date]ledger.Day{engine.Undated: {Input: all}},
		Verify: p.verify,
	}
	for _, column := range p.table.Copied(copyAlias) {
		job.Columns = append(job.Columns, column.Name)
	}
	var inputRows int64
	if p.dated != nil {
		if job.Days, err = p.days(); err != nil {
			return job, err
		}
		for _, day := range job.Days {
			inputRows += day.InputRows
		}
		// Only days that are built apart can show that they depend on each other.
		const fewestBatches = 4
		job.BatchRows = max(min(p.model.BatchRows, inputRows/fewestBatches), 1)
	}
	job.Vouch = func(_ context.Context, state *ledger.State, earlier *ledger.Voucher, changed []calendar.Date) (*ledger.Voucher, error) {
		isDue := earlier == nil || p.model.Now.Sub(earlier.Audited).Abs() >= auditPause
		voucher := &ledger.Voucher{Input: all, Audited: p.model.Now}
		switch {
		case earlier != nil && earlier.Input == all && len(changed) == 0 && (!earlier.Partly || !isDue):
			return earlier, nil
		case !isDue && inputRows > p.model.AuditRows:
			voucher.Audited, voucher.Partly = earlier.Audited, true
		}
		if err := p.audit(state, voucher.Partly, changed); err != nil {
			return nil, err
		}
		return voucher, nil
	}
	return job, nil
}

// days returns those that an input's rows can reach, each with a print of all that it may rest on.
func (p *CopyPlan) days() (map[calendar.Date]ledger.Day, error) {
	how := p.source.Materialize
	shared := []any{p.clock.SQL, how.Back, how.Ahead}
	for i, in := range p.whole {
		rows, err := in.table.Print(p.ctx)
		if err != nil {
			return nil, err
		}
		shared, p.whole[i].print = append(shared, rows), rows
	}
	days := map[calendar.Date]ledger.Day{engine.Undated: {}} // so that even a copy with no rows has a part
	for _, input := range p.dated {
		if err := input.printDays(); err != nil {
			return nil, err
		}
		shared = append(shared, input.basis)
		for day, own := range input.days {
			reach := calendar.Range{From: max(day-calendar.Date(how.Ahead), firstDate+1), To: min(day+calendar.Date(how.Back), lastDate-1)}
			switch day {
			case engine.Undated:
				reach = calendar.Range{From: day, To: day}
			case firstDate, lastDate:
				return nil, p.source.SQL.Problem(-1, fmt.Sprintf("source %q has times at or beyond %s, which belong to no day", input.timed.root.source.Name, day), "correct them, or write `materialize: whole`")
			}
			part := cache.Key(input.timed.root.source.Name, day, own.Input)
			for _, reached := range daysOf(reach) {
				days[reached] = ledger.Day{Input: cache.Combine(days[reached].Input, part), InputRows: days[reached].InputRows}
			}
			days[day] = ledger.Day{Input: days[day].Input, InputRows: days[day].InputRows + own.InputRows}
		}
	}
	key := cache.Key(shared...)
	for day, own := range days {
		days[day] = ledger.Day{Input: cache.Key(key, own.Input)[:24], InputRows: own.InputRows}
	}
	return days, nil
}

// printDays reads an input that has no cheaper sign of which days have changed.
func (in *datedInput) printDays() error {
	if _, err := in.copiedDays(); err != nil {
		return err
	}
	_, err := in.timed.root.table.Fingerprint()
	if _, settles := in.settledThrough(); settles || errors.Is(err, engine.ErrNoSign) {
		in.days, err = in.stampDays(nil)
		return err
	}
	inputs, err := in.inputs(nil)
	in.days = inputs.listed
	return err
}

// widened returns runs of days with some more on either side.
func widened(runs []calendar.Range, back, ahead int) []calendar.Range {
	var undated, wide []calendar.Range
	for _, run := range runs {
		if run.From == engine.Undated {
			undated, run.From = []calendar.Range{{From: run.From, To: run.From}}, firstDate
		}
		if run.Days() > 0 {
			wide = append(wide, calendar.Range{From: run.From - calendar.Date(back), To: run.To + calendar.Date(ahead)}.Intersection(allDays))
		}
	}
	return append(undated, newTimeline(wide).runs...)
}

func (p *CopyPlan) needs(runs []calendar.Range) []calendar.Range {
	return widened(runs, p.source.Materialize.Back, p.source.Materialize.Ahead)
}

// over returns the SQL's rows from only those of the inputs that some days are promised to need.
func (p *CopyPlan) over(runs []calendar.Range) (*engine.Table, error) {
	inputs, needed := map[string]*engine.Table{}, p.needs(runs)
	for _, in := range p.dated {
		root := in.holding(&in.timed, needed).root
		inputs[strings.ToLower(root.source.Name)] = root.table.Where(root.alias, onDays(in.clock, needed, p.model.Project.Timezone))
	}
	return p.table.Over(p.ctx, inputs)
}

func (p *CopyPlan) query(days []calendar.Date) (string, error) {
	runs, zone := runsOf(days), p.model.Project.Timezone
	table, err := p.over(runs)
	if err != nil {
		return "", err
	}
	items, rest := []string{dayNumber(p.clock, days, zone) + " AS " + ledger.DayColumn}, ""
	for _, column := range p.table.Copied(copyAlias) {
		items = append(items, column.Write+" AS "+column.Name)
	}
	if p.dated != nil {
		rest = " WHERE " + onDays(p.clock, runs, zone) + " ORDER BY 1"
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + table.From(copyAlias) + rest, nil
}

// verify fails if anything that some days were built from has changed since the plan was made.
func (p *CopyPlan) verify(ctx context.Context, built []calendar.Date) error {
	if p.dated == nil {
		return p.table.InputsStillPrint(ctx)
	}
	for _, in := range p.whole {
		if err := in.table.StillPrints(ctx, in.print); err != nil {
			return err
		}
	}
	var days []calendar.Date
	for _, run := range p.needs(runsOf(built)) {
		days = append(days, daysOf(run)...)
	}
	for _, in := range p.dated {
		if err := in.stillHas(ctx, days, func(day calendar.Date) string { return in.input(in.days[day].Input) }); err != nil {
			return err
		}
	}
	return nil
}

// unlessChanged returns an error, unless a change of the inputs explains it or undoes its absence.
func (p *CopyPlan) unlessChanged(err error) error {
	if p.model.Engine.IsOwn(p.ctx, err) {
		return err
	}
	return cmp.Or(p.table.InputsStillPrint(p.ctx), err)
}
