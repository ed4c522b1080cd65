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
				w.checkCells(t, warehouse.Model(t, w.files), func(string, string, calendar.Range, float64) {})
			})
		}
	})
}
