package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// sqlCase is a statement, and a request to the API for the same metric query. Both are cached, so all
// the time that the statement takes is the port's own.
type sqlCase struct {
	name, sql, body string
	rows            int
}

var sqlCases = []sqlCase{
	{"sql: a total", "SELECT AGG(gbv) FROM metrics", `{"metrics": ["gbv"]}`, 1},
	{
		"sql: a ratio by month and country", `SELECT date_trunc('month', date), country, AGG(gbv) / AGG(nights) FROM metrics WHERE date >= '2025-01-01' AND platform <> 'web'
			GROUP BY 1, 2 HAVING AGG(nights) > 0 ORDER BY 3 DESC LIMIT 1000`,
		`{"metrics": ["gbv", "nights"], "by": ["country"], "grain": "month", "from": "2025-01-01", "where": "platform != 'web'"}`, 96,
	},
	{
		"sql: a year of days for the top 3", `SELECT date, country, AGG(gbv) FROM (SELECT * FROM events) AS t
			JOIN (SELECT country AS top, AGG(gbv) AS size FROM events GROUP BY 1 ORDER BY size DESC LIMIT 3) AS series_limit ON country = top
			WHERE date >= TO_DATE('2025-01-01', 'YYYY-MM-DD') GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10000`,
		`{"metrics": ["gbv"], "by": ["country"], "grain": "day", "from": "2025-01-01", "where": "country IN ('US', 'DE', 'FR')"}`, 1095,
	},
}

// millionRows is 625 days of 1,600 shards.
const millionRows = "SELECT date, shard, AGG(views), AGG(seen) FROM events WHERE date BETWEEN '2024-01-01' AND '2025-09-16' GROUP BY 1, 2"

func (b *bench) sqlProject(ctx context.Context) (string, error) {
	yaml, _ := metricsYAML()
	return b.generate(ctx, workload{name: "two years", long: true}, strings.Replace(sourcesYAML, "subjects: {user: user_id}}", "subjects: {user: user_id}, complete: all, dimensions: {shard: user_id % 1600}}", 1)+yaml)
}

// withPort runs a new server for as long as use takes, and returns its peak memory.
func (b *bench) withPort(ctx context.Context, use func(*server, *pgconn.PgConn) error) (float64, error) {
	dir, err := b.sqlProject(ctx)
	if err != nil {
		return 0, err
	}
	s, err := b.serve(ctx, dir)
	if err != nil {
		return 0, err
	}
	conn, err := s.connect(ctx)
	if err == nil {
		err = errors.Join(use(s, conn), conn.Close(ctx))
	}
	if err := errors.Join(err, s.stop()); err != nil {
		return 0, err
	}
	return peakBytes(s.state), nil
}

// readRows sends a statement by the extended protocol, unprepared, and returns the seconds that its rows took.
func readRows(ctx context.Context, conn *pgconn.PgConn, sql string, want int) (float64, error) {
	began, rows := time.Now(), 0
	reader := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	for reader.NextRow() {
		rows++
	}
	_, err := reader.Close()
	if err == nil && rows != want {
		err = fmt.Errorf("%s gives %d rows, and not %d", sql, rows, want)
	}
	return time.Since(began).Seconds(), err
}

func (b *bench) sqlOverhead(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "The SQL port, on cached queries", Columns: []grid.Column{{Left: true}, {Header: "rows"}, {Header: "port, p50"}, {Header: "port, p99"}, {Header: "API, p50"}}}
	cases := slices.DeleteFunc(slices.Clone(sqlCases), func(c sqlCase) bool { return !b.only.MatchString(c.name) })
	if len(cases) == 0 {
		return g, nil
	}
	_, err := b.withPort(ctx, func(s *server, conn *pgconn.PgConn) error {
		for _, c := range cases {
			log.Print(c.name)
			var port, api []float64
			var body bytes.Buffer
			for range 1 + 100*b.runs {
				seconds, err := readRows(ctx, conn, c.sql, c.rows)
				began := time.Now()
				if err := errors.Join(err, s.send(ctx, ask{"/api/v1/query", c.body, `"gbv"`}, &body)); err != nil {
					return err
				}
				port, api = append(port, seconds), append(api, time.Since(began).Seconds())
			}
			percentile := func(seconds []float64, percent int) grid.Cell {
				cached := slices.Sorted(slices.Values(seconds[1:]))
				return formatted(1000*cached[len(cached)*percent/100], `0.00" ms"`)
			}
			g.Rows = append(g.Rows, grid.Row{Cells: []grid.Cell{grid.Text(c.name), grid.Number(float64(c.rows), grid.Integer), percentile(port, 50), percentile(port, 99), percentile(api, 50)}})
		}
		return nil
	})
	return g, err
}

// sqlStreaming works out the same result twice, so the difference is what sending it costs.
func (b *bench) sqlStreaming(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "The SQL port, on a result of 1M rows", Columns: []grid.Column{{Left: true}, {Header: "first time"}, {Header: "cached"}, {Header: "server's memory"}}}
	for _, c := range []sqlCase{{name: "sql: 1M rows, sending one", sql: millionRows + " LIMIT 1", rows: 1}, {name: "sql: 1M rows, sending all", sql: millionRows, rows: 1_000_000}} {
		if !b.only.MatchString(c.name) {
			continue
		}
		log.Print(c.name)
		cells := []grid.Cell{grid.Text(c.name)}
		peak, err := b.withPort(ctx, func(_ *server, conn *pgconn.PgConn) error {
			for range 2 {
				seconds, err := readRows(ctx, conn, c.sql, c.rows)
				if cells = append(cells, formatted(seconds, `0.00" s"`)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append(cells, formatted(peak, `0.00,,," GB"`))})
	}
	return g, nil
}
