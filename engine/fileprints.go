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

func printsOf(files []textfile.File) (prints []string, err error) {
	prints = make([]string, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		prints[i], err = printOf(files[i])
	}
	return prints, err
}

func printOf(file textfile.File) (string, error) {
	input := []cache.Input{{Path: file.Path, Earlier: file.Listed}}
	if !isParquet(file.Path) {
		return cache.Fingerprint(input, textTail)
	}
	identity := cache.Identity(file.Path)
	if known, ok := knownPrints.Load(file.Path); ok && identity != "" && known.(knownPrint).Identity == identity {
		return known.(knownPrint).Print, nil
	}
	found, err := cache.Fingerprint(input, parquetTail)
	if err == nil {
		knownPrints.Store(file.Path, knownPrint{identity, found})
	}
	return found, err
}

func fingerprintOf(files []textfile.File) (string, error) {
	prints, err := printsOf(files)
	if err != nil {
		return "", err
	}
	return cache.Key(strings.Join(prints, "")), nil
}

// manyFiles is how many make it worth keeping their fingerprints for the next process.
const manyFiles = 16

// printFiles is printsOf for the table's own files, with what earlier processes found of them.
func (t *Table) printFiles(ctx context.Context, files []textfile.File) ([]string, error) {
	if len(files) < manyFiles || t.engine.options.NoCache {
		return printsOf(files)
	}
	key := cache.Key("prints", t.family)
	var kept []string // each file's identity, and then its print
	if t.engine.recallFact(key, &kept) {
		byIdentity := make(map[string]string, len(kept)/2)
		for pair := range slices.Chunk(kept, 2) {
			byIdentity[pair[0]] = pair[1]
		}
		for _, file := range files {
			if _, known := knownPrints.Load(file.Path); !known {
				if identity := cache.Identity(file.Path); byIdentity[identity] != "" {
					knownPrints.Store(file.Path, knownPrint{identity, byIdentity[identity]})
				}
			}
		}
	}
	prints, err := printsOf(files)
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
