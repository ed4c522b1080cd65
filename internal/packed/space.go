package packed

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrMemory says that a computation needs more memory than it may use.
var ErrMemory = errors.New("the query needs more memory than it may use; ask for fewer days or dimensions, or raise --memory")

// heldByAll is what every space of the process holds, so that computations side by side spill sooner.
var heldByAll atomic.Int64

// Space is one computation's memory. Its stores spill to a folder rather than pass its limit.
type Space struct {
	limit int64
	dir   string
	held  atomic.Int64

	mutex  sync.Mutex
	stores []*Store
}

// NewSpace returns a space of so many bytes.
func NewSpace(limit int64, dir string) *Space { return &Space{limit: limit, dir: dir} }

// NewStore returns a store that lasts until it or the space is closed.
func (sp *Space) NewStore() *Store {
	sp.mutex.Lock()
	defer sp.mutex.Unlock()
	sp.stores = append(sp.stores, &Store{space: sp})
	return sp.stores[len(sp.stores)-1]
}

func (sp *Space) hold(bytes int) int64 {
	heldByAll.Add(int64(bytes))
	return sp.held.Add(int64(bytes))
}

func (sp *Space) hasRoom(bytes int) bool { return heldByAll.Load()+int64(bytes) <= sp.limit }

// Reserve counts memory that cannot be spilled, or refuses it.
func (sp *Space) Reserve(bytes int) error {
	if sp.hold(bytes) > sp.limit && bytes > 0 {
		sp.hold(-bytes)
		return ErrMemory
	}
	return nil
}

// ReserveThreads makes room for threads that need so many bytes each, and returns how many of the first it has
// reserved for: one, and more within half of the limit. No store may be in use.
func (sp *Space) ReserveThreads(needs []int) (threads int, release func(), err error) {
	wanted, bytes := 1, needs[0]
	for ; wanted < len(needs) && bytes+needs[wanted] <= sp.Half(); wanted++ {
		bytes += needs[wanted]
	}
	if err := sp.MakeRoom(bytes); err != nil {
		return 0, nil, err
	}
	for threads = wanted; sp.Reserve(bytes) != nil; bytes -= needs[threads] {
		if threads--; threads == 0 {
			return 0, nil, ErrMemory
		}
	}
	return threads, func() { sp.Release(bytes) }, nil
}

// OnEachCore returns the needs of as many equal threads as there are cores.
func OnEachCore(bytes int) []int { return slices.Repeat([]int{bytes}, runtime.GOMAXPROCS(0)) }

// Release undoes a Reserve.
func (sp *Space) Release(bytes int) { sp.hold(-bytes) }

// Half returns half of the limit.
func (sp *Space) Half() int { return int(sp.limit / 2) }

// HasSpilled reports whether some store has records on disk.
func (sp *Space) HasSpilled() bool {
	return slices.ContainsFunc(sp.stores, func(s *Store) bool { return s.spilled.runs != nil })
}

// MakeRoom moves whole stores to disk until so many bytes are free, or none is left. No store may be in use.
func (sp *Space) MakeRoom(bytes int) error {
	for _, s := range sp.stores {
		if s.slabWords > 0 && !sp.hasRoom(bytes) {
			if err := s.spill(); err != nil {
				return err
			}
			s.dropSlabs()
		}
	}
	return nil
}

// Close frees the stores, and all that was reserved.
func (sp *Space) Close() {
	for _, s := range sp.stores {
		s.Close()
	}
	heldByAll.Add(-sp.held.Swap(0))
}
