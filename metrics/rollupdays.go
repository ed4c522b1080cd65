package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// dayPrints has a fingerprint and a count for each day with rows.
type dayPrints map[calendar.Date]ledger.Day

// add folds some of a day's rows in, in any order.
func (d dayPrints) add(day calendar.Date, rows int64, stamp string) {
	d[day] = ledger.Day{Input: cache.Combine(d[day].Input, cache.Key(stamp, rows)), InputRows: d[day].InputRows + rows}
}

func (m *Model) printOf(ctx context.Context, rel *relation) (string, error) {
	return m.prints.get(rel.source, func() (string, error) { return rel.table.Print(ctx) })
}

// watch has a table's changes told by its signs, where a rollup may rest on it.
func (m *Model) watch(ctx context.Context, source *configs.Source, table *engine.Table) {
	isRolled := (len(m.rollupsOf(source)) > 0 || m.isCopied(ctx, source)) && source.Changes == configs.Changes{}
	if isRolled || len(source.Describes) > 0 && len(m.Project.Rollups.All()) > 0 {
		table.WatchTable(ctx)
	}
}

// input makes a day's fingerprint one that the ledger can hold.
func (l *layout) input(fingerprint string) string {
	if fingerprint == "" {
		return ""
	}
	return cache.Key(l.basis, fingerprint)[:24]
}

// promise returns what the source promises of its changes. Files need none.
func (l *layout) promise() configs.Changes {
	if l.rows.model.Engine.IsEmbedded() {
		return configs.Changes{}
	}
	return l.rows.root.source.Changes
}

// settledThrough returns the last day that is promised never to change.
func (l *layout) settledThrough() (calendar.Date, bool) {
	if within := l.promise().Within; within != nil && !l.rows.daily {
		return l.rows.model.Today() - calendar.Date(*within) - 1, true
	}
	return 0, false
}

// dayInputs says what each day's rows are now.
type dayInputs struct {
	// listed has all days with rows, if they are known. Otherwise the days of a span share one input.
	listed dayPrints
	span   calendar.Range
	shared string
}

func (l *layout) inputOn(inputs dayInputs, day calendar.Date) string {
	switch {
	case day == firstDate || day == lastDate: // which stand for all days beyond them
		return ""
	case inputs.listed == nil && inputs.span.Contains(day):
		return l.input(inputs.shared)
	}
	return l.input(inputs.listed[day].Input)
}

// inputs is right for at least some runs of days, and with none for all.
func (l *layout) inputs(runs []calendar.Range) (inputs dayInputs, err error) {
	r := &l.timed
	if through, settles := l.settledThrough(); settles {
		return dayInputs{span: calendar.Range{From: firstDate, To: through}, shared: "settled"}, nil
	}
	if r.daily {
		inputs.span = allDays
		inputs.shared, err = r.model.printOf(r.ctx, r.root)
		return inputs, err
	}
	if inputs.listed, err = l.copiedDays(); inputs.listed != nil || err != nil {
		return inputs, err
	}
	if _, err := r.root.table.Fingerprint(); errors.Is(err, engine.ErrNoSign) && !l.promise().At.IsSet() {
		return inputs, l.noSign()
	}
	whole := func(compute func() (dayPrints, error)) (dayPrints, error) {
		return r.model.dayPrints.get(l.basis+r.root.source.Name+fmt.Sprint(runs), func() (dayPrints, error) {
			return engine.Remember(r.ctx, "days "+l.basis, r.tables(), compute)
		})
	}
	switch {
	case r.isByFile():
		runs = nil
		inputs.listed, err = whole(l.printDaysByFile)
	case runs == nil || r.model.Engine.IsEmbedded():
		runs = nil
		inputs.listed, err = whole(func() (dayPrints, error) { return l.stampDays(nil) })
	default: // a build may have left the prints of all days, which are too dear to find for a few
		if inputs.listed, err = whole(func() (dayPrints, error) { return nil, engine.ErrNoSign }); err != nil {
			inputs.listed, err = r.model.dayPrints.get("some "+l.basis+r.root.source.Name+fmt.Sprint(runs), func() (dayPrints, error) { return l.stampDays(runs) })
		}
	}
	return inputs, err
}

func (l *layout) noSign() error {
	source := l.rows.root.source
	hint := "promise how it changes with `changes: {within: 7d}` or `changes: {at: updated_at}`, materialise it if it is `sql`, or roll up the table behind it"
	if l.rows.model.Engine.IsEmbedded() {
		hint = "have its `sql` read only other sources, and neither the clock nor chance"
	}
	return l.rollup.Source.Problem(-1, fmt.Sprintf("nothing tells when the rows of source %q change, so a rollup could fall behind them", source.Name), hint)
}

func (l *layout) countByFile() ([]counted, error) { return l.timed.countDaysByFile(l.clock, nil) }

func (l *layout) printDaysByFile() (dayPrints, error) {
	counts, err := l.countByFile()
	days, prints := dayPrints{}, l.rows.root.table.FilePrints()
	for i, file := range counts {
		if file.Undated > 0 {
			days.add(engine.Undated, file.Undated, prints[i])
		}
		for day, rows := range file.ByDay[0] {
			days.add(day, rows, prints[i])
		}
	}
	return days, err
}

