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
	db    *sql.DB
	store *store.Store
	clock func() time.Time
}

// Open is cheap: the index is built by the first call of For. The store must stay open.
func Open(s *store.Store, clock func() time.Time) (*Catalog, error) {
	db, err := s.Connections()
	return &Catalog{db: db, store: s, clock: clock}, err
}

// Close frees the catalog's connections.
func (c *Catalog) Close() error { return c.db.Close() }

// Access says what a visitor may not see. The zero value hides nothing.
//
// Hidden are the definitions that Allows refuses, the tables that such a source reads, the nodes in Hidden, all that
// is downstream of any of those, and the jobs that produce them. A definition that Allows accepts always shows.
type Access struct {
	// Key is equal only for accesses that hide the same. What they hide is worked out once for each.
	Key string
	// Allows is asked about each source, metric, dimension, experiment and report of ProjectOrigin, by its ID's key.
	Allows func(kind Kind, name string) bool
	Hidden []ID
}

// Graph is the catalog as one visitor may see it, for one request. To it, a hidden node does not exist.
type Graph struct{}

// For returns the catalog as it is now, less what an access hides.
func (c *Catalog) For(ctx context.Context, access Access) (*Graph, error) { return &Graph{}, nil }
