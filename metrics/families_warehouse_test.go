//go:build integration

package metrics_test

import (
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestFamiliesOfMetricsOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { checkFamilies(t, w.Model(t, familiesProject())) })
}
