package metrics

import (
	"math"
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
)

// CheckTallyEqualsSQL holds what package tally finds, and what a warehouse is asked, equal to the SQL that --explain prints.
// It is exported for the external tests, which can set up a project.
func CheckTallyEqualsSQL(t *testing.T, model *Model, ranges []calendar.Range, cuts [][]configs.Text) {
	batch := model.NewBatch(t.Context())
	for _, name := range model.Project.Metrics.Names() {
		metric, err := model.Metric(configs.Text{Value: name})
		if err != nil {
			t.Fatal(err)
		}
		for _, cut := range cuts {
			if _, err := batch.Add(Ask{Metric: metric, Cut: cut, Periods: ranges}); err != nil {
				t.Fatal(err)
			}
		}
	}
	q := batch.queries[0]
	if err := q.prepare(); err != nil || !q.byRange || len(batch.queries) > 1 {
		t.Fatalf("%d queries, by range %v: %v", len(batch.queries), q.byRange, err)
	}
	inSQL := q.newGathering(MaxRows)
	if err := inSQL.fetch(t.Context(), ""); err != nil || inSQL.count < 100 {
		t.Fatalf("%d groups in SQL: %v", inSQL.count, err)
	}
	if inGo := q.newGathering(MaxRows); model.Engine.IsEmbedded() {
		if err := inGo.tally(t.Context()); err != nil {
			t.Fatal(err)
		}
		checkSameGroups(t, "in Go", inGo, inSQL)
	}
	if !q.suitsMarks() {
		t.Fatal("the distinct counts would take no marks")
	}
	apart, err := q.fetchApart(t.Context(), MaxRows)
	if err != nil {
		t.Fatal(err)
	}
	checkSameGroups(t, "apart", apart, inSQL)

	// A segment may arrive between two statements.
	at := slices.IndexFunc(q.totals, func(t total) bool { return t.agg == configs.Distinct })
	late := q.newGathering(MaxRows)
	late.segments[1]["3"] = &groups{}
	if err := late.countDistinct(t.Context(), q.whole().narrowed([]int{at})); err != nil {
		t.Fatal(err)
	}
	for key, want := range inSQL.segments[1] {
		if got, want := late.segments[1][key].over(q.totals, at, 0, 1), want.over(q.totals, at, 0, 1); got != want {
			t.Errorf("late segment %q has %v, want %v", key, got, want)
		}
	}
}

func checkSameGroups(t *testing.T, how string, found, inSQL *gathering) {
	if found.count != inSQL.count {
		t.Fatalf("%d groups %s, %d in SQL", found.count, how, inSQL.count)
	}
	_ = inSQL.each(func(cut int, key string, bucket int, values []float64) error {
		for i, want := range values {
			got := found.segments[cut][key].over(found.totals, i, bucket, bucket+1)
			if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-9*math.Abs(want) {
				t.Errorf("%s of %q in %s: %v %s, %v in SQL", found.totals[i].name, key, found.ranges[bucket], got, how, want)
			}
		}
		return nil
	})
}
