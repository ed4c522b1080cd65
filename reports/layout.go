package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

const maxHeadlines = 6

// Document lays the report out.
func (r *Report) Document() *grid.Document {
	d := &grid.Document{Title: r.Title, Subtitle: "As of " + r.AsOf.Midnight().Format("Monday 2 January 2006"), Lead: r.Failures.Lead(), Notes: r.Notes, Data: r.data()}
	if r.Description != "" {
		d.Subtitle = strings.TrimSpace(r.Description) + " · " + d.Subtitle
	}
	sections, roundups := r.sections, r.Experiments
	for _, defined := range r.defined {
		if defined.Experiments != nil {
			for _, roundup := range roundups[:len(defined.Periods)] {
				roundup.addTo(d)
			}
			roundups = roundups[len(defined.Periods):]
			continue
		}
		s := sections[0]
		sections = sections[1:]
		l := layout{section: s, document: d, formats: s.formats()}
		l.addTable()
		l.addWhatMoved()
		for _, t := range s.trends {
			l.addTrend(t)
		}
	}
	d.Headlines = d.Headlines[:min(len(d.Headlines), maxHeadlines)]
	return d
}

type layout struct {
	*section
	document *grid.Document
	formats  map[*measure]grid.Format
}

// formats gives each metric one format for all of its figures.
func (s *section) formats() map[*measure]grid.Format {
	values := map[*measure][]float64{}
	for _, l := range s.lines {
		for _, cell := range l.cells {
			values[l.measure] = append(values[l.measure], float64(cell.Value))
		}
	}
	formats := map[*measure]grid.Format{}
	for _, m := range s.measures {
		formats[m] = m.metric.NumberFormat.Or(values[m]...)
	}
	return formats
}

// comparisons returns what a period's value is set against, in the order of the columns.
func (s *section) comparisons(p period) []calendar.Comparison {
	var comparisons []calendar.Comparison
	for _, b := range p.bases {
		comparisons = append(comparisons, b.comparison)
	}
	if s.hasTargets {
		comparisons = append(comparisons, Target)
	}
	return comparisons
}

func comparisonLabel(c calendar.Comparison) string {
	if c == Target {
		return "vs target"
	}
	return c.Label()
}

func (l *line) label() string {
	if l.segment == nil {
		return Other
	}
	return l.segment.String()
}

func (l layout) titled(what string) string {
	if l.Title == "" {
		return grid.Capitalised(what)
	}
	return l.Title + ": " + what
}

func (l layout) addTable() {
	g := &grid.Grid{Title: l.Title, Columns: []grid.Column{{Left: true}}, Splits: true}
	for i, p := range l.periods {
		g.Columns = append(g.Columns, grid.Column{Group: p.label, Header: "Value"})
		for _, comparison := range l.comparisons(p) {
			g.Columns = append(g.Columns, grid.Column{Group: p.label, Header: comparisonLabel(comparison)})
		}
		caption := fmt.Sprintf("%s: %s", p.label, l.ranges[i])
		for _, b := range p.bases {
			caption += fmt.Sprintf("; %s %s", b.comparison.Label(), l.ranges[b.index])
		}
		g.Captions = append(g.Captions, caption)
	}
	for _, filter := range l.Where {
		g.Captions = append(g.Captions, "Only where "+filter.Value)
	}
	var total *line
	for i, line := range l.lines {
		row := grid.Row{Cells: []grid.Cell{grid.Text(line.label())}, Indent: min(len(l.By), 2)}
		if line.segment == nil {
			row.Cells[0].Tone = grid.Muted
		}
		switch {
		case line.cut == 0:
			total, row = line, grid.Row{Cells: []grid.Cell{grid.Text(line.metric.Title())}, Strong: len(l.By) > 0}
			l.addHeadline(line)
		case len(l.By) > 1 && l.lines[i-1].cut != line.cut:
			g.Rows = append(g.Rows, grid.Row{Cells: []grid.Cell{grid.Text("by " + cutName(l.cuts[line.cut])).Toned(grid.Muted)}, Indent: 1})
		}
		for period := range l.periods {
			row.Cells = append(row.Cells, l.cells(line, total, period)...)
		}
		g.Rows = append(g.Rows, row)
	}
	l.document.Grids = append(l.document.Grids, g)
}

