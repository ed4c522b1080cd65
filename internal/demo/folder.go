package demo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
)

const (
	dataDir     = "data"
	tableEnding = ".parquet"
	// deliveriesDir is where its reports are delivered. Writing a demo leaves it alone.
	deliveriesDir = "out"
	// markerFile marks a folder as a demo, and holds the digests of the noctua.yaml and the catalog's files written there.
	markerFile = ".noctua-demo"
)

func digest(yaml []byte) string { return fmt.Sprintf("%x\n", sha256.Sum256(yaml)) }

// checkFolder refuses a folder in which writing the demo could cost somebody their work.
func checkFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return nil
	case err != nil:
		return fmt.Errorf("%w; name a new folder: noctua demo DIR", err)
	}
	marker, err := os.ReadFile(filepath.Join(dir, markerFile))
	if err != nil {
		return notTheDemos(dir, entries[0].Name())
	}
	for _, entry := range entries {
		if name := entry.Name(); name != dataDir && name != deliveriesDir && name != catalogDir && name != configs.FileName && !isHidden(name) {
			return notTheDemos(dir, name)
		}
	}
	tables, _ := os.ReadDir(filepath.Join(dir, dataDir)) // a run that was cut short may have made none
	for _, entry := range tables {
		name, isTable := strings.CutSuffix(entry.Name(), tableEnding)
		if (!isTable || views[name] == nil) && !isHidden(name) {
			return notTheDemos(dir, filepath.Join(dataDir, entry.Name()))
		}
	}
	path := filepath.Join(dir, configs.FileName)
	switch yaml, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !strings.HasPrefix(string(marker), digest(yaml)):
		return fmt.Errorf("%s has been edited, so nothing was written\n"+
			"    To go on with it, run `noctua scorecard` or `noctua report %s` in that folder.\n"+
			"    For a fresh demo, delete that file or name a new folder: noctua demo DIR", path, Report)
	}
	return fs.WalkDir(os.DirFS(dir), catalogDir, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && (entry.IsDir() || isHidden(entry.Name())) {
			return nil
		}
		if data, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(marker), name+" "+digest(data)) {
			return notTheDemos(dir, name)
		}
		return nil
	})
}

// isHidden reports whether a name is like those that Noctua, editors and file managers leave behind.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func notTheDemos(dir, name string) error {
	return fmt.Errorf("%s holds %q, which is no part of a demo, so nothing was written; name a new or empty folder: noctua demo DIR", dir, name)
}

// claimFolder marks the folder as a demo, and writes the catalog's files. It takes the earlier definitions away, so
// that a run that is cut short leaves no project over a mix of two days' tables.
func claimFolder(ctx context.Context, dir string, yaml []byte, imported map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, configs.FileName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marker, names := digest(yaml), slices.Sorted(maps.Keys(imported))
	for _, name := range names {
		marker += name + " " + digest(imported[name])
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := cache.WriteBytes(ctx, filepath.Join(dir, markerFile), 0o666, []byte(marker))
	for i := 0; i < len(names) && err == nil; i++ {
		path := filepath.Join(dir, names[i])
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = cache.WriteBytes(ctx, path, 0o666, imported[names[i]])
		}
	}
	return err
}
