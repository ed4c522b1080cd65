package scorecard

import (
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Board is the overall results of every treatment on one axis, for a page that shows a scorecard in parts.
type Board struct {
	Reach  float64
	Groups []Group
}

// Group is the lines of one role.
type Group struct {
	Heading string
	Role    configs.Role
	Lines   []Line
}

// Line is an overall result with its figures.
type Line struct {
	Result *Result
	Title  string
	Figures
	// Margin is the lift at which a guardrail's harm begins, and 0 with none.
	Margin float64
	// Terms say how the metric is read in this experiment.
	Terms []string

	// Number is the line's place on the board, from 0.
	Number    int
	scorecard *Scorecard
}

// Board lays out the overall results.
func (s *Scorecard) Board() Board {
	var overall []Result
	for _, r := range s.Results {
		if r.Dimension == nil {
			overall = append(overall, r)
		}
	}
	b := Board{Reach: ReachOf(comparisons(overall))}
	// The axis grows to show a margin, unless that would flatten the intervals.
	for widest, i := 4*b.Reach, 0; i < len(overall); i++ {
		if margin := overall[i].measure.Margin; margin > b.Reach && margin <= widest {
			b.Reach = roundUp(margin)
		}
	}
	number := 0
	for role := range runs(overall, func(a, b Result) bool { return a.Role == b.Role }) {
		group := Group{Heading: roleHeadings[role[0].Role], Role: role[0].Role}
		for i, r := range role {
			m := r.measure
			group.Lines = append(group.Lines, Line{&role[i], r.title(), s.figures(r, b.Reach), -m.direction() * m.Margin, m.terms(), number, s})
			number++
		}
		b.Groups = append(b.Groups, group)
	}
	return b
}

func (m *measure) terms() (terms []string) {
	if m.Margin > 0 {
		terms = append(terms, "margin "+exactly(m.Margin))
	}
	if m.metric.LowerIsBetter {
		terms = append(terms, "lower is better")
	}
	if m.Within > 0 {
		terms = append(terms, "within "+length(m.Within))
	}
	switch {
	case m.Cap == nil:
	case m.Cap.Percentile > 0:
		terms = append(terms, fmt.Sprintf("capped at p%g", m.Cap.Percentile))
	default:
		terms = append(terms, "capped at "+grid.Exact(m.Cap.Value))
	}
	return terms
}

// Lines returns the lines of all the groups.
func (b Board) Lines() (lines []Line) {
	for _, group := range b.Groups {
		lines = append(lines, group.Lines...)
	}
	return lines
}

// HasPrior reports whether the experiment asks for the Bayesian view.
func (s *Scorecard) HasPrior() bool { return s.bayesian }

// Impacts gives each company-wide impact as a headline. It is nil where there is none.
func (b Board) Impacts() *grid.Document {
	d := &grid.Document{}
	for _, line := range b.Lines() {
		if line.Result.Impact == nil || line.scorecard.Failed() {
			continue
		}
		f, period := line.Result.impactFigures(), "At full launch"
		if len(line.scorecard.Variants) > 2 {
			period += " of " + line.Result.Variant
		}
		d.Headlines = append(d.Headlines, grid.Headline{Label: line.Title, Period: period, Value: f.delta, Changes: []grid.Labelled{
			{Label: "Lift", Cell: f.lift}, {Label: line.scorecard.Level() + " interval", Cell: grid.Text(f.low.String() + " to " + f.high.String())},
			{Label: "Company total", Cell: f.total}, {Label: "Coverage", Cell: f.coverage},
		}})
	}
	if len(d.Headlines) == 0 {
		return nil
	}
	return d
}

// Definition returns the name of the line's metric in the project.
func (l Line) Definition() string { return l.Result.measure.metric.Name }

// Posterior returns the Bayesian lift with its limits, in words, and "" where there is none.
func (l Line) Posterior() string {
	b := l.Result.Bayes
	if b == nil {
		return ""
	}
	return fmt.Sprintf("%s, from %s to %s", growth(float64(b.Lift)), growth(float64(b.LiftLow)), growth(float64(b.LiftHigh)))
}

func (l Line) tables(layout Layout) tables {
	return tables{Scorecard: l.scorecard, document: &grid.Document{}, variant: l.Result.Variant, bayesian: layout.Bayesian}
}

// Segments lays out the line's segments, with a table for each dimension. It also says whether any were left out.
func (l Line) Segments(layout Layout) (d *grid.Document, cut bool) {
	own := *l.scorecard
	own.Differences = slices.DeleteFunc(slices.Clone(own.Differences), func(test SegmentTest) bool { return test.Metric != l.Result.Metric })
	var results []Result
	for _, r := range own.Results {
		if r.Dimension != nil && r.Metric == l.Result.Metric && r.Variant == l.Result.Variant {
			results = append(results, r)
		}
	}
	t := l.tables(layout)
	t.Scorecard = &own
	for segments := range runs(results, func(a, b Result) bool { return a.Dimension == b.Dimension }) {
		if layout.Segments > 0 && len(segments) > layout.Segments {
			segments, cut = segments[:layout.Segments], true
		}
		t.addSegments(segments, 0)
	}
	for _, g := range t.document.Grids {
		g.Rows = g.Rows[1:] // the metric's heading
		for i := range g.Rows {
			g.Rows[i].Indent = 0
		}
		if len(g.Captions) == 1 && g.Captions[0] == noSegmentDiffers {
			g.Captions[0] = "The lift differs among these segments by no more than chance would make it."
		}
	}
	return t.document, cut
}

// History lays out the line as it read on each day.
func (l Line) History() *grid.Document {
	t := l.tables(Layout{})
	t.addHistory([]Result{*l.Result})
	return t.document
}

// SinceExposure lays out the line's effect on each day since exposure.
func (l Line) SinceExposure() *grid.Document {
	t := l.tables(Layout{})
	t.addCurves([]Result{*l.Result})
	return t.document
}
