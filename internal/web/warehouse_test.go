//go:build integration

package web

import (
	"fmt"
	"html"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/demo"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/testservers"
)

// siteOver serves the definitions in a folder, which name no files.
func siteOver(t *testing.T, dir string, adjust ...func(*siteSettings)) *site {
	return newSite(t, "-- noctua.yaml --\n"+string(must(os.ReadFile(filepath.Join(dir, configs.FileName)))(t)), adjust...)
}

func execute(t *testing.T, w fixture.Warehouse, statements ...string) {
	t.Helper()
	if err := testservers.Exec(t.Context(), w.URL, statements...); err != nil {
		t.Fatal(err)
	}
}

func TestAFailingTableFailsOnlyWhatNeedsIt(t *testing.T) {
	// Both keep their name and columns: one is gone, and the other cannot work its ids out.
	for name, replacement := range map[string]string{"on opening": "", "in mid-query": "CREATE VIEW %s AS SELECT day, id / (id - id) AS id, shop FROM %s"} {
		t.Run(name, func(t *testing.T) {
			fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
				dir := w.Project(t, twoSourceProject)
				calls, _ := must(configs.Load(dir))(t).Sources.Get("calls")
				siteOver(t, dir).expectToDoWithoutCalls(func() {
					table := calls.Table.Value
					moved := w.Schema + ".moved"
					if execute(t, w, "CREATE TABLE "+moved+" AS SELECT * FROM "+table, "DROP TABLE "+table); replacement != "" {
						execute(t, w, fmt.Sprintf(replacement, table, moved))
					}
				})
			})
		})
	}
}

func TestAnUnreachableWarehouseIsOneError(t *testing.T) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	defer listener.Close() //nolint:errcheck // it only hangs up
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close()
		}
	}()
	definitions, _, _ := strings.Cut(regexp.MustCompile(`file: (\w+)\.parquet`).ReplaceAllString(twoSourceProject, "table: shop.$1"), "-- log")
	for _, kind := range testservers.Kinds {
		s := newSite(t, fmt.Sprintf("%sengine: %s://test@%s/db?retries=0\n", definitions, kind, listener.Addr()))
		answers := []answer{s.ask("POST", "/api/v1/query", `{"metrics": ["orders", "calls"]}`)}
		for _, path := range []string{"reports/daily", "reports/launches?as_of=2026-03-01", "experiments/watched/scorecard", "experiments", "key-metrics"} {
			answers = append(answers, s.ask("GET", "/api/v1/"+path, ""))
		}
		for _, a := range answers {
			if a.status != http.StatusUnprocessableEntity || strings.Count(a.body, "cannot reach") != 1 {
				t.Errorf("%s: %d %s", kind, a.status, a.body)
			}
		}
	}
}

func TestResultsFromTablesExpire(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		var clock movableClock
		s := newSite(t, fmt.Sprintf(`-- noctua.yaml --
engine: %s
cache_for: 10m
sources: {orders: {table: %s.orders}, late: {table: %[2]s.late}}
metrics: {amount: {source: orders, agg: sum, of: amount}, late: {source: late, agg: count}}
`, w.URL, w.Schema), clock.use)
		add := func() { execute(t, w, "INSERT INTO "+w.Schema+".orders VALUES (1000)") }
		execute(t, w, "CREATE SCHEMA "+w.Schema, "CREATE TABLE "+w.Schema+".orders AS SELECT 1000 AS amount")
		s.expectTotal("amount", 1000)
		add()
		clock.advance(9 * time.Minute)
		s.expectTotal("amount", 1000)
		clock.advance(time.Minute)
		s.expectTotal("amount", 2000)
		add()
		s.expectTotal("amount", 3000, "Cache-Control", "no-cache")

		const page = "/explore/result?metric=amount"
		s.get(page)
		add()
		clock.advance(2 * time.Minute)
		wantWords(t, s.get(page), "Computed Fri 15 Jan, 12:10 UTC, 2 minutes ago · Refresh", "3,000")
		press := httptest.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/refresh", nil)
		press.Header.Set("Referer", s.url+page)
		pressed := s.record(press)
		cookie, _, _ := strings.Cut(pressed.header.Get("Set-Cookie"), ";")
		wantWords(t, s.get(pressed.header.Get("Location"), "Cookie", cookie), "12:12 UTC, just now", "4,000")

		// An incomplete result is not kept at all.
		both := func() string {
			return gjson.Get(s.ask("POST", "/api/v1/query", `{"metrics": ["amount", "late"]}`).body, "rows.0|@ugly").Raw
		}
		before := both()
		execute(t, w, "CREATE TABLE "+w.Schema+".late AS SELECT 1 AS n")
		if after := both(); before != `{"amount":4000,"late":null}` || after != `{"amount":4000,"late":1}` {
			t.Errorf("%s, and then %s", before, after)
		}
	})
}

