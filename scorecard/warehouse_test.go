//go:build integration

package scorecard

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
	"github.com/noctua-metrics/noctua/metrics"
)

var warehouseSeeds = flag.Int("warehouse-seeds", 4, "how many random projects to compare the kernel with each warehouse on")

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

func TestWarehouseKeepsNISTsDigits(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		checkNIST(t, func(project string) *metrics.Model { return w.Model(t, project) })
	})
}

func TestWarehouseRefusesKeysThatContradictThemselves(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		checkRepeatedKeys(t, func(project string) *metrics.Model { return w.Model(t, project) })
	})
}

func wideProject() string {
	var definitions, names []string
	for i := range 300 {
		names = append(names, fmt.Sprint("spend_on_a_product_whose_name_is_longer_than_postgresql_allows_", i))
		definitions = append(definitions, fmt.Sprintf("  %s: {source: orders, agg: sum, of: amount, where: amount > %d}\n", names[i], i))
	}
	return strings.NewReplacer("experiments:\n", strings.Join(definitions, "")+"experiments:\n",
		"goals: [orders, spend]", "goals: [orders], metrics: ["+strings.Join(names, ", ")+"]",
		"DATE '2026-03-02'", "DATE '2026-02-27' + CAST(i % 7 AS INTEGER)").Replace(smallProject)
}

func TestWarehouseTakes300Metrics(t *testing.T) {
	project := wideProject()
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		embedded, remote := fixture.Model(t, project), w.Model(t, project)
		planned := planAll(t, remote)
		if !strings.Contains(planned.SQL(), ";\n") {
			t.Error("the plan was not split")
		}
		compareForms(t, embedded, planAll(t, embedded), remote, planned)
	})
}

func TestWarehouseGetsWhatItRefusedInParts(t *testing.T) {
	project := wideProject()
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), t.TempDir())
	embedded, remote := fixture.Model(t, project), w.Model(t, project)
	planned := planAll(t, remote)
	planned.Dialect = new(*planned.Dialect)
	planned.Dialect.MaxColumns = math.MaxInt
	compareForms(t, embedded, planAll(t, embedded), remote, planned)
}

// PostgreSQL's guesses of row counts are far too low here, and a nested loop would take many minutes.
func TestWarehouseJoinsInLinearTime(t *testing.T) {
	project := strings.NewReplacer("range(1000)", "range(60000)", "range(2000)", "range(120000)", "{variant: arm}", "{variant: arm, experiment: name}", "AS arm FROM", "AS arm, 'test' AS name FROM").Replace(smallProject)
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), t.TempDir())
	embedded, remote := fixture.Model(t, project), w.Model(t, project)
	compareForms(t, embedded, planAll(t, embedded), remote, planAll(t, remote))
}
