//go:build integration

package scorecard

import (
	"flag"
	"fmt"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

var warehouseSeeds = flag.Int("warehouse-seeds", 8, "how many random projects to compare the kernel with each warehouse on")

func TestKernelEqualsWarehouse(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		for i := range uint64(*warehouseSeeds) {
			seed := 4 + i // the first few are large
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				c := newRandomCase(seed)
				c.compare(t, fixture.Model(t, c.project), w.Model(t, c.project))
			})
		}
	})
}
