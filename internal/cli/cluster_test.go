//go:build integration

package cli_test

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

const clusterYAML = `sources:
  events: {%s, time: ts, partition: day, subjects: {user: id}, dimensions: [kind], complete: all}
  users: {%s, describes: {user: id}, dimensions: [country]}
  log: {%s, time: ts, subjects: {user: id}, assignments: {variant: arm}}
metrics:
  events: {source: events, agg: count}
  gbv: {source: events, agg: sum, of: amount, where: kind = 'book'}
  nights: {source: events, agg: sum, of: nights, where: kind = 'book'}
  bookers: {source: events, agg: distinct, of: user, where: kind = 'book'}
  price: {formula: gbv / nights}
  p90: {source: events, agg: percentile, of: amount, percentile: 90, where: kind = 'book'}
experiments:
  test: {assignments: log, variants: {control: 50, b: 50}, start: 2026-03-15, end: 2026-03-28, goals: [gbv, bookers], metrics: [events, price], dimensions: [country]}
reports:
  weekly: {metrics: [events, gbv, price, bookers, p90], by: [country], periods: [week, mtd], compare: [wow], deliver: [{file: weekly.json}]}
`

// clusterTables hold 20M events of 200,000 users, in a partition for each of four weeks' days.
var clusterTables = []struct{ name, columns, rows, partition string }{
	{"events", "id BIGINT, ts TIMESTAMP(6), kind VARCHAR, amount DECIMAL(9, 2), nights INTEGER, day DATE", `
		SELECT CAST(hash(i) % 200000 AS BIGINT) AS id, TIMESTAMP '2026-03-01' + to_microseconds(i * 120960) AS ts, if(hash(i, 1) % 20 = 0, 'book', 'view') AS kind,
			CAST(CAST(hash(hash(i)) % 50000 AS INTEGER) * 0.01 AS DECIMAL(9, 2)) AS amount, CAST(1 + i % 7 AS INTEGER) AS nights, CAST(ts AS DATE) AS day
		FROM range(20000000) AS r(i)`, "day"},
	{"users", "id BIGINT, country VARCHAR", `SELECT i AS id, ['DE', 'FR', 'US'][1 + i % 3] AS country FROM range(200000) AS r(i)`, ""},
	{"log", "id BIGINT, arm VARCHAR, ts TIMESTAMP(6)", `
		SELECT i AS id, if(i % 2 = 0, 'control', 'b') AS arm, TIMESTAMP '2026-03-15' + to_seconds(i * 10) AS ts FROM range(100000) AS r(i)`, ""},
}

// site is a project on a cluster, and its twin on the same files.
type site struct {
	*testservers.Cluster
	t             *testing.T
	files, tables string
}

func newSite(t *testing.T) *site {
	// By default Trino waits five minutes for a silent worker.
	cluster, err := testservers.StartCluster(testservers.TrinoOptions{Heavy: true, Config: []string{"query.remote-task.max-error-duration=20s"}})
	must(t, err)
	t.Cleanup(cluster.Stop)
	s := &site{Cluster: cluster, t: t, files: t.TempDir(), tables: t.TempDir()}
	db, err := duckdb.Open(t.Context())
	must(t, err)
	defer db.Close()
	statements := []string{"CREATE SCHEMA hive.shop"}
	var files, tables []any
	for _, table := range clusterTables {
		dir, layout, partitions := filepath.Join(s.files, table.name), "PER_THREAD_OUTPUT", ""
		if table.partition != "" {
			layout, partitions = "PARTITION_BY ("+table.partition+")", "'"+table.partition+"'"
		}
		must(t, db.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, %s)", table.rows, dir, layout)))
		statements = append(statements, fmt.Sprintf("CREATE TABLE hive.shop.%s (%s) WITH (external_location = 'file://%s', partitioned_by = ARRAY[%s])", table.name, table.columns, dir, partitions))
		files, tables = append(files, "file: "+table.name), append(tables, "table: shop."+table.name)
	}
	must(t, testservers.Exec(t.Context(), s.Coordinator.URL, append(statements, "CALL hive.system.sync_partition_metadata('shop', 'events', 'ADD')")...))
	must(t, os.WriteFile(filepath.Join(s.files, "noctua.yaml"), fmt.Appendf(nil, clusterYAML, files...), 0o666))
	must(t, os.WriteFile(filepath.Join(s.tables, "noctua.yaml"), fmt.Appendf(nil, clusterYAML+"engine: ${ENGINE}\n", tables...), 0o666))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) command(dir string, retries int, args string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), "noctua", strings.Fields(args)...)
	command.Dir = dir
	command.Env = append(os.Environ(), "NOCTUA_NOW="+fixture.Now.Format(time.RFC3339), fmt.Sprintf("ENGINE=%s?retries=%d", s.Coordinator.URL, retries))
	return command
}

// outcome is how a command or a request ended.
type outcome struct {
	failed bool
	text   []byte // the result, or else the error
}

