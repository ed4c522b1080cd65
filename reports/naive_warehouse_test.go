//go:build integration

package reports

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestCellsOnWarehousesEqualNaiveSums(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, warehouse fixture.Warehouse) {
		for seed := range uint64(12) {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				w := newWorld(t, rand.New(rand.NewPCG(seed, 2)))
				model := warehouse.Model(t, w.files)
				report, err := Build(t.Context(), model, model.Project.Reports.All()[0], &w.asOf)
				if err != nil {
					t.Fatal(err)
				}
				if len(report.Cells) < 30 {
					t.Fatalf("only %d cells", len(report.Cells))
				}
				for _, cell := range report.Cells {
					rows, yoy := selectorOf(cell, report.Cells), cell.Compare[calendar.YoY]
					for days, got := range map[calendar.Range]float64{cell.Range: float64(cell.Value), yoy.Range: float64(yoy.Base)} {
						if naive := w.naive(model.Project.Calendar, cell.Metric, days, rows.keep); !same(got, naive) {
							t.Fatalf("%s where %s, %s: the report has %v, and Go %v", cell.Metric, rows.where, days, got, naive)
						}
					}
					checkBreakdowns(t, cell.Metric, yoy)
				}
			})
		}
	})
}
