package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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

// Opening the database would take a quick query a tenth longer, so queries wait in a file of lines.
const (
	spoolName  = "queries.jsonl"
	spoolBytes = 128 << 10
)

// SpoolQuery adds to the log of the store in dir, without opening that. It reports whether it is time to call FileQueries.
func SpoolQuery(dir string, q Query) (isDue bool, err error) {
	file, err := os.OpenFile(filepath.Join(dir, spoolName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	err = json.NewEncoder(file).Encode(q)
	info, statErr := file.Stat()
	return statErr == nil && info.Size() > spoolBytes, errors.Join(err, statErr, file.Close())
}

// FileQueries moves the spooled queries into the database, and forgets the oldest.
func (s *Store) FileQueries(ctx context.Context) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		taken := filepath.Join(s.dir, spoolName+".taken")
		if err := os.Rename(filepath.Join(s.dir, spoolName), taken); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		lines, err := os.ReadFile(taken)
		for line := range bytes.Lines(lines) {
			var q Query
			if err == nil && json.Unmarshal(line, &q) == nil { // a full disk may have cut one short
				metrics, _ := json.Marshal(q.Metrics) // lists of text always can be
				dimensions, _ := json.Marshal(q.Dimensions)
				_, err = tx.ExecContext(ctx, "INSERT INTO queries (at, source, metrics, dimensions, rollable, rollup, seconds) VALUES (?, ?, ?, ?, ?, ?, ?)",
					q.At.Unix(), q.Source, string(metrics), string(dimensions), q.Rollable, q.Rollup, q.Seconds)
			}
		}
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM queries WHERE id <= (SELECT max(id) FROM queries) - ?", MaxQueries)
		}
		return errors.Join(err, os.Remove(taken))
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
