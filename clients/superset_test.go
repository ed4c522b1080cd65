//go:build superset

package clients

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/tidwall/gjson"
)

var (
	supersetPrefix = flag.String("superset", "", "the conda environment that holds Superset")
	supersetURL    = flag.String("superset-url", "", "a running testdata/superset_server.py, to use instead")
	picture        = flag.String("picture", "superset.png", "where the chart's picture goes")
	record         = flag.Bool("record", false, "keep what Superset sent in "+supersetStatements)
)

type object = map[string]any

func startSuperset(t *testing.T) string {
	if *supersetURL != "" {
		return *supersetURL
	}
	var log strings.Builder
	server := exec.CommandContext(t.Context(), filepath.Join(*supersetPrefix, "bin", "python"), "testdata/superset_server.py", t.TempDir())
	server.Stderr = &log
	_, _ = server.StdinPipe() // these fail only after Start
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's end kills it
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://") {
			return lines.Text()
		}
	}
	t.Fatalf("Superset did not start: %v\n%s", server.Wait(), &log)
	return ""
}

// tap passes connections on to an address. It returns its own, and what lists the statements so far.
func tap(t *testing.T, address string) (string, func() []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var lock sync.Mutex
	var sent []string
	relay := func(client net.Conn) {
		defer client.Close() //nolint:errcheck // Superset would report it
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()       //nolint:errcheck // the same
		go io.Copy(client, server) //nolint:errcheck // the same
		wire := pgproto3.NewBackend(io.TeeReader(client, server), io.Discard)
		for message, err := wire.ReceiveStartupMessage(); err == nil; message, err = wire.Receive() {
			lock.Lock()
			if query, ok := message.(*pgproto3.Query); ok && !slices.Contains(sent, query.String) {
				sent = append(sent, query.String)
			}
			lock.Unlock()
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String(), func() []string {
		lock.Lock()
		defer lock.Unlock()
		return slices.Clone(sent)
	}
}

func encode(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSuperset(t *testing.T) {
	s, superset := startSite(t), startSuperset(t)
	tapped := *s
	var sent func() []string
	tapped.sqlAddress, sent = tap(t, s.sqlAddress)
	call := func(method, path string, body object) gjson.Result {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, superset+path, bytes.NewBufferString(encode(t, body)))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close() //nolint:errcheck // only read
		text, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode >= http.StatusMultipleChoices {
			t.Fatalf("%s: status %d, %v: %.1500s\nafter %s", path, response.StatusCode, err, text, sent()[max(len(sent())-3, 0):])
		}
		return gjson.ParseBytes(text)
	}
	texts := func(list gjson.Result) (texts []string) {
		for _, item := range list.Array() {
			texts = append(texts, item.String())
		}
		return texts
	}

	connection := object{"database_name": "Noctua at " + tapped.sqlAddress, "sqlalchemy_uri": tapped.address(s.token)}
	call(http.MethodPost, "/api/v1/database/test_connection/", connection)
	database := call(http.MethodPost, "/api/v1/database/", connection).Get("id").Int()
	browse := func(path string) gjson.Result {
		return call(http.MethodGet, fmt.Sprintf("/api/v1/database/%d/%s", database, path), nil)
	}
	sameRows(t, "tables", texts(browse("tables/?q="+url.QueryEscape("(schema_name:public)")).Get("result.#.value")), visibleTables)
	sameRows(t, "columns", texts(browse("table_metadata/?name=stays&schema=public").Get("columns.#.name")), strings.Fields("date channel country guest.tier gbv nights price_per_night"))

	var typed []string
	for _, row := range call(http.MethodPost, "/api/v1/sqllab/execute/", object{"database_id": database, "schema": "public", "queryLimit": 100,
		"sql": "SELECT channel, AGG(price_per_night) AS price FROM metrics GROUP BY 1"}).Get("data").Array() {
		typed = append(typed, line(row.Get("channel").String(), row.Get("price").String()))
	}
	sameRows(t, "SQL Lab", typed, s.query(t, "price_per_night", "--by", "channel"))

	dataset := call(http.MethodPost, "/api/v1/dataset/", object{"database": database, "schema": "public", "table_name": "stays"}).Get("id").Int()
	call(http.MethodPut, fmt.Sprint("/api/v1/dataset/", dataset), object{"metrics": []object{{"metric_name": "Price per night", "expression": "AGG(price_per_night)"}}})
	sameRows(t, "a filter's values", texts(call(http.MethodGet, fmt.Sprintf("/api/v1/datasource/table/%d/column/channel/values/", dataset), nil).Get("result")), []string{"app", "web"})

	for i, chart := range supersetCharts {
		form := object{"datasource": fmt.Sprint(dataset, "__table"), "viz_type": "echarts_timeseries_line", "x_axis": "date", "metrics": []string{"Price per night"},
			"groupby": []string{chart.by}, "time_grain_sqla": chart.grain, "limit": chart.series, "order_desc": true, "row_limit": 10000, "markerEnabled": true, "show_legend": true,
			"adhoc_filters": []object{{"expressionType": "SIMPLE", "clause": "WHERE", "subject": "date", "operator": "TEMPORAL_RANGE", "comparator": chart.days}}}
		id := call(http.MethodPost, "/api/v1/chart/", object{"slice_name": "Price per night by " + chart.by, "viz_type": form["viz_type"],
			"datasource_id": dataset, "datasource_type": "table", "params": encode(t, form)}).Get("id").Int()

		// The page draws the chart, and saves the query that it made for it.
		to := *picture
		if i > 0 {
			to = filepath.Join(t.TempDir(), "chart.png")
		}
		browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+t.TempDir(), "--window-size=1500,900",
			"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--virtual-time-budget=15000", "--screenshot="+to, fmt.Sprint(superset, "/explore/?slice_id=", id))
		if log, err := browser.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		var drawn []string
		for _, point := range call(http.MethodGet, fmt.Sprintf("/api/v1/chart/%d/data/?force=true", id), nil).Get("result.0.data").Array() {
			day := time.UnixMilli(point.Get("date").Int()).UTC().Format(time.DateOnly)
			for series, value := range point.Map() {
				if series != "date" {
					drawn = append(drawn, line(day, strings.TrimSuffix(strings.TrimPrefix(series, "Price per night, "), "<NULL>"), value.String()))
				}
			}
		}
		sameRows(t, chart.by+" by "+chart.grain, drawn, s.query(t, chart.query...))
	}
	if *record {
		if err := os.WriteFile(supersetStatements, []byte(strings.Join(sent(), statementSeparator)+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
