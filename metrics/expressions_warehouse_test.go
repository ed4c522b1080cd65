//go:build integration

package metrics_test

import (
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestExpressionsMeanTheSameOnWarehouses(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) { checkMeanings(t, w.Model(t, oneRow)) })
}
