//go:build integration

package monitor

import (
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { testChecks(t, w.Model(t, checkedProject)) })
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { testIncidents(t, w.Model(t, watchedProject)) })
}
