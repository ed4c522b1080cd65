package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/scaffold"
)

// Init drafts a project from files, folders and globs in dir and, given a warehouse's URL, from its tables.
// It saves it as the file at path, which must be new. With no path it saves nothing, and the draft is for a project in dir.
func Init(ctx context.Context, dir, warehouse string, patterns []string, reading Reading, path string, options Options) (*scaffold.Draft, error) {
	home := dir
	if path != "" {
		if home = filepath.Dir(path); !isFolder(home) {
			return nil, fmt.Errorf("%s is not a folder; make it, or name another", home)
		}
		if err := mustBeNew(path); err != nil {
			return nil, err
		}
	}
	var tables []string
	patterns = slices.DeleteFunc(slices.Clone(patterns), func(name string) bool {
		isTable := warehouse != "" && !strings.Contains(name, "/") && (engine.Files{Dir: dir, Pattern: name}).Modified().IsZero()
		if isTable {
			tables = append(tables, name)
		}
		return isTable
	})
	patterns, err := rebase(patterns, dir, home)
	if err != nil {
		return nil, err
	}
	project, err := fileProject(home, patterns, reading)
	if err != nil {
		return nil, err
	}
	project.Engine.Value = warehouse
	a, err := openInScratch(ctx, project, options)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	draft, err := scaffold.New(ctx, a.model.Engine, scaffold.Request{
		Dir: project.Dir, Patterns: patterns, Tables: tables, Warehouse: warehouse, Today: a.model.Today(),
		Reading: textfile.Options{Encoding: reading.Encoding, DateOrder: reading.DateOrder, Decimal: reading.Decimal, Sheet: reading.Sheet, Zone: project.Timezone},
	})
	if err != nil || path == "" {
		return draft, err
	}
	// Reading the files can take long enough for somebody to have made it.
	if err := mustBeNew(path); err != nil {
		return nil, err
	}
	return draft, cache.WriteBytes(ctx, path, 0o666, draft.YAML)
}

// DraftReport drafts a first report on a source.
func (a *App) DraftReport(ctx context.Context, source string) (*scaffold.FirstReport, error) {
	return scaffold.NewFirstReport(ctx, a.model, source)
}

// SaveReport adds a drafted report to the project's main file or, given a path, writes it to a new file there.
func (a *App) SaveReport(ctx context.Context, report *scaffold.FirstReport, path string) error {
	if path != "" {
		if err := mustBeNew(path); err != nil {
			return err
		}
		return cache.WriteBytes(ctx, path, 0o666, report.Standalone())
	}
	path = filepath.Join(a.Project().Dir, configs.FileName)
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if file, err = report.AddTo(a.Project(), file); err != nil {
		return err
	}
	return cache.WriteBytes(ctx, path, 0o666, file)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func mustBeNew(path string) error {
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = fmt.Errorf("%s already exists, and was left as it is; print a draft to copy from with `-o -`, or move the file away for a new %s", path, configs.FileName)
	}
	return err
}

// rebase rewrites the relative paths that start from one folder so that they start from another.
func rebase(paths []string, from, to string) ([]string, error) {
	to, err := filepath.Abs(to)
	if err != nil {
		return nil, err
	}
	rebased := make([]string, len(paths))
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			if path, err = filepath.Abs(filepath.Join(from, path)); err == nil {
				path, err = filepath.Rel(to, path)
			}
			if err != nil {
				return nil, err
			}
		}
		rebased[i] = filepath.ToSlash(filepath.Clean(path))
	}
	return rebased, nil
}
