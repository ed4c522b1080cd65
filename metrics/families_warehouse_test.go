//go:build integration

package metrics_test

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestFamiliesOfMetricsOnWarehouses(t *testing.T) {
	// A warehouse works `of` out on every row, to count the days on which it is blank.
	project := strings.ReplaceAll(familiesProject(), "sqrt(13 - tag)", "tag")
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { checkFamilies(t, w.Model(t, project)) })
}
