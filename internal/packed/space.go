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

// Pool is the memory that spaces share, so that computations side by side spill sooner.
type Pool struct {
	limit     int64
	heldByAll atomic.Int64
}

// NewPool returns a pool of so many bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Space is one computation's memory. Its stores spill to a folder rather than pass the pool's limit.
type Space struct {
	pool *Pool
	dir  string
	held atomic.Int64

	mutex  sync.Mutex
	stores []*Store
}

// NewSpace returns a space that spills to a folder.
func (p *Pool) NewSpace(dir string) *Space { return &Space{pool: p, dir: dir} }

// NewStore returns a store that lasts until it or the space is closed.
func (sp *Space) NewStore() *Store {
	sp.mutex.Lock()
	defer sp.mutex.Unlock()
	sp.stores = append(sp.stores, &Store{space: sp})
	return sp.stores[len(sp.stores)-1]
}

// hold returns what the space and the pool then hold.
func (sp *Space) hold(bytes int) (own, all int64) {
	return sp.held.Add(int64(bytes)), sp.pool.heldByAll.Add(int64(bytes))
}

func (sp *Space) hasRoom(bytes int) bool {
	return sp.pool.heldByAll.Load()+int64(bytes) <= sp.pool.limit
}

// Reserve counts memory that cannot be spilled, or refuses it. A small computation is not refused for what others hold.
func (sp *Space) Reserve(bytes int) error {
	if own, all := sp.hold(bytes); bytes > 0 && all > sp.pool.limit && own > sp.pool.limit/64 {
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
func (sp *Space) Half() int { return int(sp.pool.limit / 2) }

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
	sp.pool.heldByAll.Add(-sp.held.Swap(0))
}
