package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard"
)

// impactFormat shows hundredths of a percent, since company-wide lifts are small.
var impactFormat = grid.Growth.WithDigits(2, 0.005)

func (u *Roundup) addTo(d *grid.Document) {
	g := &grid.Grid{Title: cmp.Or(u.Section, "Experiments") + ": " + u.label, Columns: []grid.Column{{Left: true}}, Splits: true}
	d.Grids = append(d.Grids, g)
	g.Captions = append([]string{fmt.Sprintf("%s: %s", u.label, u.Range)}, u.Notes...)
	if len(u.Finished)+len(u.Holdout) == 0 {
		g.Rows = []grid.Row{{Cells: []grid.Cell{grid.Text("No experiment became final in this period.").Toned(grid.Muted)}}}
		return
	}
	g.Columns = append(g.Columns, grid.Column{Header: "End", Left: true}, grid.Column{Header: "Decision", Left: true})
	plain := grid.TextRow("Sum of shipped", "", "")
	corrected := grid.TextRow("Corrected for selection", "", "")
	corrected.Strong = true
	for i, metric := range u.metrics {
		for _, header := range []string{"Lift", "Coverage", "Impact"} {
			g.Columns = append(g.Columns, grid.Column{Group: metric.Title(), Header: header})
		}
		sum := u.Sums[i]
		figure := grid.Number(float64(sum.Corrected), impactFormat)
		figure.Tone, figure.Footnotes = metric.Tone(figure.Shown()), d.Cite(sum.Notes...)
		plain.Cells = append(plain.Cells, grid.Cell{}, grid.Cell{}, grid.Number(float64(sum.Plain), impactFormat))
		corrected.Cells = append(corrected.Cells, grid.Cell{}, grid.Cell{}, figure)
	}
	for _, f := range u.Finished {
		g.Rows = append(g.Rows, f.row(d, u.metrics))
	}
	if len(u.Finished) > 0 && len(u.Sums) > 0 {
		g.Rows = append(g.Rows, plain, corrected)
		g.Captions = append(g.Captions,
			"Impact is the lift in the company's figure at full launch; coverage is the share of it inside the experiment.",
			"Ship is the scorecard's advice: the sums assume that each such variant was launched, and that its effect lasts.",
			"Only shipped variants are added up. Winners are partly lucky, so the corrected sum takes off luck's expected part.")
	}
	if len(u.Holdout) > 0 {
		g.Rows = append(g.Rows, grid.Row{Cells: []grid.Cell{grid.Text("Holdout").Toned(grid.Muted)}})
		g.Captions = append(g.Captions, "The holdout measures the joint effect of what it was kept out of, so it is in neither sum.")
	}
	for _, f := range u.Holdout {
		g.Rows = append(g.Rows, f.row(d, u.metrics))
	}
}

// outcome words the decision, with the winner.
func (f *Finished) outcome() string {
	words := strings.ReplaceAll(string(f.Decision), "_", " ")
	if f.Winner != nil {
		words += " " + *f.Winner
	}
	return grid.Capitalised(words)
}

func (f *Finished) row(d *grid.Document, shown []*metrics.Metric) grid.Row {
	decision := grid.Text(f.outcome()).Toned(map[scorecard.Decision]grid.Tone{
		scorecard.Ship: grid.Good, scorecard.DoNotShip: grid.Bad, scorecard.Invalid: grid.Bad, Unscored: grid.Caution, AwaitingData: grid.Caution,
	}[f.Decision])
	decision.Footnotes = d.Cite(f.Notes...)
	cells := []grid.Cell{grid.Text(f.Experiment), grid.Date(f.End), decision}
	for _, metric := range shown {
		own := make([]grid.Cell, 3)
		if e := f.effectOn(metric); e != nil {
			own[0] = grid.Number(float64(e.Lift), impactFormat).Toned(map[scorecard.Verdict]grid.Tone{scorecard.Better: grid.Good, scorecard.Worse: grid.Bad}[e.Verdict])
			if own[0].Footnotes = d.Cite(e.Notes...); e.Impact != nil {
				own[1], own[2] = grid.Number(float64(e.Impact.Coverage), grid.Percent), grid.Number(float64(e.Impact.Lift), impactFormat)
			}
			if !e.Summed {
				own[2].Tone = grid.Muted
			}
		}
		cells = slices.Concat(cells, own)
	}
	return grid.Row{Cells: cells}
}