func (s *site) start(dir string, retries int, args string) <-chan outcome {
	command, ended := s.command(dir, retries, args), make(chan outcome, 1)
	go func() {
		var stderr bytes.Buffer
		command.Stderr = &stderr
		if text, err := command.Output(); err == nil {
			ended <- outcome{text: text}
		} else {
			ended <- outcome{true, stderr.Bytes()}
		}
	}()
	return ended
}

// serve starts a server that never retries, and returns its address.
func (s *site) serve() (url string) {
	command := s.command(s.tables, 0, "serve --listen 127.0.0.1:0")
	output, err := command.StdoutPipe()
	must(s.t, err)
	command.Stderr = command.Stdout
	must(s.t, command.Start())
	s.t.Cleanup(func() { _ = command.Wait() }) // the test's context kills it
	for lines := bufio.NewScanner(output); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, output) //nolint:errcheck // it only keeps the pipe clear
	return url
}

func (s *site) get(url string) <-chan outcome {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	must(s.t, err)
	request.Header.Set("X-Trino-User", "test")
	ended := make(chan outcome, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			ended <- outcome{true, []byte(err.Error())}
			return
		}
		defer response.Body.Close() //nolint:errcheck // only read
		text, err := io.ReadAll(response.Body)
		ended <- outcome{err != nil || response.StatusCode != http.StatusOK, text}
	}()
	return ended
}

// killWorker waits until a job's main query, which cuts by country, has read some of the events.
func (s *site) killWorker(job <-chan outcome) {
	s.t.Helper()
	list := "http://" + strings.Split(s.Coordinator.URL, "/")[2] + "/v1/query?state=RUNNING"
	for !gjson.GetBytes((<-s.get(list)).text, `#(query%"*country*")#|#(queryStats.rawInputPositions>1000000)`).Exists() {
		select {
		case early := <-job:
			s.t.Fatalf("the job ended before the worker could be killed: %.2000s", early.text)
		case <-time.After(100 * time.Millisecond):
		}
	}
	s.Worker.Stop()
}

func (s *site) succeeds(job <-chan outcome) []byte {
	s.t.Helper()
	began, ended := time.Now(), <-job
	if ended.failed {
		s.t.Fatalf("%.2000s", ended.text)
	}
	s.t.Logf("it took %.1f s", time.Since(began).Seconds())
	return ended.text
}

func (s *site) failsClearly(job <-chan outcome) {
	s.t.Helper()
	ended := <-job
	s.t.Logf("%.1000s", ended.text)
	if !ended.failed || !regexp.MustCompile(`Trino.*(worker|node).*try again`).Match(ended.text) {
		s.t.Error("it did not fail with the cause and the fix")
	}
}

func (s *site) storedResults() (count int) {
	db, err := sql.Open("sqlite", filepath.Join(s.tables, ".noctua", "state.db"))
	must(s.t, err)
	defer db.Close() //nolint:errcheck // only read
	must(s.t, db.QueryRow("SELECT count(*) FROM results").Scan(&count))
	return count
}

func TestAClusterEqualsTheEmbeddedEngineThoughItsWorkerDies(t *testing.T) {
	s := newSite(t)
	const scoring, reporting = "scorecard test --format json", "report weekly --deliver --format json"
	scorecard, report := s.succeeds(s.start(s.files, 0, scoring)), s.succeeds(s.start(s.files, 0, reporting))
	if events := gjson.GetBytes(report, `cells.#(metric=="events")#|#(period=="mtd").value`).Int(); events != 20_000_000 {
		t.Fatalf("the month has %d events", events)
	}

	t.Log("A delivery that may not retry stores and delivers nothing, and works the next time.")
	job := s.start(s.tables, 0, reporting)
	s.killWorker(job)
	s.failsClearly(job)
	file := filepath.Join(s.tables, "weekly.json")
	if _, err := os.Stat(file); err == nil || s.storedResults() != 0 {
		t.Error("a failed report was delivered or stored")
	}
	must(t, s.StartWorker())
	sameJSON(t, "the report", s.succeeds(s.start(s.tables, 0, reporting)), report)
	delivered, err := os.ReadFile(file)
	must(t, err)
	sameJSON(t, "the delivered report", delivered, report)
	if count := s.storedResults(); count != 1 {
		t.Errorf("%d results are stored", count)
	}

	t.Log("A server keeps nothing of a failed scorecard.")
	api := s.serve() + "/api/v1/experiments/test/scorecard"
	job = s.get(api)
	s.killWorker(job)
	s.failsClearly(job)
	must(t, s.StartWorker())
	sameJSON(t, "the served scorecard", s.succeeds(s.get(api)), scorecard)

	t.Log("With retries, a scorecard outlasts the worker.")
	job = s.start(s.tables, 5, scoring)
	s.killWorker(job)
	must(t, s.StartWorker())
	sameJSON(t, "the retried scorecard", s.succeeds(job), scorecard)
}
