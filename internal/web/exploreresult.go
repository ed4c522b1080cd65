package web

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/metrics"
)

// exploredView is the explorer's result. It has no panels until a metric is picked.
type exploredView struct {
	State          exploreState
	Title, Summary string
	Panels         []panelView
	Notes          []string
	Failures       []string
	Computed       *computedView

	Groups  []headerView
	Headers []headerView
	Rows    []rowView
	// Shown is out of GroupCount, and Charted out of Shown.
	Shown, GroupCount, Charted int
	Tops                       []menuOption
	HasTrend, ByPeriod         bool
}

type panelView struct {
	metrics.Panel
	Figures []figureView
	Chart   template.HTML
}

type figureView struct {
	Label, Text, Tone string
}

type headerView struct {
	Text, URL, Sort string
	Left            bool
	Span            int
}

type rowView struct {
	Role  metrics.Role
	Cells []exploreCell
}

type exploreCell struct {
	figureView
	Left, Partial bool
	// URL filters by the cell's value, and Bar is its size beside the largest, in percent.
	URL string
	Bar string
}

func printable(value fmt.Stringer) string { return render.Printable(value.String()) }

func figureOf(label string, cell grid.Cell) figureView {
	figure := figureView{Label: label, Text: printable(cell)}
	if cell.Shown() != 0 {
		figure.Tone = map[grid.Tone]string{grid.Good: "good", grid.Bad: "bad"}[cell.Tone]
	}
	if cell.Kind == grid.KindText {
		figure.Tone = map[grid.Tone]string{grid.Muted: "soft", grid.Caution: "badge caution"}[cell.Tone]
	}
	return figure
}

func (r *request) exploredView(request app.ExploreRequest) (*exploredView, error) {
	if len(request.Metrics) == 0 {
		return &exploredView{}, nil
	}
	computed, err := r.view.Explore(r.ctx, request)
	if err != nil {
		return nil, err
	}
	choices, _ := r.view.ExploreChoices(request) // Explore has checked it
	e, table := computed.Value, computed.Value.Table()
	v := &exploredView{State: stateOf(choices.Request), Title: table.Title, Summary: render.Printable(e.Summary), Notes: e.Notes, HasTrend: e.Trend != nil, ByPeriod: choices.Request.ByPeriod}
	v.Failures, v.Computed = e.Failures.Notes(), r.computed()
	for _, panel := range e.Panels() {
		view := panelView{Panel: panel}
		for _, change := range slices.Backward(panel.Changes) {
			view.Figures = append(view.Figures, figureOf(change.Label, change.Cell))
		}
		if panel.Trend != nil {
			if view.Chart, err = render.WideChart(panel.Trend, panel.Trend.Charts[0]); err != nil {
				return nil, err
			}
		}
		v.Panels = append(v.Panels, view)
	}
	if e.Groups != nil {
		v.Shown, v.GroupCount, v.Charted = len(e.Groups.Rows), e.GroupCount, min(len(e.Groups.Rows), metrics.ChartedGroups)
		before := 0
		for _, top := range []int{10, 25, 100, 1000} {
			if v.GroupCount > max(before, min(v.Shown, 10)) {
				v.Tops = append(v.Tops, menuOption{grid.Integer.Apply(float64(top)), v.State.Set("top", strconv.Itoa(top)).URL(), top == cmp.Or(request.Top, 10)})
			}
			before = top
		}
	}
	v.addHeaders(table, choices.Request)
	v.addRows(table, choices.Request.By)
	return v, nil
}

func (v *exploredView) addHeaders(table metrics.Table, request app.ExploreRequest) {
	sort := request.Sort
	if sort == "" && table.Columns[0].Type == metrics.DateColumn {
		sort = table.Columns[0].Name
	} else if sort == "" && len(request.By) > 0 {
		sort = "-" + request.Metrics[0]
	}
	headings := table.Grids[0].Columns
	for i, column := range table.Columns {
		header, next := headerView{Text: headings[i].Header, Left: headings[i].Left}, column.Name
		switch {
		case column.IsInterval():
			next = "-" + next
		case sort == "-"+column.Name:
			header.Sort = "descending"
		case sort == column.Name:
			header.Sort, next = "ascending", "-"+next
		case column.Type == metrics.NumberColumn:
			next = "-" + next
		}
		header.URL = v.State.Set("sort", next).URL()
		v.Headers = append(v.Headers, header)
	}
	if table.Grids[0].HasGroups() {
		for first, end := range grid.Groups(headings) {
			v.Groups = append(v.Groups, headerView{Text: headings[first].Group, Span: end - first})
		}
	}
}

func (v *exploredView) addRows(table metrics.Table, dimensions []string) {
	first := slices.IndexFunc(table.Columns, func(c metrics.Column) bool { return c.Type == metrics.NumberColumn })
	largest := 0.0
	for _, row := range table.Rows {
		if row.Role() == "" && grid.Float(row.Numbers[0]).IsDefined() {
			largest = max(largest, math.Abs(row.Numbers[0]))
		}
	}
	for i, row := range table.Rows {
		view := rowView{Role: row.Role()}
		for j, cell := range table.Grids[0].Rows[i].Cells {
			shown, column := exploreCell{figureView: figureOf("", cell), Left: j < first}, table.Columns[j]
			switch {
			case column.Type == metrics.DateColumn:
				shown.Partial = row.Partial
			case view.Role != "":
			case column.Type == metrics.StringColumn:
				at := j - first + len(dimensions)
				shown.URL = v.State.Unfiltered(dimensions[at]).with(includeKey+dimensions[at], row.Segment[at]).URL()
			case j == first && first > 0 && cell.Number > 0 && cell.Number <= largest:
				shown.Bar = fmt.Sprintf("%.1f", 100*cell.Number/largest)
			}
			view.Cells = append(view.Cells, shown)
		}
		v.Rows = append(v.Rows, view)
	}
}