func TestATableIsWatchedSparingly(t *testing.T) {
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), t.TempDir())
	execute(t, w, "CREATE SCHEMA "+w.Schema, "CREATE TABLE "+w.Schema+".orders AS SELECT DATE '2027-01-13' AS day")
	s := newSite(t, fmt.Sprintf("-- noctua.yaml --\nengine: %s\nsources: {orders: {table: %s.orders, time: day}}\n", w.URL, w.Schema))
	server := must(warehouse.Open(w.URL))(t)
	looks := func(after time.Duration) bool {
		now, before := fixture.Now.Add(after), server.Counts().Queries
		if err := app.RunDue(t.Context(), s.dir, app.Options{Now: now, Clock: func() time.Time { return now }, Log: slog.New(slog.DiscardHandler)}); err != nil {
			t.Fatal(err)
		}
		return server.Counts().Queries > before
	}
	got := []bool{looks(0)}
	execute(t, w, "INSERT INTO "+w.Schema+".orders VALUES (DATE '2027-01-14')")
	if got = append(got, looks(14*time.Minute), looks(15*time.Minute), looks(time.Hour)); !slices.Equal(got, []bool{true, false, true, false}) {
		t.Errorf("it looked: %v", got)
	}
	if sources := must(s.viewOf().Sources(t.Context()))(t); sources[0].LastArrived == nil || !sources[0].LastArrived.Equal(fixture.Now.Add(15*time.Minute)) {
		t.Errorf("%+v", sources)
	}
}

func TestSmallFilesAreSentToAWarehouse(t *testing.T) {
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		execute(t, w, "CREATE SCHEMA "+w.Schema, "CREATE TABLE "+w.Schema+".orders AS SELECT * FROM (VALUES ('007', 10), ('7', 20), ('8', 40)) AS v (shop, amount)")
		s := newSite(t, fmt.Sprintf(`-- noctua.yaml --
engine: %s
timezone: America/New_York
sources:
  orders: {table: %s.orders, subjects: {shop: shop}}
  shops: {file: shops.csv, describes: {shop: id}, dimensions: [region, open]}
  plan: {file: plan.csv, time: at, complete: all}
  none: {file: none.parquet}
  large: {file: large.parquet}
metrics:
  amount: {source: orders, agg: sum, of: amount}
  planned: {source: plan, agg: sum, of: Planned Amount}
  spoilt: {source: plan, agg: sum, of: spoilt}
  none: {source: none, agg: count}
  large: {source: large, agg: count}
-- shops.csv --
id,region,open
007,Côte d'Azur \ 100%%,yes
7,,no
-- plan.csv --
at,Planned Amount,spoilt
2026-03-02T04:59:59Z,"$1,200.50",1
2026-03-02T05:00:00Z,$3,two
-- none.parquet.sql --
SELECT 1 AS n WHERE false
-- large.parquet.sql --
SELECT * FROM range(%d)
`, w.URL, w.Schema, engine.MaxSentRows+1))
		for query, want := range map[string]string{
			`{"metrics": ["amount"], "by": ["region"]}`: `[{"region":"Côte d'Azur \\ 100%","amount":10},{"region":null,"amount":60}]`,
			`{"metrics": ["amount"], "where": "open"}`:  `[{"amount":10}]`,
			`{"metrics": ["planned"], "grain": "day"}`:  `[{"date":"2026-03-01","planned":1200.5,"partial":false},{"date":"2026-03-02","planned":3,"partial":false}]`,
			`{"metrics": ["none"]}`:                     `[{"none":0}]`,
		} {
			if a := s.ask("POST", "/api/v1/query", query); gjson.Get(a.body, "rows|@ugly").Raw != want {
				t.Errorf("%s gave %s", query, a.body)
			}
		}
		s.expect(s.ask("POST", "/api/v1/query", `{"metrics": ["spoilt"]}`), 422, "plan.csv:3")
		s.expect(s.ask("POST", "/api/v1/query", `{"metrics": ["large"]}`), 422, "large.parquet is too large to send")
		s.rewrite("plan.csv", strings.NewReplacer("$3", "$4").Replace)
		s.expectTotal("planned", 1204.5)
	})
}

