package metrics

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// MarshalJSON writes the columns, the rows as objects with their keys in the columns' order, and the notes.
func (r *Result) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	write := func(value any) {
		_ = encoder.Encode(value) // texts and columns always can be
		out.Truncate(out.Len() - 1)
	}
	keys := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		write(column.Name)
		keys[i] = out.String() + ":"
		out.Reset()
	}
	out.WriteString(`{"columns":`)
	write(r.Columns)
	out.WriteString(`,"rows":[`)
	for i, row := range r.Rows {
		if i > 0 {
			out.WriteByte(',')
		}
		separator := "{"
		for j, column := range r.Columns {
			out.WriteString(separator)
			out.WriteString(keys[j])
			switch separator = ","; {
			case column.Type == DateColumn:
				out.WriteString(`"` + row.Dates[column.index].String() + `"`)
			case column.Type == StringColumn && row.Segment[column.index] != "":
				write(row.Segment[column.index])
			case column.Type == NumberColumn && grid.Float(row.Numbers[column.index]).IsDefined():
				out.WriteString(grid.Exact(row.Numbers[column.index]))
			default:
				out.WriteString("null")
			}
		}
		if r.hasGrain {
			out.WriteString(`,"partial":` + strconv.FormatBool(row.Partial))
		}
		out.WriteByte('}')
	}
	out.WriteString(`],"notes":`)
	write(append([]string{}, r.Notes...))
	if len(r.Failures) > 0 {
		out.WriteString(`,"failures":`)
		write(r.Failures)
	}
	if r.Sample != nil {
		out.WriteString(`,"sample":`)
		write(r.Sample)
	}
	out.WriteByte('}')
	return out.Bytes(), nil
}

// Document lays the result out, for people and as flat data.
func (r *Result) Document() *grid.Document {
	columns := r.shownColumns()
	shown := &grid.Grid{}
	formats := make([]grid.Format, len(columns))
	for i, column := range columns {
		heading := grid.Column{Header: column.Name, Left: column.Type != NumberColumn}
		switch {
		case column.Type != NumberColumn:
		case column.isLimit:
			heading, formats[i] = grid.Column{Group: column.metric.Name, Header: intervalHeader}, formats[i-1]
		case column.part != "":
			name := column.metric.Name
			heading, formats[i] = grid.Column{Group: name, Header: strings.ReplaceAll(column.Name[len(name)+1:], "_", " ")}, formats[i-1]
		default:
			values := make([]float64, len(r.Rows))
			for j, row := range r.Rows {
				values[j] = row.Numbers[column.index]
			}
			if formats[i] = column.metric.NumberFormat.Or(values...); r.Sample != nil {
				heading = grid.Column{Group: column.Name, Header: "estimate"}
			} else if i+1 < len(columns) && columns[i+1].part != "" {
				heading = grid.Column{Group: column.Name, Header: "value"}
			}
		}
		shown.Columns = append(shown.Columns, heading)
	}
	d := &grid.Document{Lead: r.Failures.Lead(), Grids: []*grid.Grid{shown}, Notes: r.Notes, Data: r.flat()}
	if r.Sample != nil {
		d.Lead = append(d.Lead, grid.Line{Text: "Estimated from " + r.Sample.String() + ".", Tone: grid.Caution})
	}
	for _, row := range r.Rows {
		cells := make([]grid.Cell, len(columns))
		for i, column := range columns {
			switch {
			case column.Type == DateColumn:
				cells[i] = grid.Date(row.Dates[column.index])
			case column.Type == StringColumn:
				cells[i] = grid.Text(row.Segment[column.index:][:1].String())
			case column.isLimit:
				cells[i] = row.interval(column, formats[i])
			default:
				cells[i] = row.estimate(column, formats[i], r.Sample != nil)
			}
		}
		if r.hasGrain && row.Partial {
			cells[0].Footnotes = d.Cite("A partial period.")
		}
		shown.Rows = append(shown.Rows, grid.Row{Cells: cells})
	}
	return d
}

// flat returns the result as data. Such a table travels without its notes, so a sample's share is in every row.
func (r *Result) flat() *grid.Grid {
	data := &grid.Grid{}
	for _, column := range r.Columns {
		data.Columns = append(data.Columns, grid.Column{Header: column.Name, Left: column.Type != NumberColumn})
	}
	if r.hasGrain {
		data.Columns = append(data.Columns, grid.Column{Header: "partial", Left: true})
	}
	if r.Sample != nil {
		data.Columns = append(data.Columns, grid.Column{Header: "(sample)"})
	}
	for _, row := range r.Rows {
		cells := make([]grid.Cell, 0, len(data.Columns))
		for _, column := range r.Columns {
			switch column.Type {
			case DateColumn:
				cells = append(cells, grid.Date(row.Dates[column.index]))
			case StringColumn:
				cells = append(cells, grid.Text(row.Segment[column.index]))
			case NumberColumn:
				cells = append(cells, grid.Number(row.Numbers[column.index], grid.Format{}))
			}
		}
		if r.hasGrain {
			cells = append(cells, grid.Text(strconv.FormatBool(row.Partial)))
		}
		if r.Sample != nil {
			cells = append(cells, grid.Number(r.Sample.Share, grid.Format{}))
		}
		data.Rows = append(data.Rows, grid.Row{Cells: cells})
	}
	return data
}

func (c Column) cell(value float64, format grid.Format) grid.Cell {
	switch c.part {
	case "change":
		return format.Change(value).Toned(c.metric.Tone(value))
	case "growth":
		return grid.Number(value, grid.Growth).Toned(c.metric.Tone(value))
	}
	return grid.Number(value, format)
}

// Tone says whether a change in the metric is good.
func (m *Metric) Tone(change float64) grid.Tone {
	switch {
	case change == 0 || math.IsNaN(change):
		return grid.Neutral
	case change > 0 != m.LowerIsBetter:
		return grid.Good
	}
	return grid.Bad
}

// String returns the segment as a row's label.
func (s Segment) String() string {
	text := ""
	for i, label := range s {
		if label == "" {
			label = grid.Blank
		}
		if i > 0 {
			text += " × "
		}
		text += label
	}
	return text
}