// cells returns a line's value and changes in one period. A note that its total has too is marked only there.
func (l layout) cells(line, total *line, period int) []grid.Cell {
	cell, format := line.cells[period], l.formats[line.measure]
	noted := func(shown grid.Cell, notes, above []string) grid.Cell {
		shown.Footnotes = l.document.Cite(slices.DeleteFunc(slices.Clone(notes), func(note string) bool { return line != total && slices.Contains(above, note) })...)
		return shown
	}
	cells := []grid.Cell{noted(grid.Number(float64(cell.Value), format), cell.valueNotes, total.cells[period].valueNotes)}
	for _, comparison := range l.comparisons(l.periods[period]) {
		shown := grid.Text("")
		if change, ok := cell.Compare[comparison]; ok {
			shown = noted(changeCell(line.metric, format, change), change.notes, total.cells[period].Compare[comparison].notes)
		}
		cells = append(cells, shown)
	}
	return cells
}

// changeCell shows growth, except where it would mislead: a rate moves in points, and a value that
// changed its sign shows the change itself.
func changeCell(metric *metrics.Metric, format grid.Format, change Change) grid.Cell {
	shown := grid.Number(float64(change.Growth), grid.Growth)
	if format.IsPercent() || (change.Base+change.Change)*change.Base < 0 {
		shown = format.Change(float64(change.Change))
	}
	return shown.Toned(metric.Tone(shown.Shown()))
}

func (l layout) addHeadline(total *line) {
	cells := l.cells(total, total, 0)
	headline := grid.Headline{Label: total.metric.Title(), Period: l.periods[0].label, Value: cells[0]}
	for i, comparison := range l.comparisons(l.periods[0]) {
		if cells[i+1].Kind == grid.KindNumber {
			headline.Changes = append(headline.Changes, grid.Labelled{Label: comparisonLabel(comparison), Cell: cells[i+1]})
		}
	}
	// Sections with filters of their own can show one metric with different values.
	if !slices.ContainsFunc(l.document.Headlines, func(h grid.Headline) bool { return h.Label == headline.Label }) {
		if l.Title != "" && len(l.Where) > 0 {
			headline.Period += " · " + l.Title
		}
		l.document.Headlines = append(l.document.Headlines, headline)
	}
}

// addWhatMoved shows each metric's first change that can be broken down.
func (l layout) addWhatMoved() {
	g := &grid.Grid{Title: l.titled("what moved"), Columns: []grid.Column{{Left: true}, {Header: "Before"}, {Header: "Now"}, {Header: "Contribution"}}}
	for _, line := range l.lines {
		if line.cut == 0 {
			g.Rows = append(g.Rows, l.moverRows(line)...)
		}
	}
	if slices.ContainsFunc(g.Rows, func(row grid.Row) bool { return len(row.Cells) > len(g.Columns) }) {
		g.Columns = append(g.Columns, grid.Column{Header: "Mix"}, grid.Column{Header: "Rate"})
		g.Captions = []string{"Mix comes of a segment's weight changing, and rate of its own ratio changing."}
	}
	for i, row := range g.Rows {
		g.Rows[i].Cells = slices.Concat(row.Cells, make([]grid.Cell, len(g.Columns)-len(row.Cells)))
	}
	if len(g.Rows) > 0 {
		l.document.Grids = append(l.document.Grids, g)
	}
}

func (l layout) moverRows(total *line) []grid.Row {
	for i, p := range l.periods {
		for _, b := range p.bases {
			if change := total.cells[i].Compare[b.comparison]; len(change.WhatMoved) > 0 {
				return l.breakdownRows(total, fmt.Sprintf("%s, %s %s", total.metric.Title(), p.label, b.comparison.Label()), change)
			}
		}
	}
	return nil
}

