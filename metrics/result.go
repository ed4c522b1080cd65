package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Result is a query's answer.
type Result struct {
	Columns []Column
	Rows    []Row
	Notes   []string
	// Failures say which metrics have no values because a source failed.
	Failures Failures
	// Sample is set where the numbers are estimates.
	Sample *Sample

	hasGrain bool
	// unlimited is how many rows there were before the query's limit.
	unlimited int
}

// ColumnType is what a column holds.
type ColumnType string

// The types of column.
const (
	DateColumn   ColumnType = "date"
	StringColumn ColumnType = "string"
	NumberColumn ColumnType = "number"
)

// Column is a column of a result.
type Column struct {
	Name string     `json:"name"`
	Type ColumnType `json:"type"`

	index  int // among the row's values of that type
	metric *Metric
	part   string // of a comparison: base, change or growth
	// isLimit is set for an end of an estimate's interval.
	isLimit bool
}

// Row is a row of a result. Its values are in the order of the columns of each type.
type Row struct {
	Dates   []calendar.Date
	Segment Segment
	Numbers []float64 // NaN where undefined
	// Partial is set where the range asked for, or the data, cover only part of the row's period.
	Partial bool

	role Role
}

type ordering struct {
	Column
	descending bool
}

func (p *queryPlan) planColumns() error {
	p.result = &Result{hasGrain: p.Grain != ""}
	counts := map[ColumnType]int{}
	add := func(name string, t ColumnType, metric *Metric, part string) {
		p.result.Columns = append(p.result.Columns, Column{Name: name, Type: t, index: counts[t], metric: metric, part: part})
		counts[t]++
	}
	if p.Grain != "" {
		add("date", DateColumn, nil, "")
	}
	for _, dimension := range p.By {
		add(dimension.Value, StringColumn, nil, "")
	}
	for _, metric := range p.metrics {
		add(metric.Name, NumberColumn, metric, "")
		for _, comparison := range p.Compare {
			for _, part := range []string{"base", "change", "growth"} {
				add(fmt.Sprintf("%s_%s_%s", metric.Name, comparison, part), NumberColumn, metric, part)
			}
		}
	}
	for i, comparison := range p.Compare {
		if i == 0 {
			add("from", DateColumn, nil, "")
			add("to", DateColumn, nil, "")
		}
		add(string(comparison)+"_from", DateColumn, nil, "")
		add(string(comparison)+"_to", DateColumn, nil, "")
	}
	if p.Sample != 0 {
		p.result.Columns = withLimits(p.result.Columns, counts[NumberColumn])
	}
	taken := map[string]bool{"partial": p.Grain != ""}
	for _, column := range p.result.Columns {
		if taken[engine.FoldName(column.Name)] {
			return badQuery("the result would have two columns named %q; ask for it once or, if it is a dimension, put its source's name and a dot before it", column.Name)
		}
		taken[engine.FoldName(column.Name)] = true
	}
	return p.planOrder()
}

func (p *queryPlan) planOrder() error {
	var names []string
	for _, column := range p.result.Columns {
		names = append(names, column.Name)
	}
	for _, text := range p.Order {
		name, descending := strings.CutPrefix(engine.FoldName(text.Value), "-")
		for _, separator := range []string{" ", ":"} {
			var suffixed bool
			name, suffixed = strings.CutSuffix(strings.TrimSuffix(name, separator+"asc"), separator+"desc")
			descending = descending || suffixed
		}
		at := slices.IndexFunc(names, func(have string) bool { return engine.FoldName(have) == name })
		if at < 0 {
			return text.Problem(0, fmt.Sprintf("the result has no column %q", name), configs.Suggest(name, "columns", names))
		}
		p.order = append(p.order, ordering{p.result.Columns[at], descending})
	}
	return nil
}

// maxNotes keeps a note on each of a thousand days from burying the others.
const maxNotes = 20

