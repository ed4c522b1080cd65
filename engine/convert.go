package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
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

// staleAfter is how long an outdated conversion stays, for other processes that may be reading it.
const staleAfter = time.Hour

// openText opens the files' conversion to Parquet, making it if the cache has none that is whole.
func (t *Table) openText(ctx context.Context, files []textfile.File, spec Files) error {
	fingerprint, err := t.fingerprint()
	if err != nil {
		return err
	}
	options := spec.Options
	stem := filepath.Join(t.engine.options.CacheDir, t.family+"-"+fingerprint)

	t.sql = ParquetSQL(stem + ".parquet")
	t.rowID = rowAlias + ".file_row_number"
	t.place = fileLabel(files, rowAlias+"."+textfile.FileField) + " || ':' || " + rowAlias + "." + textfile.LineField
	if !t.engine.options.NoCache && t.loadConversion(ctx, stem, options.Zone) == nil {
		return nil
	}
	if err := t.convert(ctx, files, options, stem, fingerprint); err != nil {
		return err
	}
	t.engine.removeStale(t.family, stem)
	return t.loadConversion(ctx, stem, options.Zone)
}

func (t *Table) convert(ctx context.Context, files []textfile.File, options textfile.Options, stem, fingerprint string) error {
	// The copy is private, whoever may read the original.
	const perm = 0o600
	var schema *textfile.Schema
	err := cache.WriteFile(ctx, stem+".parquet", perm, func(w io.Writer) (err error) {
		progress := func(done, total int64) { t.engine.Progress("Reading "+t.Label, done, total) }
		if schema, err = textfile.Convert(ctx, files, options, w, progress); err != nil {
			return err
		}
		if now, err := fingerprintOf(files); err != nil || now != fingerprint {
			return fmt.Errorf("%s changed while it was being read; run again once it is written", t.Label)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return cache.WriteFile(ctx, stem+".json", perm, func(w io.Writer) error { return json.NewEncoder(w).Encode(schema) })
}

func (t *Table) loadConversion(ctx context.Context, stem string, zone *time.Location) error {
	stored, err := os.ReadFile(stem + ".json")
	if err != nil {
		return err
	}
	var schema textfile.Schema
	if err := json.Unmarshal(stored, &schema); err != nil {
		return err
	}
	t.types = map[string]string{}
	err = t.engine.Rows(ctx, "DESCRIBE SELECT * FROM "+t.sql, func(row Row) error {
		if field := row.Text(0); field != textfile.FileField && field != textfile.LineField {
			t.types[Identifier(field)] = row.Text(1)
		}
		return nil
	})
	if err != nil {
		return err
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
		if age := time.Since(info.ModTime()); outdated && age > staleAfter || strings.HasSuffix(path, factEnding) && age > factLife {
			_ = os.Remove(path)
		}
	}
}