// stampDays reads at least some runs of days, and with none all, for their prints.
func (l *layout) stampDays(runs []calendar.Range) (dayPrints, error) {
	r, zone := l.timed, l.rows.model.Project.Timezone
	r.joins = slices.Clone(r.joins)
	stamp, where := r.root.table.Stamp(r.root.alias), "true"
	if at := l.promise().At; at.IsSet() {
		written, err := r.Label(at)
		if err != nil {
			return nil, err
		}
		// The latest alone would miss a slow transaction, which commits an earlier time.
		stamp = r.dialect().Checksum.Of(written)
	}
	if runs != nil {
		where = onDays(l.clock, runs, zone)
	}
	from, err := r.From()
	if err != nil {
		return nil, err
	}
	days := dayPrints{}
	bucket, dayOf := l.clock.Buckets(zone)
	err = r.model.Engine.Rows(r.ctx, fmt.Sprintf("SELECT %s, count(*), %s FROM %s WHERE %s GROUP BY 1", bucket, stamp, from, where), func(row engine.Row) error {
		day := engine.Undated
		if !row.IsNull(0) {
			day = min(max(dayOf(row.Int(0)), firstDate), lastDate)
		}
		days.add(day, row.Int(1), row.Text(2))
		return nil
	})
	return days, err
}

// daysToBuild returns all that a rollup should hold.
func (l *layout) daysToBuild(job ledger.Job, state *ledger.State) (map[calendar.Date]ledger.Day, error) {
	inputs, err := l.inputs(nil)
	if err != nil {
		return nil, err
	}
	r, counts, span := l.rows, inputs.listed, calendar.Range{From: 1}
	if r.daily {
		coverage, err := r.model.sourceCoverage(r.ctx, r.root.source, true)
		if err != nil {
			return nil, err
		}
		const longest = 30 * 365 // an interval often starts at a placeholder, such as the year 1900
		span = calendar.Range{From: max(coverage.Known.From, coverage.Known.To-longest), To: coverage.Known.To}
	} else if counts == nil {
		if counts, span, err = l.countSettled(job, state, inputs); err != nil {
			return nil, err
		}
	}
	days := map[calendar.Date]ledger.Day{}
	for _, day := range slices.Concat(slices.Collect(maps.Keys(counts)), daysOf(span)) {
		if input := l.inputOn(inputs, day); input != "" {
			days[day] = ledger.Day{Input: input, InputRows: counts[day].InputRows}
		}
	}
	return days, nil
}

// countSettled counts the rows of the settled days that have yet to be built. The span takes in the days
// with none between them, which a query would otherwise have to look at.
func (l *layout) countSettled(job ledger.Job, state *ledger.State, inputs dayInputs) (dayPrints, calendar.Range, error) {
	job.Days = map[calendar.Date]ledger.Day{}
	for _, part := range state.Parts {
		for _, day := range part.Live() {
			job.Days[day] = ledger.Day{Input: l.inputOn(inputs, day)}
		}
	}
	for _, day := range job.Stale(state) {
		delete(job.Days, day)
	}
	built := slices.Sorted(maps.Keys(job.Days))
	r := l.timed
	found, err := r.countByDay(l.clock, l.clock.WithinAny(without([]calendar.Range{inputs.span}, built), r.model.Project.Timezone))
	counts, span := dayPrints{}, calendar.Range{From: inputs.span.To + 1, To: inputs.span.To}
	for _, day := range built {
		counts[day] = ledger.Day{}
	}
	for _, d := range found {
		counts[d.Day] = ledger.Day{InputRows: d.Rows}
	}
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		if span.From-day <= 366 {
			span.From = day
		}
	}
	return counts, span, err
}

// holding returns the rows as far as some days need them, which spares reading other days' files.
func (l *layout) holding(r *Rows, runs []calendar.Range) *Rows {
	narrow, root := *r, *r.root
	narrow.root, narrow.days, narrow.conversions = &root, runs, nil
	if !l.timed.isByFile() {
		return &narrow
	}
	counts, _ := l.countByFile() // with none it is the whole table
	var files []int
	for i, file := range counts {
		has := file.Undated > 0 && runs[0].Contains(engine.Undated)
		for day := range file.ByDay[0] {
			has = has || holds(runs, day)
		}
		if has {
			files = append(files, i)
		}
	}
	root.table = root.table.Only(r.ctx, files)
	return &narrow
}

// onDays returns SQL for the rows of exactly some runs of days. The first may begin with those that have none.
func onDays(clock engine.Clock, runs []calendar.Range, zone *time.Location) string {
	if runs[0].From > engine.Undated {
		return clock.WithinAny(runs, zone)
	}
	if runs = without(runs, []calendar.Date{engine.Undated}); len(runs) == 0 {
		return clock.SQL + " IS NULL"
	}
	return "(" + clock.SQL + " IS NULL OR " + clock.WithinAny(runs, zone) + ")"
}

// runsOf joins days, which are in order, into runs.
func runsOf(days []calendar.Date) (runs []calendar.Range) {
	for _, day := range days {
		if last := len(runs) - 1; last >= 0 && runs[last].To == day-1 {
			runs[last].To = day
		} else {
			runs = append(runs, calendar.Range{From: day, To: day})
		}
	}
	return runs
}

func daysOf(span calendar.Range) (days []calendar.Date) {
	for day := span.From; day <= span.To; day++ {
		days = append(days, day)
	}
	return days
}

func holds(runs []calendar.Range, day calendar.Date) bool {
	at, _ := slices.BinarySearchFunc(runs, day, func(run calendar.Range, day calendar.Date) int { return cmp.Compare(run.To, day) })
	return at < len(runs) && runs[at].Contains(day)
}

// without takes some days, which are in order, out of runs.
func without(runs []calendar.Range, days []calendar.Date) []calendar.Range {
	return (&dayCounts{counted: runsOf(days)}).lacking(runs...)
}