func (p *queryPlan) fill() error {
	r, segments := p.result, Segments(p.series...)
	limit := MaxRows
	if p.Limit > 0 {
		limit = p.batch.MaxGroups
	}
	// Every segment gets every period, with its zeros, unless that alone would pass the limit.
	sparse := len(segments)*len(p.periods) > limit
	var notes []string
	var periods []int
	templates, byPeriod, count := make([]Row, len(p.periods)), make([][]Row, len(p.periods)), 0
	for period := range p.periods {
		var periodNotes []string
		if templates[period], periodNotes = p.periodRow(period); !templates[period].Partial || !p.WholePeriods {
			periods, notes = append(periods, period), append(notes, periodNotes...)
		}
	}
	// A segment's totals lie together, so going by segment finds them in the cache.
	for _, segment := range segments {
		for _, period := range periods {
			if (sparse || p.OnlyWithRows) && !p.hasRows(segment, period) {
				continue
			}
			if count++; count > limit {
				return tooManyRows(limit, grid.Plural(len(segments), "segment")+" in "+grid.Plural(len(p.periods), "period"))
			}
			if byPeriod[period] == nil && !sparse && !p.OnlyWithRows {
				byPeriod[period] = make([]Row, 0, len(segments))
			}
			row := templates[period]
			row.Segment, row.Numbers = segment, append(p.numbers(segment, period), p.limits(segment, period)...)
			byPeriod[period] = append(byPeriod[period], row)
		}
	}
	r.Rows = slices.Concat(byPeriod...)
	if sparse && !p.OnlyWithRows {
		r.Notes = append(r.Notes, "Rows for a segment and period with no data are left out, to stay within the limit on rows.")
	}
	p.sort()
	if r.unlimited = len(r.Rows); p.Limit > 0 && len(r.Rows) > p.Limit {
		r.Rows = r.Rows[:p.Limit]
	}
	r.Notes = grid.AppendNew(slices.Concat(r.Notes, p.batch.Notes()), fewNotes(notes)...)
	return nil
}

func fewNotes(notes []string) []string {
	seen := map[string]bool{}
	notes = slices.DeleteFunc(notes, func(note string) bool {
		repeated := seen[note]
		seen[note] = true
		return repeated
	})
	if extra := len(notes) - maxNotes; extra > 1 {
		return slices.Concat(notes[:maxNotes/2], []string{fmt.Sprintf("(%d more notes on the periods between.)", extra)}, notes[maxNotes/2+extra:])
	}
	return notes
}

func (p *queryPlan) hasRows(segment Segment, period int) bool {
	for ; period < len(p.series[0].Periods); period += len(p.periods) {
		if slices.ContainsFunc(p.series, func(s *Series) bool { return s.HasRows(segment, period) }) {
			return true
		}
	}
	return false
}

// periodRow returns what all the rows of a period share.
func (p *queryPlan) periodRow(period int) (row Row, notes []string) {
	own, ranges := p.periods[period], p.ranges
	if row.Partial = own.clipped; p.Grain != "" {
		row.Dates = []calendar.Date{own.whole.From}
	}
	if own.clipped {
		notes = append(notes, fmt.Sprintf("The %s from %s is partial: only %s is counted.", p.Grain, own.whole.From, own.days))
	}
	for at := period; at < len(ranges); at += len(p.periods) {
		if len(p.Compare) > 0 {
			row.Dates = append(row.Dates, ranges[at].From, ranges[at].To)
		}
		for _, s := range p.series {
			row.Partial = row.Partial || at == period && s.IsPartial(at)
			notes = append(notes, s.Notes(at)...)
			if note := s.DayCountNote(period, at); note != "" {
				notes = append(notes, ranges[period].String()+": "+note)
			}
		}
	}
	return row, notes
}

func (p *queryPlan) numbers(segment Segment, period int) []float64 {
	numbers := make([]float64, 0, len(p.series)*(1+3*len(p.Compare)))
	read := func(s *Series, period int) float64 {
		value := s.Value(segment, period)
		if why := s.WhyUndefined(value, period); why != "" && s.Faults == nil {
			p.result.Notes = grid.AppendNew(p.result.Notes, why)
		}
		return value
	}
	for _, s := range p.series {
		value := read(s, period)
		numbers = append(numbers, value)
		for i := range p.Compare {
			base := read(s, period+(i+1)*len(p.periods))
			if numbers = append(numbers, base, value-base, Growth(value, base)); base == 0 {
				p.result.Notes = grid.AppendNew(p.result.Notes, GrowthFromZero)
			}
		}
	}
	return numbers
}

// GrowthFromZero is the note on a growth whose base is 0.
const GrowthFromZero = "Growth from 0 is undefined."

// sort orders the rows. Undefined numbers come last either way.
func (p *queryPlan) sort() {
	if len(p.order) == 0 {
		return
	}
	compare := func(a, b *Row) int {
		for _, o := range p.order {
			var order int
			switch o.Type {
			case DateColumn:
				order = cmp.Compare(a.Dates[o.index], b.Dates[o.index])
			case StringColumn:
				order = compareLabels(a.Segment[o.index], b.Segment[o.index])
			case NumberColumn:
				x, y := a.Numbers[o.index], b.Numbers[o.index]
				if order = cmp.Compare(x, y); order != 0 && (math.IsNaN(x) || math.IsNaN(y)) {
					return -order
				}
			}
			if o.descending {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		return 0
	}
	rows := p.result.Rows
	positions := make([]int, len(rows))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(i, j int) int { return cmp.Or(compare(&rows[i], &rows[j]), i-j) })
	p.result.Rows = make([]Row, len(rows))
	for i, position := range positions {
		p.result.Rows[i] = rows[position]
	}
}
