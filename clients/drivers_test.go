//go:build integration

package clients

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Debian's packages are for its own Python, which need not be the first on the PATH.
const (
	python     = "/usr/bin/python3"
	jdbcDriver = "/usr/share/java/postgresql.jar"
)

// output is what a client printed: lines of fields, by their first field.
type output map[string][]string

func (s *site) run(t *testing.T, program string, args ...string) (string, output) {
	t.Helper()
	host, port, _ := net.SplitHostPort(s.sqlAddress) // the server gave it
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "no_proxy=127.0.0.1", "NOCTUA_URL="+s.url, "NOCTUA_TOKEN="+s.token,
		"PGHOST="+host, "PGPORT="+port, "PGUSER=analyst", "PGDATABASE=noctua", "PGPASSWORD="+s.token)
	var faults strings.Builder
	command.Stderr = &faults
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s\n%s", program, args, err, text, &faults)
	}
	printed := output{}
	for row := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSuffix(row, "\n"), "|")
		printed[fields[0]] = append(printed[fields[0]], line(fields[1:]...))
	}
	return string(text), printed
}

func (o output) has(t *testing.T, want output) {
	t.Helper()
	for kind, rows := range want {
		sameRows(t, kind, o[kind], rows)
	}
}

// picked returns some fields of each element of a JSON list.
func picked(document, list string, fields ...string) (rows []string) {
	for _, element := range gjson.Get(document, list).Array() {
		var values []string
		for _, field := range fields {
			values = append(values, element.Get(field).String())
		}
		rows = append(rows, line(values...))
	}
	return rows
}

// copied keeps an installer's files out of the repository.
func copied(t *testing.T, dir string) string {
	to := filepath.Join(t.TempDir(), dir)
	if err := os.CopyFS(to, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return to
}

func TestClients(t *testing.T) {
	s := startSite(t)
	const sql = `SELECT date_trunc('month', date), country, AGG(price_per_night) FROM stays WHERE date >= $1 AND channel = $2 GROUP BY 1, 2`
	rows := s.query(t, "price_per_night", "--by", "country", "--grain", "month", "--from", "2026-02-01", "--where", "channel = 'web'")
	columns := func(date, text, number string) []string {
		return []string{"date|" + date + "|The day, in the project's time zone", "channel|" + text + "|", "country|" + text + "|", "guest.tier|" + text + "|",
			"gbv|" + number + "|Gross booking value, in 100% of cases", "nights|" + number + "|", "price_per_night|" + number + "|"}
	}

	t.Run("pgx", func(t *testing.T) {
		for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
			got, err := ask(t.Context(), connect(t, s.address(s.token)+"&default_query_exec_mode="+mode), sql, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), "web")
			if err != nil {
				t.Error(mode, err)
			}
			sameRows(t, mode, got, rows)
		}
	})

	t.Run("psql", func(t *testing.T) {
		var described, listed []string
		for _, column := range columns("date", "text", "double precision") {
			described = append(described, strings.Join(strings.Split(column, "|")[:2], "|")+"|||")
		}
		for _, table := range visibleTables {
			listed = append(listed, "public|"+table+"|table|analyst")
		}
		psql := func(commands ...string) (lines []string) {
			args := []string{"--no-psqlrc", "--no-align", "--tuples-only", "--set", "ON_ERROR_STOP=1"}
			for _, command := range commands {
				args = append(args, "--command", command)
			}
			text, _ := s.run(t, "psql", args...)
			for row := range strings.Lines(text) {
				lines = append(lines, line(strings.Split(strings.TrimSuffix(row, "\n"), "|")...))
			}
			return lines
		}
		for command, want := range map[string][]string{
			strings.NewReplacer("$1", "'2026-02-01'", "$2", "'web'").Replace(sql): rows,
			`\dt`: listed, `\d`: listed, `\d stays`: described, `\dn`: {"public|analyst"}, `\l`: {"noctua|analyst|UTF8|C|C||libc|"},
		} {
			sameRows(t, command, psql(command), want)
		}
		verbose := psql(`\d+ stays`, `\dt+`, `\dn+`, `\l+`, `\dv`, `\di`, `\df`, `\du`, `\dx`)
		if !slices.Contains(verbose, "gbv|double precision||||plain|||Gross booking value, in 100% of cases") {
			t.Errorf("\\d+ lacks a description: %q", verbose)
		}
	})

	t.Run("SQLAlchemy", func(t *testing.T) {
		_, got := s.run(t, python, "testdata/with_sqlalchemy.py")
		got.has(t, output{"row": rows, "table": visibleTables, "schema": {"information_schema", "public"}, "column": columns("DATE", "TEXT", "DOUBLE_PRECISION"),
			"about": {"Each stay's nights and price|0|0|0|False"}})
	})

	t.Run("JDBC", func(t *testing.T) {
		_, got := s.run(t, "java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", jdbcDriver, "testdata/WithJdbc.java")
		got.has(t, output{"row": rows, "table": visibleTables, "schema": {"information_schema", "pg_catalog", "public"}, "catalog": {"noctua"},
			"column": columns("date", "text", "float8"), "result": {"timestamp", "text", "float8"}, "type": {"float8"}, "keys": {"false|false|false|false|false"}})
	})

	scorecard, report := s.noctua(t, "scorecard", "checkout", "--format", "json"), s.noctua(t, "report", "weekly", "--as-of", "2026-06-14", "--format", "json")
	fromAPI := output{
		"row": rows, "metric": {"gbv", "nights", "price_per_night", "refunded"}, "experiment": {"checkout|2026-01-01"}, "report": {"weekly"},
		"note":       picked(s.noctua(t, "query", "gbv", "--grain", "month", "--from", "2026-02-10", "--format", "json"), "notes", "@this"),
		"result":     picked(scorecard, "scorecards.0.results", "metric", "segment", "subjects", "lift", "p_value"),
		"decision":   picked(scorecard, "scorecards", "decision"),
		"cell":       picked(report, "cells", "metric", "segment.country", "from", "value", "compare.wow.growth"),
		"error":      {"invalid|400", "not_found|404", "unauthenticated|401"},
		"incomplete": {"refunds|" + s.query(t, "gbv")[0] + "|"}, "allowed": {"the result is incomplete"},
	}

	t.Run("Python", func(t *testing.T) {
		target := t.TempDir()
		s.run(t, python, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", target, copied(t, "python"))
		t.Setenv("PYTHONPATH", target)
		_, got := s.run(t, python, "testdata/with_client.py")
		got.has(t, fromAPI)
		got.has(t, output{"types": slices.Repeat([]string{"datetime64[ns]|string|float64|bool"}, 2)})
	})

	t.Run("R", func(t *testing.T) {
		library := t.TempDir()
		s.run(t, "R", "CMD", "INSTALL", "--no-byte-compile", "--no-test-load", "--library="+library, copied(t, "r"))
		t.Setenv("R_LIBS", library)
		_, got := s.run(t, "Rscript", "testdata/with_client.R")
		got.has(t, fromAPI)
		got.has(t, output{"types": slices.Repeat([]string{"Date|character|numeric|logical"}, 2)})
	})
}
