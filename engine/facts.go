package engine

import (
	"bytes"
	"context"
	"encoding/json"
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
	if err == nil && !slices.ContainsFunc(tables, func(t *Table) bool { return t.Unchanged(ctx) != nil }) {
		e.keepFact(ctx, key, fact)
	}
	return fact, err
}

func (e *Engine) recallFact(key string, fact any) bool {
	return cache.ReadValue(filepath.Join(e.options.CacheDir, key+factEnding), fact) == nil
}

func (e *Engine) keepFact(ctx context.Context, key string, fact any) {
	_ = cache.WriteValue(ctx, filepath.Join(e.options.CacheDir, key+factEnding), fact) // it can be worked out again
	e.tidied.Do(func() { e.removeStale(factEnding, factEnding) })
}

// Checksum returns a key for the whole content of a file in the cache. A large one is read only once after each write.
func (e *Engine) Checksum(ctx context.Context, path string) (sum string, err error) {
	const alwaysRead = 1 << 20
	stamp := cache.StampOf(path)
	key := cache.Key("checksum", path, stamp)
	if stamp.Size > alwaysRead && e.recallFact(key, &sum) {
		return sum, nil
	}
	if sum, err = cache.FileChecksum(path); err == nil && stamp.Size > alwaysRead && stamp == cache.StampOf(path) {
		e.keepFact(ctx, key, sum)
	}
	return sum, err
}

// Keep stores a small value under a key for as long as the cache lasts, whatever becomes of the data.
func (e *Engine) Keep(ctx context.Context, key string, value any) {
	var had json.RawMessage
	if stored, err := json.Marshal(value); err == nil && (!e.Recall(key, &had) || !bytes.Equal(had, stored)) {
		_ = cache.WriteValue(ctx, e.keptPath(key), value) // whoever recalls it can do without
	}
}

// Recall reads what Keep stored into value, and reports whether there was anything.
func (e *Engine) Recall(key string, value any) bool {
	return cache.ReadValue(e.keptPath(key), value) == nil
}

func (e *Engine) keptPath(key string) string {
	return filepath.Join(e.options.CacheDir, cache.Key(key)+".kept")
}
