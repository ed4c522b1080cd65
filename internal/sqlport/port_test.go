package sqlport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

const staysProject = `-- noctua.yaml --
sources:
  stays: {file: stays.parquet, time: at, subjects: {guest: guest_id}, dimensions: {channel: channel, beds: beds, long_stay: n >= 5}, complete: all}
  users: {file: users.parquet, describes: {guest: id}, dimensions: [country]}
  supply: {file: supply.parquet, time: day, dimensions: [city], complete: all}
metrics:
  bookings: {source: stays, agg: count}
  gbv: {source: stays, agg: sum, of: amount}
  nights: {source: stays, agg: sum, of: n}
  bookers: {source: stays, agg: distinct, of: guest}
  biggest: {source: stays, agg: max, of: amount}
  price: {formula: gbv / nights}
  gbv_7d: {formula: gbv, window: 7d}
  p90: {source: stays, agg: percentile, of: amount, percentile: 90}
  long_stays: {source: stays, agg: count, where: long_stay}
  returns: {conversion: {from: bookings, to: long_stays, subject: guest, within: 7d}}
  listings: {source: supply, agg: sum, of: open, over_time: last}
reports:
  weekly: {metrics: [gbv, price], by: [channel], periods: [week, mtd], compare: [yoy]}
-- stays.parquet.sql --
SELECT TIMESTAMP '2025-11-01' + to_minutes(i * 53) AS "at", CAST(hash(i + 9) % 301 AS BIGINT) AS guest_id, ['web', 'app', NULL, 'o''k', 'Web'][1 + CAST(hash(i) % 5 AS INTEGER)] AS channel,
  1 + i % 11 AS beds, 1 + i % 7 AS n, CAST(20 + i * 37 % 401 AS DOUBLE) AS amount FROM range(6000) AS r(i)
-- users.parquet.sql --
SELECT i AS id, ['DE', 'FR', 'US', 'US', NULL, 'JP'][1 + i % 6] AS country FROM range(301) AS r(i)
-- supply.parquet.sql --
SELECT DATE '2026-01-01' + CAST(i // 2 AS INTEGER) AS day, ['Oslo', 'Rome'][1 + i % 2] AS city, i AS open FROM range(180) AS r(i)
`

// openPort is a port on loopback.
type openPort struct {
	dir, address string
	service      *app.Service
	stop         func()
}

func startPort(t testing.TB, archive string, adjust ...func(*Options)) *openPort {
	t.Helper()
	p := &openPort{dir: fixture.Dir(t, archive)}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	var err error
	p.service, err = app.NewService(t.Context(), p.dir, app.Options{Now: fixture.Now, Clock: func() time.Time { return fixture.Now }, Log: log}, app.DefaultLimits)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	options := Options{Log: log, Limits: DefaultLimits}
	for _, change := range adjust {
		change(&options)
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- Serve(ctx, listener, p.service, options) }()
	t.Cleanup(func() {
		stop()
		must(t, errors.Join(<-done, p.service.Close()))
	})
	p.address, p.stop = listener.Addr().String(), stop
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *openPort) edit(t *testing.T, old, replacement string) {
	path := filepath.Join(p.dir, "noctua.yaml")
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o666))
}

// portClient is a connection, and the notices of its last statement.
type portClient struct {
	*pgx.Conn
	notices []string
}

func (p *openPort) dial(t testing.TB, token string, adjust ...func(*pgx.ConnConfig)) (*portClient, error) {
	config, err := pgx.ParseConfig("postgres://analyst@" + p.address + "/noctua?sslmode=disable")
	must(t, err)
	c := &portClient{}
	config.Password, config.OnNotice = token, func(_ *pgconn.PgConn, n *pgconn.Notice) { c.notices = append(c.notices, n.Message) }
	for _, change := range adjust {
		change(config)
	}
	if c.Conn, err = pgx.ConnectConfig(t.Context(), config); err == nil {
		t.Cleanup(func() { _ = c.Close(context.Background()) })
	}
	return c, err
}

func (p *openPort) connect(t testing.TB) *portClient {
	c, err := p.dial(t, "")
	must(t, err)
	return c
}

// table returns the last statement's rows as text, by the simple protocol.
func (c *portClient) table(sql string) (rows [][]string, err error) {
	c.notices = nil
	results, err := c.PgConn().Exec(context.Background(), sql).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, values := range results[len(results)-1].Rows {
		var row []string
		for _, value := range values {
			if row = append(row, string(value)); value == nil {
				row[len(row)-1] = "null"
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (c *portClient) expect(t *testing.T, sql, want string) {
	t.Helper()
	if got, err := c.table(sql); err != nil || fmt.Sprint(got) != want {
		t.Errorf("%s\ngot  %v, %v\nwant %s", sql, got, err, want)
	}
}

func (c *portClient) expectNotice(t *testing.T, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(c.notices, "\n"), words) {
		t.Errorf("no notice has %q: %q", words, c.notices)
	}
}

func expectState(t *testing.T, what string, err error, state, words string) {
	t.Helper()
	if fault, ok := errors.AsType[*pgconn.PgError](err); !ok || fault.Code != state || !strings.Contains(fault.Message, words) {
		t.Errorf("%.200s\ngot %v, want %s with %q", what, err, state, words)
	}
}

func sameRows(a, b [][]string) bool {
	plain := strings.NewReplacer(" 00:00:00", "", "true", "t", "false", "f")
	return slices.EqualFunc(a, b, func(a, b []string) bool {
		return slices.EqualFunc(a, b, func(a, b string) bool {
			x, errX := strconv.ParseFloat(a, 64)
			y, errY := strconv.ParseFloat(b, 64)
			return plain.Replace(a) == plain.Replace(b) || errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*math.Abs(y)
		})
	})
}
