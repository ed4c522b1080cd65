package store_test

import (
	"slices"
	"testing"

	"github.com/noctua-metrics/noctua/internal/store"
)

func TestTheQueryLogKeepsOnlyTheLatest(t *testing.T) {
	dir := t.TempDir()
	s, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // the test is over
	const over = 7
	due := 0
	for i := range store.MaxQueries + over {
		isDue, err := store.NewQueries.Add(dir, store.Query{Source: "orders", Dimensions: []string{"shop", "buyer.country"}, Seconds: float64(i)})
		if isDue && err == nil {
			due, err = due+1, s.FileQueries(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	log, err := s.Queries(t.Context())
	if err != nil || due == 0 || len(log) != store.MaxQueries || log[0].Seconds != over || !slices.Equal(log[0].Dimensions, []string{"shop", "buyer.country"}) {
		t.Fatalf("filed %d times; %d queries, from %+v: %v", due, len(log), log[:min(len(log), 1)], err)
	}
}
