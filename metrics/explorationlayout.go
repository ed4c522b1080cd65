package metrics

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Table is an exploration's table, with what a page needs to sort it and to filter by its rows.
type Table struct {
	*grid.Document
	// Columns and Rows are those of the document's one grid.
	Columns []Column
	Rows    []Row
}

// Role says what the row stands for.
func (r Row) Role() Role { return r.role }

// ComparisonLabel names a comparison in a heading.
func ComparisonLabel(comparison calendar.Comparison) string {
	if comparison == Previous {
		return "vs previous"
	}
	return comparison.Label()
}

// Table lays the exploration out.
func (e *Exploration) Table() Table {
	d := e.table.Document()
	g, columns := d.Grids[0], e.table.shownColumns()
	// The ranges that are compared come last. They stay in the flat data, and the charts name them.
	for columns[len(columns)-1].Type == DateColumn {
		columns = columns[:len(columns)-1]
	}
	g.Columns = g.Columns[:len(columns)]
	for i, column := range columns {
		switch heading := &g.Columns[i]; {
		case column.Type == DateColumn:
			heading.Header = grid.Capitalised(string(e.query.Grain))
		case column.Type == StringColumn:
		case heading.Group == "":
			heading.Header = column.metric.Title()
		case column.isLimit, column.part == "" && e.table.Sample != nil:
			*heading = grid.Column{Group: column.metric.Title(), Header: grid.Capitalised(heading.Header)}
		default:
			*heading = grid.Column{Group: column.metric.Title(), Header: partHeaders[column.part]}
		}
	}
	grouped := len(e.query.By) > 0
	if grouped { // since a group can itself be called (other)
		d.Data.Columns = append(d.Data.Columns, grid.Column{Header: "(row)", Left: true})
	}
	for i, row := range e.table.Rows {
		g.Rows[i].Cells, g.Rows[i].Strong = g.Rows[i].Cells[:len(columns)], row.role == TotalRow
		if grouped {
			d.Data.Rows[i].Cells = append(d.Data.Rows[i].Cells, grid.Text(string(cmp.Or(row.role, "group"))))
		}
	}
	var titles []string
	for _, metric := range e.metrics {
		titles = append(titles, metric.Title())
	}
	d.Title, d.Lead, d.Notes = strings.Join(titles, ", "), e.Failures.Lead(), e.Notes
	return Table{d, columns, e.table.Rows}
}

var partHeaders = map[string]string{"": "Value", "base": "Before", "change": "Change", "growth": "Growth"}

// Panel is one metric of an exploration: its total and, with a grain, a grid that has one chart.
type Panel struct {
	Metric string
	grid.Headline
	// Interval is that of a total which is an estimate.
	Interval string
	Trend    *grid.Grid
}

// Panels lays out each metric.
func (e *Exploration) Panels() []Panel {
	var panels []Panel
	for _, metric := range e.metrics {
		panel := Panel{Metric: metric.Name, Headline: grid.Headline{Label: metric.Title(), Value: grid.Number(math.NaN(), grid.Format{})}}
		for _, row := range e.Total.Rows {
			at, sampled := e.Total.indexOf(metric), e.Total.Sample != nil
			numbers := row.Numbers[at:]
			format := metric.NumberFormat.Or(numbers[0])
			if sampled {
				panel.Interval = row.interval(Column{index: at}, format).Text
			}
			if panel.Value = grid.Number(numbers[0], format); len(row.Dates) == 0 {
				continue
			}
			panel.Period = calendar.Range{From: row.Dates[2], To: row.Dates[3]}.String()
			panel.Changes = []grid.Labelled{{Label: "Before", Cell: grid.Number(numbers[1], format)}, {Label: "Change", Cell: row.estimate(Column{index: at + 2, metric: metric, part: "change"}, format, sampled)}}
			if !format.IsPercent() { // a rate moves in points
				panel.Changes = append(panel.Changes, grid.Labelled{Label: "Growth", Cell: row.estimate(Column{index: at + 3, metric: metric, part: "growth"}, format, sampled)})
			}
		}
		if e.Trend != nil {
			panel.Trend = e.chart(metric)
		}
		panels = append(panels, panel)
	}
	return panels
}

// indexOf returns where a metric's value is among a row's numbers. Those of its comparison follow.
func (r *Result) indexOf(metric *Metric) int {
	return r.Columns[slices.IndexFunc(r.Columns, func(c Column) bool { return c.metric != nil && c.metric.Metric == metric.Metric })].index
}

// chart has a column for each period, whose Group describes it, and a row for each line.
func (e *Exploration) chart(metric *Metric) *grid.Grid {
	periods := slices.SortedFunc(slices.Values(e.Trend.Rows), func(a, b Row) int { return cmp.Compare(a.Dates[0], b.Dates[0]) })
	g, chart := &grid.Grid{}, grid.Chart{Title: metric.Title(), End: len(periods)}
	columns := map[calendar.Date]int{}
	for i, period := range periods {
		g.Columns, columns[period.Dates[0]] = append(g.Columns, e.periodHeading(period)), i
		if period.Partial {
			chart.Partial = append(chart.Partial, i)
		}
	}
	result, segments := e.Trend, []Segment{{}}
	if e.Groups != nil {
		result, segments = e.GroupTrend, nil
		for _, row := range e.Groups.Rows[:min(len(e.Groups.Rows), ChartedGroups)] {
			segments = append(segments, row.Segment)
		}
	}
	at := result.indexOf(metric)
	var values []float64
	for _, row := range result.Rows {
		values = append(values, row.Numbers[at])
	}
	format := metric.NumberFormat.Or(values...)
	for _, segment := range segments {
		lines := []grid.Series{{Name: cmp.Or(segment.String(), metric.Title())}, {Name: "Before", Tone: grid.Muted}}
		for offset, line := range lines[:1+min(len(e.query.Compare), 1)] {
			cells := slices.Repeat([]grid.Cell{grid.Number(math.NaN(), format)}, len(periods))
			for _, row := range result.Rows {
				if slices.Equal(row.Segment, segment) {
					cells[columns[row.Dates[0]]].Number = row.Numbers[at+offset]
				}
			}
			line.Row = len(g.Rows)
			chart.Series, g.Rows = append(chart.Series, line), append(g.Rows, grid.Row{Cells: cells})
		}
	}
	g.Charts = []grid.Chart{chart}
	return g
}

func (e *Exploration) periodHeading(row Row) grid.Column {
	first, grain := row.Dates[0], e.query.Grain
	label := e.calendar.Label(calendar.Period(grain), e.calendar.Containing(grain, first))
	heading := grid.Column{Header: label, Group: label}
	switch day := first.Midnight(); grain {
	case calendar.Day:
		heading = grid.Column{Header: day.Format("2 Jan"), Group: day.Format("Mon 2 Jan 2006")}
	case calendar.Week:
		heading = grid.Column{Header: day.Format("2 Jan"), Group: day.Format("Week of 2 Jan 2006")}
	}
	if days := e.calendar.Containing(grain, first).Days(); days <= 7 && days*len(e.Trend.Rows) > 371 {
		heading.Header = first.Midnight().Format("2 Jan 2006")
	}
	if len(row.Dates) > 1 {
		heading.Group += ", against " + calendar.Range{From: row.Dates[3], To: row.Dates[4]}.String()
	}
	return heading
}
