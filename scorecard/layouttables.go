package scorecard

import (
	"fmt"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// tables lays out one variant's comparisons with the control.
type tables struct {
	*Scorecard
	document *grid.Document
	variant  string
	bayesian bool
}

// ReachOf returns the end of an axis that fits most of the comparisons.
func ReachOf(shown []Comparison) float64 {
	var extents []float64
	for _, c := range shown {
		if extent := grid.Float(max(math.Abs(float64(c.LiftLow)), math.Abs(float64(c.LiftHigh)))); extent.IsDefined() {
			extents = append(extents, float64(extent))
		}
	}
	if slices.Sort(extents); len(extents) == 0 {
		return 0.1
	}
	// One wild interval runs off the end, so as not to flatten the rest.
	return roundUp(min(extents[len(extents)-1], 4*extents[len(extents)/2]))
}

// Level returns the share that the intervals cover, such as 95%.
func (s *Scorecard) Level() string { return exactly(1 - s.Alpha) }

// newGrid starts a table whose bars share an axis.
func (t tables) newGrid(title string, shown []Comparison) (*grid.Grid, float64) {
	reach := ReachOf(shown)
	interval := t.Level() + " interval of the lift"
	g := &grid.Grid{Title: title, Columns: []grid.Column{
		{Left: true}, {Header: t.Control}, {Header: t.variant}, {Header: "Delta"}, {Header: "Lift"},
		{Group: interval, Header: "from"}, {Group: interval, Header: "to"}, {Group: interval, Header: grid.Axis(reach), Left: true},
		{Header: "p"}, {Left: true},
	}}
	if t.bayesian {
		g.Columns = append(g.Columns, grid.Column{Group: "Bayesian", Header: "Chance to win"}, grid.Column{Group: "Bayesian", Header: "Expected loss"})
	}
	t.document.Grids = append(t.document.Grids, g)
	return g, reach
}

// exactly writes a share that was set, and not measured.
func exactly(share float64) string { return fmt.Sprintf("%.10g%%", 100*share) }

// roundUp returns the first of 1, 2, 3, 5, 10, 20… times a power of ten that is not below the value.
func roundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(value, 1e-4))))
	for _, step := range []float64{1, 2, 3, 5} {
		if step*power >= value {
			return step * power
		}
	}
	return 10 * power
}

func comparisons(results []Result) []Comparison {
	all := make([]Comparison, len(results))
	for i, r := range results {
		all[i] = r.Comparison
	}
	return all
}

func heading(text string) grid.Row {
	return grid.Row{Cells: []grid.Cell{grid.Text(text)}, Strong: true}
}

func (r Result) title() string {
	if r.Metric != r.measure.metric.Name {
		return r.Metric
	}
	return r.measure.metric.Title()
}

var roleHeadings = map[configs.Role]string{configs.Goal: "Goals", configs.Guardrail: "Guardrails", configs.Other: "Other metrics"}

func (t tables) addOverall(results []Result) {
	title := ""
	if len(t.Variants) > 2 {
		title = t.variant + " against " + t.Control
	}
	g, reach := t.newGrid(title, comparisons(results))
	for role := range runs(results, func(a, b Result) bool { return a.Role == b.Role }) {
		indent := 0
		if len(role) < len(results) {
			g.Rows, indent = append(g.Rows, heading(roleHeadings[role[0].Role])), 1
		}
		for _, r := range role {
			g.Rows = append(g.Rows, grid.Row{Cells: t.cells(grid.Text(r.title()), r, reach), Indent: indent})
		}
	}
}

const noSegmentDiffers = "No metric's lift differs among these segments by more than chance would make it."

