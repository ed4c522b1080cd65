package rollup_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/internal/store"
)

func pipelineOf(t *testing.T) (*rollup.Pipeline, rollup.Graph) {
	dir := t.TempDir()
	put(t, dir, "orders.csv", "day\n2026-03-01\n")
	put(t, dir, "noctua.yaml", `sources:
  top: {sql: "SELECT * FROM plain, b", materialize: whole}
  plain: {sql: SELECT * FROM a}
  a: {sql: SELECT * FROM orders, materialize: whole}
  b: {sql: SELECT * FROM orders, materialize: whole}
  loop: {sql: SELECT * FROM back, materialize: whole}
  back: {sql: SELECT * FROM loop, materialize: whole}
  orders: {file: orders.csv, time: day}
rollups:
  of_top: {source: top}
  of_b: {source: b}
`)
	s, err := store.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return &rollup.Pipeline{
		Store: s, Now: time.Now, Parallel: 2, Pauses: []time.Duration{0, 0}, Basis: func(*rollup.Node) string { return "" }, Describe: error.Error,
	}, rollup.NewGraph(t.Context(), open(t, dir).Model)
}

func outcomes(tables []rollup.Built) string {
	var words []string
	for _, table := range tables {
		words = append(words, fmt.Sprint(table.Name, ":", table.Status, table.BlockedBy, table.Attempts))
	}
	return strings.Join(words, " ")
}

func TestAFailureBlocksOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	p, graph := pipelineOf(t)
	var mutex sync.Mutex
	var together sync.WaitGroup
	together.Add(2)
	calls := map[string]int{}
	p.Work = func(_ context.Context, n *rollup.Node) (tables []rollup.Built, err error) {
		mutex.Lock()
		calls[n.Name]++
		call, callsOfB := calls[n.Name], calls["b"]
		mutex.Unlock()
		if call == 1 && (n.Name == "a" || n.Name == "b") { // which ends only if they run side by side
			together.Done()
			together.Wait()
		}
		switch tables = []rollup.Built{{Name: n.Name, Built: 1}}; {
		case n.Name == "a":
			err = errors.New("the disk is full")
		case n.Name == "b" && call == 1:
			err = engine.ErrChanged
		case n.Name == "loop":
			err = &engine.Fault{Source: "loop", Column: "day", Err: errors.New("a bad value")}
		case n.Name == "back":
			tables[0].Built = 0
		case callsOfB != 2:
			t.Errorf("%s was begun before b had ended", n.Name)
		}
		return tables, err
	}
	tables, err := p.Run(t.Context(), graph.Built())
	const want = "b:built2 a:failed3 top:blockeda0 back:skipped1 loop:failed1 of_top:blockeda0 of_b:built1"
	if got := outcomes(tables); got != want || fmt.Sprint(err) != "the disk is full\na bad value" {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
}

func TestAnothersLongBuildIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	p, graph := pipelineOf(t)
	graph = graph.Only(func(n *rollup.Node) bool { return n.Name == "of_b" })
	other := *p
	other.Patience, other.Now = time.Hour, func() time.Time { return time.Now().Add(2 * time.Hour) }
	p.Work = func(ctx context.Context, n *rollup.Node) ([]rollup.Built, error) {
		if n.Name == "b" {
			builds, _ := p.Store.Builds(ctx)
			if tables, err := other.Run(ctx, graph); outcomes(tables) != "b:busy0 of_b:blockedb0" || err != nil || !rollup.IsBuilding(p.Store, n, n.Record(builds)) {
				t.Errorf("beside a build, another gives %s, %v", outcomes(tables), err)
			}
		}
		return nil, nil
	}
	_, err := p.Run(t.Context(), graph)
	must(t, err)
	if died := (store.Build{Begun: store.Moment{Time: time.Now()}}); rollup.IsBuilding(p.Store, graph[0], died) {
		t.Error("a build whose process is gone counts as under way")
	}
}
