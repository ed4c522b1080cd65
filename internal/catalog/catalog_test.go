package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/store"
)

var (
	start = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	ana   = PersonID("ana@example.com")
	ben   = PersonID("ben@example.com")
)

// fixture is a catalog whose clock a test can move.
type fixture struct {
	*Catalog
	t    *testing.T
	dir  string
	days *atomic.Int64
}

func newFixture(t *testing.T) fixture {
	return fixture{t: t, dir: t.TempDir(), days: new(atomic.Int64)}.another()
}

// another opens the same database anew, as a second process would.
func (f fixture) another() fixture {
	s := must(store.Open(f.t.Context(), f.dir))
	c := must(Open(s, f.now))
	f.t.Cleanup(func() {
		if err := errors.Join(c.Close(), s.Close()); err != nil {
			f.t.Error(err)
		}
	})
	f.Catalog = c
	return f
}

func (f fixture) now() time.Time { return start.AddDate(0, 0, int(f.days.Load())) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (f fixture) replace(origin string, nodes []Node, edges ...Edge) Outcome {
	return must(f.Replace(f.t.Context(), Snapshot{Origin: origin, Nodes: nodes, Edges: edges}, false))
}

func (f fixture) graph() *Graph { return must(f.For(f.t.Context(), Access{})) }

func (f fixture) get(id ID) *Resource { return must(f.graph().Get(f.t.Context(), id)) }

func (f fixture) edit(id ID, edit Edit) { check(f.graph().Edit(f.t.Context(), id, ana, edit)) }

func (f fixture) search(text string) *Found {
	return must(f.graph().Search(f.t.Context(), Query{Text: text}))
}

func (f fixture) history(id ID) (lines []string) {
	for _, c := range must(f.graph().History(f.t.Context(), id, Page{})) {
		by := c.Origin
		if c.Editor != nil {
			by = c.Editor.Name
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s > %s", by, strings.TrimSpace(c.Column+" "+string(c.Field)), c.Old, c.New))
	}
	return lines
}

func table(name string) ID { return TableID("hive", "core."+name) }

func columns(names ...string) (all []Column) {
	for _, name := range names {
		all = append(all, Column{Name: name})
	}
	return all
}

func tables(count int) (nodes []Node) {
	for i := range count {
		nodes = append(nodes, Node{ID: table(fmt.Sprint("t", i))})
	}
	return nodes
}

func (r Ref) name() string            { return r.Name }
func (c ResourceColumn) name() string { return c.Name }

func names[T interface{ name() string }](items []T) string {
	var all []string
	for _, item := range items {
		all = append(all, item.name())
	}
	return strings.Join(all, " ")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func refused(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want an error that is %v and says %q", err, kind, words)
	}
}
