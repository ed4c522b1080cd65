// Package clients holds the tests of Noctua with the programs that people connect to it.
package clients

import (
	"bufio"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/noctua-metrics/noctua/internal/cli"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

// site is a server with sign-in. Its token is one that may not see the source payroll.
type site struct {
	dir, url, sqlAddress, token string
}

var visibleTables = []string{"metrics", "refunds", "report_cells", "scorecard_results", "stays"}

func startSite(t *testing.T) *site {
	random := rand.New(rand.NewPCG(1, 2))
	var stays, guests strings.Builder
	for guest := range 900 {
		at, nights := random.IntN(4), 1+random.IntN(7)
		day := time.Date(2026, 1, 1+guest/5, 0, 0, 0, 0, time.UTC)
		fmt.Fprintf(&guests, "%d,%s\n", guest, []string{"basic", "gold"}[at/2])
		fmt.Fprintf(&stays, "%s,%d,%s,%s,%s,%d,%d\n", day.Format(time.DateOnly), guest, []string{"control", "new"}[guest%2],
			[]string{"Côte d'Ivoire", "NA", "", "007"}[at], []string{"app", "web"}[random.IntN(2)], nights, nights*(60+30*at+guest/20)+random.IntN(200))
	}
	// The bad amount makes refunds a failing source.
	s := &site{dir: fixture.Dir(t, "-- noctua.yaml --\n"+readFile(t, "testdata/noctua.yaml")+"-- stays.csv --\nday,guest,arm,country,channel,nights,price\n"+stays.String()+
		"-- guests.csv --\nid,tier\n"+guests.String()+
		"-- refunds.csv --\nday,amount\n2026-01-01,5\n2026-06-29,lots\n-- payroll.csv --\nday,payroll_grade,amount\n2026-01-01,a,7\n")}
	s.token = strings.TrimSpace(s.noctua(t, "token", "create", "analyst"))

	reader, writer := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		cli.Run(t.Context(), []string{"-C", s.dir, "serve", "--listen", "127.0.0.1:0", "--sql-listen", "127.0.0.1:0"}, writer, writer)
		_ = writer.Close() // it cannot fail
	}()
	t.Cleanup(func() { <-stopped })
	var seen strings.Builder
	for lines := bufio.NewScanner(reader); s.sqlAddress == ""; seen.WriteString(lines.Text() + "\n") {
		if !lines.Scan() {
			t.Fatalf("it did not serve: %s", &seen)
		}
		if found := regexp.MustCompile(`(127\.0\.0\.1:\d+).* sql=(127\.0\.0\.1:\d+)`).FindStringSubmatch(lines.Text()); found != nil {
			s.url, s.sqlAddress = "http://"+found[1], found[2]
		}
	}
	go io.Copy(io.Discard, reader) //nolint:errcheck // it ends with the server
	return s
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (s *site) noctua(t *testing.T, args ...string) string {
	t.Helper()
	var output, faults strings.Builder
	if cli.Run(t.Context(), append([]string{"-C", s.dir}, args...), &output, &faults) != 0 {
		t.Fatalf("noctua %s: %s", args, &faults)
	}
	return output.String()
}

// query returns the rows of `noctua query`, less the column partial.
func (s *site) query(t *testing.T, args ...string) (rows []string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(s.noctua(t, append([]string{"query", "--format", "csv"}, args...)...))).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("noctua query %s: %v, %v", args, records, err)
	}
	for _, record := range records[1:] {
		if at := slices.Index(records[0], "partial"); at >= 0 {
			record = slices.Delete(record, at, at+1)
		}
		rows = append(rows, line(record...))
	}
	return rows
}

// line joins fields, with one spelling for each number and each day. Null is empty.
func line(fields ...string) string {
	for i, field := range fields {
		if number, err := strconv.ParseFloat(field, 64); err == nil && strings.ContainsAny(field, ".e") {
			fields[i] = strconv.FormatFloat(number, 'f', -1, 64)
		} else {
			fields[i] = strings.TrimSuffix(field, " 00:00:00")
		}
	}
	return strings.Join(fields, "|")
}

func (s *site) address(token string) string {
	return fmt.Sprintf("postgresql://analyst:%s@%s/noctua?sslmode=disable", token, s.sqlAddress)
}

func connect(t *testing.T, address string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) }) //nolint:usetesting // the test's own has ended
	return conn
}

func ask(ctx context.Context, conn *pgx.Conn, sql string, args ...any) ([]string, error) {
	rows, _ := conn.Query(ctx, sql, args...) // the rows have the error too
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		fields := make([]string, len(values))
		for i, value := range values {
			if moment, ok := value.(time.Time); ok {
				fields[i] = moment.Format(time.DateTime)
			} else if value != nil {
				fields[i] = fmt.Sprint(value)
			}
		}
		return line(fields...), err
	})
}

func sameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(want) == 0 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