func (l layout) breakdownRows(total *line, title string, change Change) (rows []grid.Row) {
	format, fine := l.formats[total.measure], l.formats[total.measure]
	if change.WhatMoved[0].Movers != nil && change.WhatMoved[0].Movers[0].Mix != nil {
		fine = format.WithDigits(2, float64(change.Change))
	}
	level := func(value grid.Float) grid.Cell {
		if !value.IsDefined() {
			return grid.Text("")
		}
		return grid.Number(float64(value), format)
	}
	moved := func(value grid.Float) grid.Cell {
		cell := fine.Change(float64(value))
		return cell.Toned(total.metric.Tone(cell.Shown()))
	}
	for _, breakdown := range change.WhatMoved {
		if len(breakdown.Movers) < 2 {
			continue
		}
		rows = append(rows, grid.Row{Strong: true, Cells: []grid.Cell{
			grid.Text(title + ", by " + breakdown.By), level(change.Base), level(change.Base + change.Change), moved(change.Change),
		}})
		for _, m := range breakdown.Movers {
			cells := []grid.Cell{grid.Text(m.label), level(m.Base), level(m.Value), moved(m.Contribution)}
			if m.label == Overlap {
				cells[0].Footnotes = l.document.Cite("A distinct count has a value once in the total, but once in each of its segments.")
			}
			if m.Mix != nil {
				cells = append(cells, moved(*m.Mix).Toned(grid.Muted), moved(*m.Rate).Toned(grid.Muted))
			}
			rows = append(rows, grid.Row{Cells: cells, Indent: 1})
		}
	}
	return rows
}

func (l layout) addTrend(t *trendTable) {
	g := &grid.Grid{Title: l.titled(fmt.Sprintf("last %s", grid.Plural(len(t.labels), string(t.grain)))), Columns: []grid.Column{{Left: true}}, Splits: true}
	for _, label := range t.labels {
		g.Columns = append(g.Columns, grid.Column{Header: label})
	}
	for i, m := range l.measures {
		rows := []grid.Row{
			{Cells: []grid.Cell{grid.Text(m.metric.Title())}, Strong: true},
			{Cells: []grid.Cell{grid.Text("prior year").Toned(grid.Muted)}, Indent: 1},
			{Cells: []grid.Cell{grid.Text("YoY").Toned(grid.Muted)}, Indent: 1},
		}
		var partial []int
		for _, p := range t.trends[i].Points {
			if p.partial && p.Value.IsDefined() {
				partial = append(partial, len(rows[0].Cells))
			}
			cells := []grid.Cell{
				grid.Number(float64(p.Value), l.formats[m]), grid.Number(float64(p.YoY.Base), l.formats[m]).Toned(grid.Muted), changeCell(m.metric, l.formats[m], p.YoY),
			}
			for row, notes := range [][]string{p.valueNotes, p.baseNotes, p.YoY.notes} {
				cells[row].Footnotes = l.document.Cite(notes...)
				rows[row].Cells = append(rows[row].Cells, cells[row])
			}
		}
		g.Charts = append(g.Charts, grid.Chart{Title: m.metric.Title(), First: 1, End: len(g.Columns), Partial: partial, Series: []grid.Series{
			{Name: "This year", Row: len(g.Rows)}, {Name: "Prior year", Row: len(g.Rows) + 1, Tone: grid.Muted},
		}})
		g.Rows = append(g.Rows, rows...)
	}
	points := t.trends[0].Points
	first, last := points[0], points[len(points)-1]
	g.Captions = []string{fmt.Sprintf("%s; prior year %s", calendar.Range{From: first.From, To: last.To}, calendar.Range{From: first.YoY.From, To: last.YoY.To})}
	l.document.Grids = append(l.document.Grids, g)
}
