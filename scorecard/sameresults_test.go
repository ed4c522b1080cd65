package scorecard

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

func compareResults(t *testing.T, name string, got, want *plan.Result) {
	compareCells(t, name, got.Cells, want.Cells, func(name string, got, want plan.Arms) {
		for arm := range want {
			compareMoments(t, fmt.Sprint(name, ", arm ", arm), got[arm], want[arm])
		}
	})
	for i := range want.Percentiles {
		compareCells(t, fmt.Sprint(name, " percentile ", i), got.Percentiles[i], want.Percentiles[i], func(name string, got, want plan.Ranking) {
			for arm, w := range want.Own {
				g, name := got.Own[arm], fmt.Sprint(name, ", arm ", arm)
				if !alike(g.Value, w.Value) || !alike(g.Low, w.Low) || !alike(g.High, w.High) {
					t.Fatalf("%s: the kernel ranks %v, SQL %v", name, g, w)
				}
				compareMoments(t, name+" own", g.Own, w.Own)
				compareMoments(t, name+" pooled control", got.Pooled[arm].Control, want.Pooled[arm].Control)
				compareMoments(t, name+" pooled", got.Pooled[arm].Treatment, want.Pooled[arm].Treatment)
			}
		})
	}
	counts := func(r *plan.Result) string {
		return fmt.Sprint(r.Conflicts, r.Inactive, r.Blank, r.Early, r.Unknown, r.Entered)
	}
	if counts(got) != counts(want) {
		t.Errorf("%s: the kernel counts %s, SQL %s", name, counts(got), counts(want))
	}
	if !maps.EqualFunc(got.Company, want.Company, alike) {
		t.Errorf("%s: the kernel's company totals are %v, SQL's %v", name, got.Company, want.Company)
	}
	// Sums that are equal but for their order can fall on either side of a cap that is one of them.
	if !maps.EqualFunc(got.Caps, want.Caps, func(a, b plan.AppliedCap) bool {
		return alike(a.Value, b.Value) && (a.Touched == b.Touched || a.Value != math.Round(a.Value*1024)/1024)
	}) {
		t.Errorf("%s: the kernel's caps are %v, SQL's %v", name, got.Caps, want.Caps)
	}
	for feed, join := range want.Joins {
		if kernel := got.Joins[feed]; subjectsIn(want.Overall) > 100 && kernel.Matched >= min(join.Matched, 1) && kernel.Matched <= join.Matched {
			join.Matched, join.Alike = kernel.Matched, kernel.Alike // the counts of a large experiment are lower bounds
		}
		if got.Joins[feed] != join {
			t.Errorf("%s: the kernel joins %s as %+v, SQL as %+v", name, feed.Source.Name, got.Joins[feed], join)
		}
	}
}

func alike(got, want float64) bool { return math.Abs(got-want) <= 1e-9*(1+math.Abs(want)) }

func compareCells[T ~map[plan.Stratum]V, V any](t *testing.T, name string, got, want plan.Cells[T, V], compare func(name string, got, want V)) {
	strata := func(name string, got, want T) {
		if !slices.Equal(plan.Strata(got), plan.Strata(want)) {
			t.Fatalf("%s: the kernel has strata %v, SQL %v", name, plan.Strata(got), plan.Strata(want))
		}
		for stratum := range want {
			compare(fmt.Sprint(name, " ", stratum), got[stratum], want[stratum])
		}
	}
	strata(name+" overall", got.Overall, want.Overall)
	for day := range want.History {
		strata(fmt.Sprint(name, " day ", day), got.History[day], want.History[day])
	}
	for i, segments := range want.Cuts {
		if gotLabels, wantLabels := slices.Sorted(maps.Keys(got.Cuts[i])), slices.Sorted(maps.Keys(segments)); !slices.Equal(gotLabels, wantLabels) {
			t.Fatalf("%s cut %d: the kernel has segments %q, SQL %q", name, i, gotLabels, wantLabels)
		}
		for label := range segments {
			strata(fmt.Sprintf("%s cut %d %q", name, i, label), got.Cuts[i][label], segments[label])
		}
	}
}

func compareMoments(t *testing.T, name string, got, want stats.Moments) {
	if got.N != want.N {
		t.Fatalf("%s: the kernel has %v subjects, SQL %v", name, got.N, want.N)
	}
	if want.N == 0 {
		return
	}
	for i := range want.Mean {
		if !alike(got.Mean[i], want.Mean[i]) {
			t.Fatalf("%s: the kernel's mean %d is %v, SQL's %v", name, i, got.Mean[i], want.Mean[i])
		}
	}
	for i, pair := range want.Shape.Pairs {
		// A total near 1e7 is itself only known to about 1e-9.
		spread := func(c int) float64 { return math.Sqrt(want.Co[c]) + 1e-7*(1+math.Abs(want.Mean[c]))*math.Sqrt(want.N) }
		if !(math.Abs(got.Co[i]-want.Co[i]) <= 1e-8*spread(pair[0])*spread(pair[1])) {
			t.Fatalf("%s: the kernel's co-moment %v is %v, SQL's %v", name, pair, got.Co[i], want.Co[i])
		}
	}
}
