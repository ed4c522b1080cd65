//go:build integration

package metrics_test

import (
	"testing"

	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

func TestWarehousesDrawTheSameSample(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		for project, query := range map[string]metrics.Query{shop(3000): secondWeek(""), idForms: idFormsQuery} {
			want, got := figures(t, fixture.Model(t, project), query, 3000), figures(t, w.Model(t, project), query, 3000)
			if len(got) != len(want) {
				t.Errorf("%d figures, want %d", len(got), len(want))
			}
			for at := range want {
				if !near(got[at], want[at]) {
					t.Errorf("%v is %v, want %v", at, got[at], want[at])
				}
			}
		}
	})
}
