package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/internal/cache"
)

const (
	factEnding = ".fact"
	// factLife is how long a fact stays in the cache. Those of files that have changed are never read again.
	factLife = 7 * 24 * time.Hour
)

// Remember returns what compute finds out by running sql on the tables, from the cache for as long
// as their files stay the same. It is for small facts that take a whole scan to learn.
func Remember[T any](ctx context.Context, sql string, tables []*Table, compute func() (T, error)) (T, error) {
	e, parts := tables[0].engine, []any{sql}
	for _, table := range tables {
		if table.fingerprint == nil { // a query can give other rows each time
			return compute()
		}
		fingerprint, err := table.fingerprint()
		if err != nil {
			return compute()
		}
		parts = append(parts, fingerprint)
	}
	key := cache.Key(parts...)
	var remembered T
	if !e.options.NoCache && e.recallFact(key, &remembered) {
		return remembered, nil
	}
	fact, err := compute()
	// A table can go back to an earlier version, which must not come with a fact about a later one.
	if err == nil && !slices.ContainsFunc(tables, func(t *Table) bool { return (t.sign != nil || t.inputs != nil) && t.Unchanged(ctx) != nil }) {
		e.keepFact(ctx, key, fact)
	}
	return fact, err
}

// A fact's file holds a checksum, and then its JSON.
func (e *Engine) recallFact(key string, fact any) bool {
	stored, err := os.ReadFile(filepath.Join(e.options.CacheDir, key+factEnding))
	checksum, text, _ := bytes.Cut(stored, []byte("\n"))
	return err == nil && string(checksum) == cache.Checksum(text) && json.Unmarshal(text, fact) == nil
}

func (e *Engine) keepFact(ctx context.Context, key string, fact any) {
	if text, err := json.Marshal(fact); err == nil {
		_ = cache.WriteScrap(ctx, filepath.Join(e.options.CacheDir, key+factEnding), append([]byte(cache.Checksum(text)+"\n"), text...)) // it can be worked out again
		e.tidied.Do(func() { e.removeStale(factEnding, factEnding) })
	}
}

// Keep stores a small value under a key for as long as the cache lasts, whatever becomes of the data.
func (e *Engine) Keep(ctx context.Context, key string, value any) {
	stored, err := json.Marshal(value)
	if had, _ := os.ReadFile(e.keptPath(key)); err == nil && !bytes.Equal(had, stored) {
		_ = cache.WriteScrap(ctx, e.keptPath(key), stored) // whoever recalls it can do without
	}
}

// Recall reads what Keep stored into value, and reports whether there was anything.
func (e *Engine) Recall(key string, value any) bool {
	stored, err := os.ReadFile(e.keptPath(key))
	return err == nil && json.Unmarshal(stored, value) == nil
}

func (e *Engine) keptPath(key string) string {
	return filepath.Join(e.options.CacheDir, cache.Key(key)+".kept")
}
