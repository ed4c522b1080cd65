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

// These are percentages of the memory that may be used. Go's heap has the scanned rows, and the rest is for
// the program itself and what DuckDB does not count.
const (
	duckDBShare = 55
	heapShare   = 37
	rowsShare   = 30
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

// LimitHeap has Go collect garbage in time to stay within its share of Options.Memory, unless GOMEMLIMIT is set.
func LimitHeap(memory int64) {
	const least = 256 << 20 // below which a program would do little but collect
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(max(shareOf(memory, heapShare), least))
	}
}

// NewSpace returns the memory for rows that are scanned into Go.
func (e *Engine) NewSpace() *packed.Space {
	return packed.NewSpace(shareOf(e.options.Memory, rowsShare), e.local.writable)
}