var (
	pageLinks = regexp.MustCompile(`(?:href|data-part)="(/[^"#]*)`)
	origins   = regexp.MustCompile(`(?m)^( +(file|table): |engine: |#).*\n`)
)

func TestTheDemoOnWarehouses(t *testing.T) {
	options := app.Options{Now: fixture.Now}
	fixture.EachWarehouse(t, func(t *testing.T, w fixture.Warehouse) {
		dir := t.TempDir()
		must(demo.Write(t.Context(), dir, calendar.DateOf(fixture.Now, time.UTC), func(string, int64, int64) {}))(t)
		if err := w.Move(t.Context(), must(configs.Load(dir))(t)); err != nil {
			t.Fatal(err)
		}
		definitions := filepath.Join(dir, configs.FileName)
		if err := os.WriteFile(definitions, append(must(os.ReadFile(definitions))(t), "scratch: "+w.Schema+"\n"...), 0o666); err != nil {
			t.Fatal(err)
		}
		t.Run("init guesses as it does from files", func(t *testing.T) {
			var files, tables []string
			for _, source := range must(configs.Load(dir))(t).Sources.All() {
				files, tables = append(files, "data/"+source.Name+".parquet"), append(tables, w.Schema+"."+source.Name)
				execute(t, w, "CREATE VIEW "+w.Schema+"."+source.Name+" AS SELECT * FROM "+source.Table.Value)
			}
			fromFiles := must(app.Init(t.Context(), dir, "", files, app.Reading{}, "", options))(t)
			fromTables := must(app.Init(t.Context(), dir, w.URL, tables, app.Reading{}, "", options))(t)
			if got, want := origins.ReplaceAll(fromTables.YAML, nil), origins.ReplaceAll(fromFiles.YAML, nil); !slices.Equal(got, want) {
				t.Errorf("from tables:\n%s\nfrom files:\n%s", got, want)
			}
		})
		t.Run("check", func(t *testing.T) {
			if checkup := must(app.Check(t.Context(), dir, options))(t); len(checkup.Sources) != 7 {
				t.Errorf("%+v", checkup)
			}
		})
		t.Run("every kind of page", func(t *testing.T) {
			s, seen := siteOver(t, dir, func(s *siteSettings) { s.limits.Queries.Time = 10 * time.Minute }), map[string]bool{"/refresh": true}
			queue := []string{
				"/", "/sources", "/interactions", "/power?metrics=bookers&metrics=gbv&subject=guest", "/metrics/search_to_book",
				"/explore/result?metric=gbv&metric=bookers&by=guest.country&grain=week", "/explore/values?metric=gbv&dimension=channel",
			}
			named := regexp.MustCompile(`^(/(?:experiments|reports|metrics)/)[^/]+`)
			for ; len(queue) > 0; queue = queue[1:] {
				path, _, _ := strings.Cut(queue[0], "?")
				if kind := named.ReplaceAllString(path, "$1"); !seen[kind] && !strings.HasPrefix(path, "/a") {
					seen[kind] = true
					a := s.ask("GET", queue[0], "")
					if words := wordsOf(a.body); a.status != http.StatusOK || regexp.MustCompile(`(?i)cannot be (worked|scored|read)|Source \w+ failed`).MatchString(words) {
						t.Errorf("%s: %d %.1500s", queue[0], a.status, words)
					}
					for _, link := range pageLinks.FindAllStringSubmatch(a.body, -1) {
						queue = append(queue, html.UnescapeString(link[1]))
					}
				}
			}
			if len(seen) < 20 {
				t.Errorf("only these were reached: %v", seen)
			}
		})
	})
}

func TestInitWritesNoPassword(t *testing.T) {
	w := fixture.NewWarehouse(testservers.URL(t, testservers.Postgres), t.TempDir())
	execute(t, w, "CREATE SCHEMA "+w.Schema, "CREATE TABLE "+w.Schema+".orders AS SELECT 5 AS amount")
	secret := strings.Replace(w.URL, "@", ":hunter2@", 1)
	for _, variable := range []string{"WAREHOUSE_URL", "SHOP_DATABASE"} {
		draft := must(app.Init(t.Context(), fixture.Dir(t, "-- plan.csv --\ntarget\n5\n"), secret, []string{w.Schema + ".orders", "plan.csv"}, app.Reading{}, "", app.Options{Now: fixture.Now}))(t)
		if text := fmt.Sprint(string(draft.YAML), draft.Cautions); strings.Contains(text, "hunter2") || !strings.Contains(text, "\nengine: ${"+variable+"}\n") {
			t.Error(text)
		}
		t.Setenv("SHOP_DATABASE", secret)
	}
}
