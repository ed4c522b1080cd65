package engine

import (
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// ErrMemory says that a query needed more memory than the engine may use.
var ErrMemory = packed.ErrMemory

// These are percentages of the memory that may be used. Go's heap has the scanned rows and the kept results,
// and the rest is for the program itself and what DuckDB does not count.
const (
	duckDBShare  = 55
	heapShare    = 37
	rowsShare    = 30
	resultsShare = 3
)

// machineMemory is that of the container, or else of the machine.
var machineMemory = sync.OnceValue(func() int64 {
	least := uint64(1 << 50)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil {
			least = min(least, bytes)
		}
	}
	return int64(least)
})

func shareOf(memory, percent int64) int64 {
	if memory == 0 {
		memory = machineMemory()
	}
	return memory / 100 * percent
}

// leastBytes is a part below which Go would do little but collect, and DuckDB little but spill.
const leastBytes = 256 << 20

// duckDBMemory is DuckDB's share, or less under 2 GB, where the rest would be too little for the program itself.
func duckDBMemory(memory int64) int64 {
	const programBytes = 160e6
	return min(shareOf(memory, duckDBShare), max(shareOf(memory, 100-heapShare)-programBytes, leastBytes))
}

// LimitHeap has Go collect garbage in time to stay within its share of Options.Memory, unless GOMEMLIMIT is set.
func LimitHeap(memory int64) {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(max(shareOf(memory, heapShare), leastBytes))
	}
}

// ResultsMemory returns how much of Options.Memory is for results that are kept.
func ResultsMemory(memory int64) int64 { return shareOf(memory, resultsShare) }
