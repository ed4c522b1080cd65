package engine

import (
	"sync"

	"github.com/noctua-metrics/noctua/engine/duckdb"
)

// Spare holds an unused database, so that the next engine of a server does not wait for one to start.
// A nil Spare holds none.
type Spare struct {
	mutex  sync.Mutex
	db     *duckdb.DB
	closed bool
}

func (s *Spare) take() (db *duckdb.DB) {
	if s != nil {
		s.mutex.Lock()
		db, s.db = s.db, nil
		s.mutex.Unlock()
	}
	if db == nil {
		return duckdb.Start()
	}
	return db
}

func (s *Spare) refill() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil && !s.closed {
		s.db = duckdb.Start()
	}
}

// Close frees the database, and holds no other.
func (s *Spare) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed = true; s.db != nil {
		s.db.Close()
		s.db = nil
	}
}
