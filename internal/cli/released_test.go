package cli

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

var release = flag.Bool("release", false, "write this version's folder of "+releasedDir)

// releasedDir has a folder for each version, with what its users stored. None is ever changed.
const releasedDir = "testdata/released"

// storedProject has 10 in revenue on each day from 1 January 2026, but for 1 on 31 March.
func storedProject() string {
	orders := "day,user,shop,amount\n"
	for day := calendar.NewDate(2026, 1, 1); day < calendar.NewDate(2026, 3, 31); day++ {
		orders += fmt.Sprintf("%s,1,a,6\n%[1]s,2,b,4\n", day)
	}
	return `-- noctua.yaml --
sources:
  orders: {file: orders.csv, time: day, subjects: {user: user}, dimensions: [shop], complete: all}
  exposures: {file: exposures/*.jsonl, time: time, subjects: {user: id}, assignments: {experiment: experiment, variant: variant}}
metrics:
  revenue: {source: orders, agg: sum, of: amount, watch: true}
  exposed: {source: exposures, agg: distinct, of: user}
experiments:
  test: {assignments: exposures, variants: {control: 1, new: 1}, start: 2026-03-01, traffic: 100%, goals: [revenue]}
reports:
  daily: {metrics: [revenue], periods: [mtd], compare: [mom], schedule: 0 8 * * *, deliver: [{file: daily.json}]}
rollups:
  by_shop: {source: orders, dimensions: [shop]}
-- boards.csv --
name,platform,id,owners
Sales,tableau,sales,ada@example.com
-- orders.csv --
` + orders + "2026-03-31,1,a,1\n"
}

const storedBoard = "/api/v1/nodes/dashboard:tableau%2Fsales"

func runAt(t *testing.T, now, dir string, args ...string) string {
	t.Setenv(nowVariable, now)
	var output, messages strings.Builder
	if status := Run(t.Context(), append([]string{"-C", dir}, args...), &output, &messages); status != exitOK {
		t.Fatalf("%s: status %d: %s", args, status, &messages)
	}
	return output.String()
}

// writeReleased uses this version as people would, and keeps what that stores.
func writeReleased(t *testing.T, to string) {
	const now = "2026-04-01T08:00:30Z"
	dir := fixture.Dir(t, storedProject())
	runAt(t, "2026-03-02T10:00:00Z", dir, "assign", "test", "1", "2", "3", "--log", filepath.Join(dir, "exposures"))
	runAt(t, "2026-04-01T07:00:00Z", dir, "run")
	for _, args := range []string{"run", "token create dashboard --groups finance", "query revenue --by shop", "build --suggest", "import csv boards.csv"} {
		runAt(t, now, dir, strings.Fields(args)...)
	}
	server := startServing(t, "-C", dir, "serve")
	for path, body := range map[string]string{
		"/follow": `{"follow": true}`, "/ask": `{"note": "Which currency?"}`, "": `{"tags": ["money"], "status": "certified", "status_note": "Agreed with Finance"}`,
	} {
		server.ask(t.Context(), t, http.MethodPost, storedBoard+path, strings.NewReader(body))
	}
	server.finish(t)

	var zipped bytes.Buffer
	state, err := os.ReadFile(filepath.Join(dir, ".noctua", "state.db"))
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(state) // Close has any error
	err = errors.Join(err, zipper.Close(), os.CopyFS(filepath.Join(to, "exposures"), os.DirFS(filepath.Join(dir, "exposures"))))
	if err != nil || os.WriteFile(filepath.Join(to, "state.db.gz"), zipped.Bytes(), 0o666) != nil {
		t.Fatal(err)
	}
}

func TestWhatEachVersionStoredOpensWhole(t *testing.T) {
	if *release {
		writeReleased(t, filepath.Join(releasedDir, version))
	}
	if _, err := os.Stat(filepath.Join(releasedDir, version)); err != nil {
		t.Fatal("a new version needs a folder; run this test with -release")
	}
	folders, _ := filepath.Glob(releasedDir + "/*")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { checkReleased(t, folder) })
	}
}

func checkReleased(t *testing.T, folder string) {
	const now = "2026-04-01T09:00:00Z"
	dir := fixture.Dir(t, storedProject())
	path, original := filepath.Join(dir, ".noctua", "state.db"), filepath.Join(dir, "original.db")
	zipped, _ := os.ReadFile(filepath.Join(folder, "state.db.gz"))
	unzipper, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	state, err := io.ReadAll(unzipper)
	if err := errors.Join(err, os.Mkdir(filepath.Dir(path), 0o777), os.WriteFile(path, state, 0o600), os.WriteFile(original, state, 0o600),
		os.CopyFS(filepath.Join(dir, "exposures"), os.DirFS(filepath.Join(folder, "exposures")))); err != nil {
		t.Fatal(err)
	}
	expect := func(document string, pathsAndValues ...string) {
		for i := 0; i < len(pathsAndValues); i += 2 {
			if got := gjson.Get(document, pathsAndValues[i]).String(); got != pathsAndValues[i+1] {
				t.Errorf("%s is %q, want %q, in %s", pathsAndValues[i], got, pathsAndValues[i+1], document)
			}
		}
	}
	expect(runAt(t, now, dir, "runs", "daily", "--format", "json"), "runs.0.status", "published")
	checkRowsKept(t, path, original)
	expect(runAt(t, now, dir, "runs", "daily", "--on", "2026-04-01", "--format", "json"), "as_of", "2026-03-31", "cells.0.value", "301")
	expect(runAt(t, now, dir, "token", "list", "--format", "json"), "tokens.0.name", "dashboard", "tokens.0.groups.0", "finance")
	expect(runAt(t, now, dir, "query", "exposed", "--format", "json"), "rows.0.exposed", "3")
	server := startServing(t, "-C", dir, "serve")
	defer server.finish(t)
	expect(server.ask(t.Context(), t, http.MethodGet, storedBoard, nil), "name", "Sales", "tags.0", "money", "status", "certified", "details.status_note", "Agreed with Finance")
	expect(server.ask(t.Context(), t, http.MethodGet, storedBoard+"/list?of=followers", nil), "total", "1")
}

// checkRowsKept looks for each stored row in the opened database. A migration that reshapes a table must say here where its rows go.
func checkRowsKept(t *testing.T, opened, original string) {
	db, err := sql.Open("sqlite", opened)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // it only reads
	db.SetMaxOpenConns(1)
	ask := func(query string, args ...any) (answer string) {
		if err := db.QueryRowContext(t.Context(), query, args...).Scan(&answer); err != nil {
			t.Fatal(query, err)
		}
		return answer
	}
	if _, err := db.ExecContext(t.Context(), "ATTACH ? AS original", original); err != nil {
		t.Fatal(err)
	}
	var empty []string
	for table := range strings.FieldsSeq(ask("SELECT group_concat(name, ' ') FROM original.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")) {
		columns := ask(`SELECT group_concat('"' || name || '"') FROM pragma_table_info(?, 'original')`, table)
		if lost := ask(fmt.Sprintf("SELECT count(*) FROM (SELECT %s FROM original.%s EXCEPT SELECT %[1]s FROM main.%[2]s)", columns, table)); lost != "0" {
			t.Errorf("%s lost %s rows", table, lost)
		}
		if ask("SELECT count(*) FROM original."+table) == "0" {
			empty = append(empty, table)
		}
	}
	if len(empty) > 4 {
		t.Errorf("these tables have no rows to keep: %s", empty)
	}
}
