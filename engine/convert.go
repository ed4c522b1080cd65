package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// How much of each file's end its fingerprint covers. Parquet's footer sums up the rest.
const (
	textTail    = 16 << 20
	parquetTail = 64 << 10
)

const (
	// staleAfter is how long an outdated conversion stays, for other processes that may be reading it.
	staleAfter = time.Hour
	// abandonedAfter is when a folder of spilled rows is taken for that of a process that was killed.
	abandonedAfter = 24 * time.Hour
	spillPrefix    = "spill-"
)

// conversion describes the Parquet that stands beside it.
type conversion struct {
	Schema   *textfile.Schema
	Checksum string
}

const conversionEnding = ".schema"

// openText opens the files' conversion to Parquet, making it if the cache has none that is whole.
func (t *Table) openText(ctx context.Context, files []textfile.File, spec Files) error {
	fingerprint, err := t.fingerprint()
	if err != nil {
		return err
	}
	e, name := t.engine, t.family+"-"+fingerprint
	t.rowID = rowAlias + ".file_row_number"
	t.place = fileLabel(files, rowAlias+"."+textfile.FileField) + " || ':' || " + rowAlias + "." + textfile.LineField
	isIn := func(dir string) bool {
		return !e.options.NoCache && t.loadConversion(ctx, filepath.Join(dir, name), spec.Zone) == nil
	}
	if isIn(e.options.CacheDir) {
		return nil
	}
	// Those who start together would each take the time and the room for a copy.
	e.Progress("Reading "+t.Label, 0, 0)
	unlock, _ := cache.Lock(ctx, e.writable, t.family) // which is all that happens without it
	defer unlock()
	if isIn(e.writable) {
		return nil
	}
	stem := filepath.Join(e.writable, name)
	e.removeStale(t.family, stem)
	schema, err := t.convert(ctx, files, spec.Options, stem, fingerprint)
	if errors.Is(err, fs.ErrNotExist) { // where it is a source that has gone, the caller says so
		return errCacheChanged
	} else if err != nil {
		return err
	}
	return t.useConversion(ctx, stem, schema, spec.Zone)
}

func (t *Table) convert(ctx context.Context, files []textfile.File, options textfile.Options, stem, fingerprint string) (schema *textfile.Schema, err error) {
	// The copy is private, whoever may read the original.
	err = cache.WriteFile(ctx, stem+".parquet", 0o600, func(w io.Writer) (err error) {
		progress := func(done, total int64) { t.engine.Progress("Reading "+t.Label, done, total) }
		if schema, err = textfile.Convert(ctx, files, options, w, progress); err != nil {
			return err
		}
		if now, err := fingerprintOf(files); err != nil || now != fingerprint {
			return fmt.Errorf("%s %w", t.Label, ErrChanged)
		}
		return t.engine.stillHeld(files)
	})
	if err != nil {
		return nil, err
	}
	sum, err := t.engine.Checksum(ctx, stem+".parquet")
	if err != nil {
		return nil, err
	}
	return schema, cache.WriteValue(ctx, stem+conversionEnding, conversion{schema, sum})
}

func (t *Table) loadConversion(ctx context.Context, stem string, zone *time.Location) error {
	var stored conversion
	if err := cache.ReadValue(stem+conversionEnding, &stored); err != nil {
		return err
	}
	if sum, err := t.engine.Checksum(ctx, stem+".parquet"); err != nil || sum != stored.Checksum {
		return cache.ErrDamaged
	}
	return t.useConversion(ctx, stem, stored.Schema, zone)
}

func (t *Table) useConversion(ctx context.Context, stem string, schema *textfile.Schema, zone *time.Location) error {
	t.sql, t.types = ParquetSQL(stem+".parquet"), map[string]string{}
	t.engine.conversions.Store(t.sql, stem+".parquet")
	fields, err := t.engine.backend.Describe(ctx, "SELECT * FROM "+t.sql)
	if err != nil {
		return t.engine.explain(ctx, t.sql, err)
	}
	for _, field := range fields {
		if field.Name != textfile.FileField && field.Name != textfile.LineField {
			t.types[Identifier(field.Name)] = field.Type
		}
	}
	t.Notes = schema.Notes
	t.setTexts(schema.Columns, zone)
	return nil
}

func (t *Table) setTexts(columns []textfile.Column, zone *time.Location) {
	t.texts = columns
	for _, column := range columns {
		t.Columns = append(t.Columns, t.textColumn(column, zone))
	}
}

func (e *Engine) removeStale(family, current string) {
	entries, _ := os.ReadDir(e.options.CacheDir) // tidying is optional
	for _, entry := range entries {
		path := filepath.Join(e.options.CacheDir, entry.Name())
		outdated := strings.HasPrefix(entry.Name(), family) && !strings.HasPrefix(path, current) || strings.HasSuffix(path, ".draft")
		info, err := entry.Info()
		if err != nil {
			continue
		}
		age := time.Since(info.ModTime())
		if outdated && age > staleAfter || strings.HasSuffix(path, factEnding) && age > factLife || strings.HasPrefix(entry.Name(), spillPrefix) && age > abandonedAfter {
			_ = os.RemoveAll(path)
		}
	}
}
