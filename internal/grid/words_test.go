package grid_test

import (
	"math"
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/internal/grid"
)

func TestSortLargestFirst(t *testing.T) {
	sizes := map[string]float64{"none": math.NaN(), "b": 2, "below": -1, "a": 2, "top": 7, "c": 2}
	names := []string{"none", "b", "below", "a", "top", "c"}
	grid.SortLargestFirst(names, func(name string) float64 { return sizes[name] })
	if want := []string{"top", "b", "a", "c", "below", "none"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}
