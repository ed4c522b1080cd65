package ingest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/store"
)

var now = time.Date(2027, 1, 15, 12, 0, 0, 0, time.UTC)

// world is an empty catalog and a folder of files.
type world struct {
	*testing.T
	*Importer
	memory mapMemory
}

func newWorld(t *testing.T, archive string) *world {
	t.Helper()
	t.Parallel()
	s := must(store.Open(t.Context(), t.TempDir()))
	c := must(catalog.Open(s, func() time.Time { return now }))
	t.Cleanup(func() { _, _ = c.Close(), s.Close() })
	return worldOn(t, c, archive)
}

func worldOn(t *testing.T, c *catalog.Catalog, archive string) *world {
	w := &world{t, &Importer{Catalog: c, Dir: t.TempDir(), Zone: time.UTC, Now: now}, mapMemory{}}
	if err := txtar.Write(txtar.Parse([]byte(archive)), w.Dir); err != nil {
		t.Fatal(err)
	}
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type mapMemory map[string][]byte

func (m mapMemory) Recall(key string, value any) error {
	if m[key] == nil {
		return nil
	}
	return json.Unmarshal(m[key], value)
}

func (m mapMemory) Keep(values map[string]any) error {
	for key, value := range values {
		m[key] = must(json.Marshal(value))
	}
	return nil
}

func (w *world) write(name, content string) {
	if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o666); err != nil {
		w.Fatal(err)
	}
}

func (w *world) try(kind, path string) (*Result, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Dir, path)
	}
	return w.Import(w.Context(), Request{Kind: kind, Path: path, URL: "https://bi.example.com/"})
}

func (w *world) take(kind, path string) *Result {
	w.Helper()
	result, err := w.try(kind, path)
	if err != nil {
		w.Fatal(err)
	}
	return result
}

func (w *world) graph() *catalog.Graph { return must(w.Catalog.For(w.Context(), catalog.Access{})) }

func (w *world) node(id catalog.ID) *catalog.Resource {
	w.Helper()
	node, err := w.graph().Get(w.Context(), id)
	if err != nil {
		w.Fatalf("%v; the catalog has %s", err, w.all(""))
	}
	return node
}

func (w *world) all(kind catalog.Kind) (ids []string) {
	for _, result := range must(w.graph().Search(w.Context(), catalog.Query{Kind: kind, Page: catalog.Page{Limit: 1000}})).Results {
		ids = append(ids, string(result.ID))
	}
	return slices.Sorted(slices.Values(ids))
}

func (w *world) linked(id catalog.ID, relation catalog.Relation, direction catalog.Direction) (names []string) {
	for _, node := range must(w.graph().Neighbours(w.Context(), id, relation, direction, catalog.Page{})).Nodes {
		names = append(names, node.Name)
	}
	if relation != catalog.Pins {
		slices.Sort(names)
	}
	return names
}

func (w *world) inputs(id catalog.ID) []string { return w.linked(id, catalog.DerivedFrom, catalog.Out) }

func (w *world) columns(id catalog.ID) (columns []string) {
	for _, c := range w.node(id).Columns {
		columns = append(columns, strings.TrimRight(c.Name+":"+c.Type+":"+c.Description, ":"))
	}
	return columns
}

func (w *world) readers(id catalog.ID) (readers []string) {
	for _, reader := range must(w.graph().TopReaders(w.Context(), id, 10)) {
		readers = append(readers, fmt.Sprint(reader.Name, ":", reader.Reads))
	}
	return slices.Sorted(slices.Values(readers))
}

// expect compares values as they print, given as got and want in turn.
func (w *world) expect(pairs ...any) {
	w.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]); got != want {
			w.Errorf("value %d:\n got %s\nwant %s", i/2+1, got, want)
		}
	}
}
