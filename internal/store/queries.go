package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// Query is one read of a source.
type Query struct {
	At                  time.Time
	Source              string
	Metrics, Dimensions []string
	// Rollable is set where a rollup with the dimensions could have served it, and Rollup where one did.
	Rollable bool
	Rollup   string
	Seconds  float64
}

// MaxQueries is how many the log keeps.
const MaxQueries = 10_000

// NewQueries wait for FileQueries.
var NewQueries = Spool[Query]{"queries.jsonl", 128 << 10}

// FileQueries moves the spooled queries into the database, and forgets the oldest.
func (s *Store) FileQueries(ctx context.Context) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		queries, err := NewQueries.Take(s.dir)
		for i := 0; i < len(queries) && err == nil; i++ {
			q := queries[i]
			metrics, _ := json.Marshal(q.Metrics) // lists of text always can be
			dimensions, _ := json.Marshal(q.Dimensions)
			_, err = tx.ExecContext(ctx, "INSERT INTO queries (at, source, metrics, dimensions, rollable, rollup, seconds) VALUES (?, ?, ?, ?, ?, ?, ?)",
				q.At.Unix(), q.Source, string(metrics), string(dimensions), q.Rollable, q.Rollup, q.Seconds)
		}
		if err == nil && queries != nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM queries WHERE id <= (SELECT max(id) FROM queries) - ?", MaxQueries)
		}
		return err
	})
}

// Queries returns the log, oldest first.
func (s *Store) Queries(ctx context.Context) ([]*Query, error) {
	if err := s.FileQueries(ctx); err != nil {
		return nil, err
	}
	return collect(ctx, s, func(rows *sql.Rows, q *Query) error {
		var at Moment
		var metrics, dimensions []byte
		err := rows.Scan(&at, &q.Source, &metrics, &dimensions, &q.Rollable, &q.Rollup, &q.Seconds)
		q.At = at.Time
		return errors.Join(err, json.Unmarshal(metrics, &q.Metrics), json.Unmarshal(dimensions, &q.Dimensions))
	}, "SELECT at, source, metrics, dimensions, rollable, rollup, seconds FROM queries ORDER BY id")
}
