package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard"
)

const (
	growthFactor = 10
	growthMemory = "4GB"
)

// growth times scorecards on ten times the data, within a limit of memory, beside the same command on the usual data.
func (b *bench) growth(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "Growth, with --memory " + growthMemory, Columns: []grid.Column{{Left: true}}}
	for _, group := range []string{"The usual size", fmt.Sprint(growthFactor, " times that")} {
		g.Columns = append(g.Columns, grid.Column{Group: group, Header: "time"}, grid.Column{Group: group, Header: "memory"})
	}
	g.Columns = append(g.Columns, grid.Column{Header: "growth"})
	var sums []sqlRow
	for _, experiments := range []int{1, 10} {
		name := "growth, " + grid.Plural(experiments, "scorecard")
		if !b.only.MatchString(name) {
			continue
		}
		log.Print(name)
		row, medians := []grid.Cell{grid.Text(name)}, []float64{}
		for _, factor := range []float64{1, growthFactor} {
			sized := *b
			sized.scale *= factor
			dir, err := sized.generate(ctx, workload{name: "integer ids"}, scorecardProject())
			if err != nil {
				return nil, err
			}
			if factor > 1 && sums == nil {
				if sums, err = fusedSums(ctx, dir); err != nil {
					return nil, err
				}
			}
			ours := b.noctuaProcess("scorecard", "--format", "json", "--memory", growthMemory)
			for i := range experiments {
				ours.args = append(ours.args, fmt.Sprint("exp", i))
			}
			err = b.race(ctx, dir, func() error {
				if factor == 1 { // which the scorecards' own table checks
					return nil
				}
				return firstScorecardAgrees(ours, sums)
			}, ours)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			row, medians = slices.Concat(row, ours.cells(ours)), append(medians, ours.median())
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append(row, formatted(medians[1]/medians[0], `0.0"x"`))})
	}
	return g, nil
}

// fusedSums returns the baseline's rows for the first experiment.
func fusedSums(ctx context.Context, dir string) ([]sqlRow, error) {
	fused, err := sqlProcess([]string{fusedSQL("exp0")})
	if err == nil {
		err = fused.run(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	var statements [][]sqlRow
	err = json.Unmarshal(fused.output, &statements)
	return slices.Concat(statements...), err
}

func firstScorecardAgrees(ours *process, sums []sqlRow) error {
	var document struct{ Scorecards []scorecard.Scorecard }
	if err := json.Unmarshal(ours.output, &document); err != nil {
		return err
	}
	for _, r := range document.Scorecards[0].Results {
		if err := resultAgrees(r, sums); err != nil {
			return err
		}
	}
	return nil
}
