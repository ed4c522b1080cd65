//go:build integration

package metrics_test

import (
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestMarksOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		model := w.Model(t, windowsProject)
		checkWindows(t, model, 9)
		checkWindows(t, model, 131)
	})
}
