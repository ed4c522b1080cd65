// Package catalog is the graph of a company's data and people, and the search over it.
//
// Origins fill it with snapshots, people edit it, and a Graph reads it as one visitor may see it. It is kept in
// state.db. Search and edges are served from an index in memory, which follows what any process writes.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/noctua-metrics/noctua/internal/store"
)

// The kinds of error, for errors.Is. A *MassRemoval is the only other that is the caller's to put right.
var (
	ErrNotFound = errors.New("not found") // or hidden
	ErrInvalid  = errors.New("invalid")
	ErrLocked   = errors.New("defined in YAML")
)

type refusal struct {
	kind    error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

// Catalog is an open catalog. It is safe for concurrent use, and beside other processes.
type Catalog struct {
	// IsLasting is set, before any use, by a process that keeps the index. It then trades time for memory.
	IsLasting bool

	db    *sql.DB
	store *store.Store
	clock func() time.Time

	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	index *index
	// position is the last entry of the feed that the index has taken in. It isBehind where only a sweep can take in the rest.
	position atomic.Int64
	isBehind atomic.Bool
	sweptOn  atomic.Int32 // a day
	// servesMeanwhile is set for an index that is worth having before a sweep is over.
	servesMeanwhile atomic.Bool

	mutex sync.Mutex
	sweep *sweep
}

// Open is cheap: the index is built by the first call of For. The store must stay open.
func Open(s *store.Store, clock func() time.Time) (*Catalog, error) {
	db, err := s.Connections()
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(4)
	c := &Catalog{db: db, store: s, clock: clock, index: newIndex()}
	c.isBehind.Store(true)
	c.life, c.end = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the work that is under way, and frees the catalog's connections.
func (c *Catalog) Close() error {
	c.end()
	c.background.Wait()
	return c.db.Close()
}

// For returns the catalog as it is now, less what an access hides. A large catalog's index takes some seconds
// over a large change. Meanwhile its search and edges have part of the change, or if anything is hidden, For waits.
func (c *Catalog) For(ctx context.Context, access Access) (*Graph, error) {
	if err := c.catchUp(ctx, access.hidesNothing()); err != nil {
		return nil, err
	}
	c.index.mutex.RLock()
	defer c.index.mutex.RUnlock()
	return &Graph{catalog: c, index: c.index, aliases: c.index.aliases, access: access}, nil
}
