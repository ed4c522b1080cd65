package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// printedFile is a Parquet file, with its fingerprint from before anything was read of it.
type printedFile struct {
	textfile.File
	print string
}

// knownPrint is a Parquet file's fingerprint for as long as the file keeps its identity.
type knownPrint struct{ Identity, Print string }

// knownPrints spares the process reading the ends of files that nothing has touched. It is keyed by path.
var knownPrints sync.Map

// printsOf can also take prints from those that are kept, by their files' identities.
func printsOf(files []textfile.File, kept map[string]string) (prints []string, err error) {
	prints = make([]string, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		prints[i], err = printOf(files[i], kept)
	}
	return prints, err
}

func printOf(file textfile.File, kept map[string]string) (string, error) {
	input := []cache.Input{{Path: file.Path, Earlier: file.Listed}}
	if !isParquet(file.Path) {
		return cache.Fingerprint(input, textTail)
	}
	identity := cache.StampOf(file.Path).Identity(file.Path)
	if known, ok := knownPrints.Load(file.Path); ok && identity != "" && known.(knownPrint).Identity == identity {
		return known.(knownPrint).Print, nil
	}
	found, err := kept[identity], error(nil)
	if found == "" {
		found, err = cache.Fingerprint(input, parquetTail)
	}
	if err == nil {
		knownPrints.Store(file.Path, knownPrint{identity, found})
	}
	return found, err
}

func fingerprintOf(files []textfile.File) (string, error) {
	prints, err := printsOf(files, nil)
	if err != nil {
		return "", err
	}
	return joinPrints(prints), nil
}

func joinPrints(prints []string) string { return cache.Key(strings.Join(prints, "")) }

// manyFiles is how many make it worth keeping their fingerprints for the next process.
const manyFiles = 16

// printFiles is printsOf for the table's own files, with what earlier processes found of them.
func (t *Table) printFiles(ctx context.Context, files []textfile.File) ([]string, error) {
	if len(files) < manyFiles || t.engine.options.NoCache {
		return printsOf(files, nil)
	}
	key := cache.Key("prints", t.family)
	var kept []string // each file's identity, and then its print
	byIdentity := map[string]string{}
	if t.engine.recallFact(key, &kept) {
		for pair := range slices.Chunk(kept, 2) {
			byIdentity[pair[0]] = pair[1]
		}
	}
	prints, err := printsOf(files, byIdentity)
	var now []string
	for _, file := range files {
		if known, ok := knownPrints.Load(file.Path); ok && known.(knownPrint).Identity != "" {
			now = append(now, known.(knownPrint).Identity, known.(knownPrint).Print)
		}
	}
	if !slices.Equal(now, kept) {
		t.engine.keepFact(ctx, key, now)
	}
	return prints, err
}
