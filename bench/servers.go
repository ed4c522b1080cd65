//go:build integration

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

// remote is a warehouse to run the cases on.
type remote struct {
	kind, url string
	stop      func()
	// partition is what the events' source says of its partitions, and bitOr the aggregate of that name.
	partition, bitOr string
	create           func(ctx context.Context, url, schema, dir string, t table) error
	// used returns the work of each query so far, by some key.
	used   func(ctx context.Context, url string) (map[string]usage, error)
	loaded map[string]bool
}

// usage is work as the server counts it. Seconds are of processors on Trino, and of queries on PostgreSQL.
type usage struct{ seconds, rows, queries float64 }

// startRemote starts a Trino coordinator with a worker, or a PostgreSQL. One that the tests' variable names is used instead.
func startRemote(ctx context.Context, kind string) (*remote, error) {
	s := &remote{kind: kind, url: os.Getenv(testservers.Variable(kind)), stop: func() {}, loaded: map[string]bool{}}
	if kind == testservers.Trino {
		s.partition, s.bitOr, s.create, s.used = ", partition: day", "bitwise_or_agg", createOnTrino, usedOfTrino
		if s.url != "" {
			return s, nil
		}
		cluster, err := testservers.StartCluster(testservers.TrinoOptions{Heavy: true, Config: []string{"query.max-history=1000"}})
		if err == nil {
			s.url, s.stop = cluster.Coordinator.URL, cluster.Stop
		}
		return s, err
	}
	s.bitOr, s.create, s.used = "bit_or", createOnPostgres, usedOfPostgres
	if s.url == "" {
		started, err := testservers.StartPostgres("shared_preload_libraries=pg_stat_statements", "shared_buffers=1GB", "work_mem=128MB")
		if err != nil {
			return nil, err
		}
		s.url, s.stop = started.URL, started.Stop
	}
	return s, testservers.Exec(ctx, s.url, "CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
}

// table is one of a workload's. Only the events have a day.
type table struct{ name, columns string }

func (t table) query() string {
	var names []string
	for column := range strings.SplitSeq(t.columns, ", ") {
		names = append(names, strings.Fields(column)[0])
	}
	return fmt.Sprintf("SELECT %s FROM '%s.parquet'", strings.Replace(strings.Join(names, ", "), "day", "CAST(ts AS DATE) AS day", 1), t.name)
}

// load makes tables of the workload in a folder, and returns their schema.
func (s *remote) load(ctx context.Context, dir string, w workload) (string, error) {
	schema := "bench_" + filepath.Base(dir)
	if s.loaded[schema] {
		return schema, nil
	}
	s.loaded[schema] = true
	dimensions := ""
	if w.long {
		dimensions = "channel VARCHAR, device VARCHAR, "
	}
	for _, t := range []table{
		{"users", "user_id BIGINT, country VARCHAR, platform VARCHAR, tenure VARCHAR"},
		{"log", "experiment VARCHAR, user_id BIGINT, variant VARCHAR, ts TIMESTAMP(6)"},
		{"events", "user_id BIGINT, ts TIMESTAMP(6), kind VARCHAR, amount DOUBLE PRECISION, nights INTEGER, " + dimensions + "day DATE"},
	} {
		if err := testservers.Exec(ctx, s.url, "CREATE SCHEMA IF NOT EXISTS "+schema, "DROP TABLE IF EXISTS "+schema+"."+t.name); err != nil {
			return "", err
		}
		if err := s.create(ctx, s.url, schema, dir, t); err != nil {
			return "", err
		}
		if err := testservers.Exec(ctx, s.url, "ANALYZE "+schema+"."+t.name); err != nil {
			return "", err
		}
	}
	return schema, nil
}

func export(ctx context.Context, dir string, t table, path, options string) error {
	writer, err := sqlProcess([]string{fmt.Sprintf("COPY (%s) TO %s (%s)", t.query(), expr.Quote(path), options)})
	if err != nil {
		return err
	}
	return writer.run(ctx, dir)
}

// createOnTrino makes a Hive table over Parquet, with the events in a partition for each day.
func createOnTrino(ctx context.Context, url, schema, dir string, t table) error {
	path := filepath.Join(dir, "hive_"+t.name)
	options, create := "PER_THREAD_OUTPUT", fmt.Sprintf("CREATE TABLE %s.%s (%s) WITH (external_location = %s", schema, t.name, t.columns, expr.Quote("file://"+path))
	statements := []string{create + ")"}
	if t.name == "events" {
		options = "PARTITION_BY (day)"
		statements = []string{create + ", partitioned_by = ARRAY['day'])", fmt.Sprintf("CALL system.sync_partition_metadata('%s', 'events', 'ADD')", schema)}
	}
	if err := export(ctx, dir, t, path, "FORMAT parquet, OVERWRITE, "+options); err != nil {
		return err
	}
	return testservers.Exec(ctx, url, statements...)
}

// createOnPostgres makes a plain table with no index, since every case reads most of its rows.
func createOnPostgres(ctx context.Context, url, schema, dir string, t table) error {
	path := filepath.Join(dir, t.name+".csv")
	if err := export(ctx, dir, t, path, "FORMAT csv, HEADER false"); err != nil {
		return err
	}
	defer os.Remove(path) //nolint:errcheck // it is scratch
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is only read
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.CopyFrom(ctx, file, fmt.Sprintf("CREATE TABLE %s.%s (%s); COPY %[1]s.%[2]s FROM STDIN (FORMAT csv, FREEZE)", schema, t.name, t.columns))
	return errors.Join(err, conn.Close(ctx))
}

// measure notes what the server did during a run.
func (s *remote) measure(ctx context.Context, total *usage, run func() error) error {
	before, err := s.used(ctx, s.url)
	if err != nil {
		return err
	}
	if err := run(); err != nil {
		return err
	}
	time.Sleep(time.Second) // both publish their counts a moment late
	after, err := s.used(ctx, s.url)
	*total = usage{}
	for key, u := range after {
		*total = usage{total.seconds + u.seconds - before[key].seconds, total.rows + u.rows - before[key].rows, total.queries + u.queries - before[key].queries}
	}
	return err
}

func usedOfTrino(ctx context.Context, engineURL string) (map[string]usage, error) {
	u, err := url.Parse(engineURL)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+u.Host+"/v1/query", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Trino-User", u.User.Username())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	var queries []struct {
		QueryID    string
		QueryStats struct {
			RawInputPositions float64
			TotalCPUTime      string
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&queries); err != nil {
		return nil, err
	}
	used := map[string]usage{}
	for _, q := range queries {
		cpu, err := time.ParseDuration(q.QueryStats.TotalCPUTime)
		if err != nil {
			return nil, err
		}
		used[q.QueryID] = usage{cpu.Seconds(), q.QueryStats.RawInputPositions, 1}
	}
	return used, nil
}

func usedOfPostgres(ctx context.Context, url string) (map[string]usage, error) {
	db, err := testservers.Connect(url)
	if err != nil {
		return nil, err
	}
	var u usage
	err = db.QueryRowContext(ctx, `SELECT coalesce(sum(total_exec_time), 0) / 1000, (SELECT coalesce(sum(seq_tup_read), 0) FROM pg_stat_user_tables), coalesce(sum(calls), 0)
FROM pg_stat_statements WHERE strpos(query, 'bench_') > 0`).Scan(&u.seconds, &u.rows, &u.queries)
	return map[string]usage{"all": u}, errors.Join(err, db.Close())
}
