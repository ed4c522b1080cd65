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
	out.WriteByte('}')
	return out.Bytes(), nil
}

// Document lays the result out, for people and as flat data.
func (r *Result) Document() *grid.Document {
	shown, data := &grid.Grid{}, &grid.Grid{}
	formats := make([]grid.Format, len(r.Columns))
	for i, column := range r.Columns {
		heading := grid.Column{Header: column.Name, Left: column.Type != NumberColumn}
		shown.Columns, data.Columns = append(shown.Columns, heading), append(data.Columns, heading)
		if column.part != "" {
			name := column.metric.Name
			shown.Columns[i] = grid.Column{Group: name, Header: strings.ReplaceAll(column.Name[len(name)+1:], "_", " ")}
			if r.Columns[i-1].part == "" {
				shown.Columns[i-1] = grid.Column{Group: name, Header: "value"}
			}
			formats[i] = formats[i-1]
		} else if column.Type == NumberColumn {
			values := make([]float64, len(r.Rows))
			for j, row := range r.Rows {
				values[j] = row.Numbers[column.index]
			}
			formats[i] = column.metric.NumberFormat.Or(values...)
		}
	}
	if r.hasGrain {
		data.Columns = append(data.Columns, grid.Column{Header: "partial", Left: true})
	}
	d := &grid.Document{Lead: r.Failures.Lead(), Grids: []*grid.Grid{shown}, Notes: r.Notes, Data: data}
	for _, row := range r.Rows {
		cells, flat := make([]grid.Cell, len(r.Columns)), make([]grid.Cell, len(data.Columns))
		for i, column := range r.Columns {
			switch column.Type {
			case DateColumn:
				cells[i] = grid.Date(row.Dates[column.index])
				flat[i] = cells[i]
			case StringColumn:
				cells[i], flat[i] = grid.Text(row.Segment[column.index:][:1].String()), grid.Text(row.Segment[column.index])
			case NumberColumn:
				cells[i], flat[i] = column.cell(row.Numbers[column.index], formats[i]), grid.Number(row.Numbers[column.index], grid.Format{})
			}
		}
		if r.hasGrain {
			if flat[len(r.Columns)] = grid.Text(strconv.FormatBool(row.Partial)); row.Partial {
				cells[0].Footnotes = d.Cite("A partial period.")
			}
		}
		shown.Rows, data.Rows = append(shown.Rows, grid.Row{Cells: cells}), append(data.Rows, grid.Row{Cells: flat})
	}
	return d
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