func (t tables) addSegments(results []Result, limit int) {
	sameMetric := func(a, b Result) bool { return a.Metric == b.Metric }
	var shown []Result
	hidden := 0
	for segments := range runs(results, sameMetric) {
		if limit > 0 && len(segments) > limit {
			segments, hidden = segments[:limit], len(segments)-limit
		}
		shown = append(shown, segments...)
	}
	g, reach := t.newGrid("By "+*results[0].Dimension, comparisons(shown))
	for segments := range runs(shown, sameMetric) {
		g.Rows = append(g.Rows, heading(segments[0].title()))
		for _, r := range segments {
			g.Rows = append(g.Rows, grid.Row{Cells: t.cells(grid.Text(grid.Label(r.Segment)), r, reach), Indent: 1})
		}
	}
	for _, test := range t.Differences {
		if test.Variant == t.variant && test.Dimension == *results[0].Dimension && test.Differs && !t.Failed() {
			g.Captions = append(g.Captions, fmt.Sprintf("The lift in %s differs among these segments (p %s).", test.Metric, pValueCell(float64(test.PValue))))
		}
	}
	if len(g.Captions) == 0 && slices.ContainsFunc(t.Differences, func(test SegmentTest) bool {
		return test.Variant == t.variant && test.Dimension == *results[0].Dimension && test.PValue.IsDefined() && !t.Failed()
	}) {
		g.Captions = append(g.Captions, noSegmentDiffers)
	}
	if hidden > 0 {
		g.Captions = append(g.Captions, fmt.Sprintf("Not shown: %s, which the other formats have.", grid.Plural(hidden, "smaller segment")))
	}
}

func (t tables) addImpact(overall []Result) {
	const launch = "At full launch"
	g := &grid.Grid{Title: "Company-wide impact", Columns: []grid.Column{
		{Left: true}, {Header: "Company total"}, {Header: "Coverage"},
		{Group: launch, Header: "Delta"}, {Group: launch, Header: "Lift"}, {Group: launch, Header: "from"}, {Group: launch, Header: "to"},
	}}
	for _, r := range overall {
		if r.Impact == nil || t.Failed() {
			continue
		}
		f := r.impactFigures()
		g.Rows = append(g.Rows, grid.Row{Cells: []grid.Cell{grid.Text(r.title()), f.total, f.coverage, f.delta, f.lift, f.low, f.high}})
	}
	if len(g.Rows) > 0 {
		t.document.Grids = append(t.document.Grids, g)
	}
}

type impactFigures struct{ total, coverage, delta, lift, low, high grid.Cell }

func (r Result) impactFigures() impactFigures {
	total, delta, lift := float64(r.Impact.CompanyTotal), float64(r.Impact.Delta), grid.Growth.WithDigits(significantDigits-1, float64(r.Impact.LiftHigh-r.Impact.LiftLow)/2)
	format := r.measure.metric.NumberFormat.Or(total).WithDigits(significantDigits, total)
	tone := grid.Neutral
	if r.Impact.LiftLow*r.Impact.LiftHigh > 0 { // mix can turn a ratio's impact against its lift
		tone = r.measure.metric.Tone(delta)
	}
	return impactFigures{
		grid.Number(total, format), grid.Number(float64(r.Impact.Coverage), grid.Percent.WithDigits(significantDigits, float64(r.Impact.Coverage))),
		format.WithDigits(significantDigits, delta).Change(delta), grid.Number(float64(r.Impact.Lift), lift).Toned(tone),
		grid.Number(float64(r.Impact.LiftLow), lift).Toned(grid.Muted), grid.Number(float64(r.Impact.LiftHigh), lift).Toned(grid.Muted),
	}
}

func (t tables) addHistory(overall []Result) {
	for _, r := range overall {
		var labels []grid.Cell
		var days []Comparison
		for _, day := range r.History {
			labels, days = append(labels, grid.Date(day.Date)), append(days, day.Comparison)
		}
		t.addSeries(r, "day by day", labels, days)
	}
}

func (t tables) addCurves(overall []Result) {
	for _, r := range overall {
		var labels []grid.Cell
		var days []Comparison
		for _, day := range r.SinceExposure {
			labels, days = append(labels, grid.Text(fmt.Sprint("Day ", day.Day))), append(days, day.Comparison)
		}
		t.addSeries(r, "on each day since exposure", labels, days)
	}
}

func (t tables) addSeries(r Result, by string, labels []grid.Cell, series []Comparison) {
	if len(series) == 0 {
		return
	}
	t.bayesian = false
	g, reach := t.newGrid(r.title()+", "+by, series)
	for i, c := range series {
		g.Rows = append(g.Rows, grid.Row{Cells: t.cells(labels[i], Result{Comparison: c, measure: r.measure}, reach)})
	}
}

func (t tables) cells(label grid.Cell, r Result, reach float64) []grid.Cell {
	label.Footnotes = t.document.Cite(r.Notes...)
	f := t.figures(r, reach)
	cells := []grid.Cell{label, f.Control, f.Mean, f.Delta, f.Lift, f.Low, f.High, f.Bar, f.P, f.Word}
	if t.bayesian {
		cells = append(cells, f.Chance, f.Loss)
	}
	return cells
}
