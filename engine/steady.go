package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// A result takes several statements, and Parquet is read where it lies. So an engine holds each file to the
// version that it first saw, and a statement that may have read another fails.

// hold notes the version of those of the files that the engine has not seen yet.
func (e *Engine) hold(files []textfile.File) {
	for _, file := range files {
		if _, seen := e.stamps.Load(file.Path); !seen {
			e.stamps.LoadOrStore(file.Path, cache.StampOf(file.Path))
		}
	}
}

// stillHeld fails with ErrChanged if a file is not the version that hold noted. A log may grow.
func (e *Engine) stillHeld(files []textfile.File) error {
	for _, file := range files {
		if then, _ := e.stamps.Load(file.Path); file.Listed == nil && then != cache.StampOf(file.Path) {
			return fmt.Errorf("%s %w", file.Label, ErrChanged)
		}
	}
	return nil
}

func unprinted(files []printedFile) []textfile.File {
	plain := make([]textfile.File, len(files))
	for i, file := range files {
		plain[i] = file.File
	}
	return plain
}

// reading says that any statement which holds sql reads the files, and returns sql.
func (e *Engine) reading(sql string, files []printedFile) string {
	e.readers.Store(sql, unprinted(files))
	return sql
}

// conclude returns a statement's error as one for the user. A file that changed spoils a success, and explains a failure.
func (e *Engine) conclude(ctx context.Context, statement string, err error) error {
	for sql, files := range e.readers.Range {
		if strings.Contains(statement, sql.(string)) {
			if changed := e.stillHeld(files.([]textfile.File)); changed != nil {
				return changed
			}
		}
	}
	for sql, path := range e.conversions.Range {
		if err != nil && strings.Contains(statement, sql.(string)) && cache.StampOf(path.(string)) == (cache.Stamp{}) {
			return errCacheChanged
		}
	}
	return e.explain(ctx, statement, err)
}

var errCacheChanged = fmt.Errorf("the cache %w", ErrChanged)
