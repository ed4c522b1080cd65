package web

import (
	_ "embed"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/store"
)

//go:embed testdata/closed.txtar
var closedProject string

var canary = regexp.MustCompile(`(?i).{0,80}(canary|987,?654|987\.\dk|988k|staff\.csv).{0,80}`)

func (s *site) viewOf(groups ...string) *app.View {
	s.t.Helper()
	view, err := s.service.View(s.t.Context(), app.Visitor{Role: app.Editor, Groups: groups})
	if err != nil {
		s.t.Fatal(err)
	}
	return view
}

func namesIn(p *configs.Project) (names []string) {
	for _, source := range p.Sources.All() {
		names = append(append(names, source.Name), source.Dimensions.Names()...)
	}
	return slices.Concat(names, p.Metrics.Names(), p.Experiments.Names(), p.Reports.Names())
}

func TestWhatRestsOnAClosedSourceIsHidden(t *testing.T) {
	s := newSite(t, closedProject)
	want := strings.Fields("orders shop buyers country log cookies doubled  orders french own_level doubled  open  open open_roundup")
	if got := namesIn(s.viewOf("Finance", "sales").Project); !slices.Equal(got, want) {
		t.Errorf("an outsider sees %v", got)
	}
	if board := s.viewOf("board"); board.SeesEverything() || !slices.Contains(namesIn(board.Project), "canary_sql") || slices.Contains(namesIn(board.Project), "canary_target") {
		t.Errorf("the board sees %v", namesIn(board.Project))
	}
	outsider, insider := []string{"Authorization", s.token("out", app.Viewer)}, []string{"Authorization", s.token("in", app.Viewer, "finance")}
	for metric, total := range map[string]float64{"orders": 2, "french": 1, "own_level": 1, "doubled": 16} {
		s.expectTotal(metric, total, outsider...)
	}
	s.expectTotal("canary_column", 987654, insider...)
	s.expect(s.ask("POST", "/api/v1/query", `{"metrics": ["canary_column"]}`, outsider...), 400, "unknown metric")
	for _, path := range []string{"/api/v1/reports/open", "/api/v1/reports/open_roundup", "/api/v1/experiments/open/scorecard"} {
		if some, all := s.get(path, outsider...), s.get(path, insider...); some != all {
			t.Errorf("%s is\n%s\nfor an outsider, but\n%s", path, some, all)
		}
	}
}

func TestLineage(t *testing.T) {
	s := newSite(t, closedProject)
	for definition, want := range map[string]string{
		"metric own_level": "orders", "metric french": "orders buyers", "metric orders": "orders canary_plan", "metric canary_converts": "orders canary_staff",
		"metric canary_sql": "canary_sql_of_sql canary_sql canary_staff", "metric canary_path": "canary_path unresolved",
		"experiment open": "log orders buyers", "experiment canary_linked": "cookies orders canary_links", "experiment canary_activation": "log orders canary_staff",
		"report open": "orders buyers", "report canary_target": "orders canary_plan", "report open_roundup": "log orders buyers",
	} {
		kind, name, _ := strings.Cut(definition, " ")
		lineage, err := s.viewOf("finance").Lineage(t.Context(), kind, name)
		if lineage.Unresolved {
			lineage.Sources = append(lineage.Sources, "unresolved")
		}
		if got := strings.Join(lineage.Sources, " "); got != want || err != nil {
			t.Errorf("%s rests on %q, want %q: %v", definition, got, want, err)
		}
	}
}

func TestANewFileCanCloseASource(t *testing.T) {
	s := newSite(t, tokensOnly+`sources:
  pay: {file: data/pay*.csv, access: [finance]}
  year: {file: data/*2027.csv}
metrics:
  year: {source: year, agg: sum, of: amount}
-- data/pay2026.csv --
amount
100
-- data/sales2027.csv --
amount
3
`)
	outsider := s.token("out", app.Viewer)
	s.expectTotal("year", 3, "Authorization", outsider)
	s.rewrite("data/pay2027.csv", func(string) string { return "amount\n200\n" })
	s.expect(s.ask("POST", "/api/v1/query", `{"metrics": ["year"]}`, "Authorization", outsider), 400, "unknown metric")
}

func TestFaultsGiveNothingAway(t *testing.T) {
	s := newSite(t, closedProject)
	outsider, insider := s.token("out", app.Viewer), s.token("in", app.Viewer, "finance")
	s.rewrite("noctua.yaml", strings.NewReplacer("orders / canary_pay", "orders / canary_paid").Replace)
	s.expect(s.ask("GET", "/reports/open", "", "Authorization", insider), 200, "canary_paid")
	if page := s.get("/reports/open", "Authorization", outsider); canary.MatchString(page) || !strings.Contains(page, "have errors") {
		t.Errorf("an outsider sees %q, or no warning", canary.FindString(page))
	}
}

func TestFaultsOfPastRunsGiveNothingAway(t *testing.T) {
	s := newSite(t, strings.NewReplacer("shop], deliver", "shop], where: canary_alia, deliver", "assignments: {variant: arm}}\n  cookies",
		"assignments: {variant: arm}, dimensions: {canary_alias: buyer.level}}\n  cookies", "[open], periods: [mtd]", "[open], periods: [mtd], deliver: [{file: out/u.csv}]").Replace(closedProject))
	for _, job := range []store.Job{{Kind: "report", Name: "open_roundup"}, {Kind: "experiment", Name: "open"}} {
		for groups, leaks := range map[string]bool{"finance": true, "sales": false} {
			view := s.viewOf(groups)
			run, err := view.Deliver(t.Context(), app.Delivery{Job: job, AsOf: new(view.Today() - 5)})
			told := fmt.Sprint(err)
			if err == nil {
				told = run.Error
				if edition, err := view.Edition(t.Context(), run.ID); err == nil {
					told += string(edition.Result)
				}
			}
			if strings.Contains(told, "canary_alias") != leaks {
				t.Errorf("%s is told of %v: %s", groups, job, told)
			}
		}
	}
}

// call is one request to a route.
type call struct{ method, path, body string }

// calls returns requests to every route, with names in each place that takes one.
func (s *site) calls(metric, dimension, kind, job, run string) (calls []call) {
	query := url.Values{"metric": {metric}, "metrics": {metric}, "by": {dimension}, "dimension": {dimension}}
	bodies := []string{"as_of=2027-01-10", "{}", `{"context": {"targetingKey": "1"}}`, fmt.Sprintf(`{"search": %q}`, metric), fmt.Sprintf(`{"kind": %q, "name": %q}`, kind, job)}
	for _, rest := range []string{"", `, "by": ["%s"]`, `, "where": "%s = 'x'"`, `, "dimension": "%s"`, `, "filters": [{"dimension": "%s", "values": ["x"]}]`} {
		bodies = append(bodies, fmt.Sprintf(`{"metrics": [%q]%s}`, metric, strings.Replace(rest, "%s", dimension, 1)))
	}
	for _, route := range s.handler.(*gin.Engine).Routes() {
		name := job
		if strings.Contains(route.Path, "/metrics/") || strings.Contains(route.Path, "/sources/") {
			name = metric
		}
		path := strings.NewReplacer(":name", name, ":kind", kind, ":key", job, ":id", run, ":node", kind+"%3A"+job).Replace(route.Path)
		switch {
		case strings.ContainsAny(path, ":*"):
			s.t.Fatalf("%s has a parameter that this test cannot fill in", route.Path)
		case slices.Contains([]string{"/assets/:name", "/-/healthy"}, route.Path):
		case strings.Contains(route.Path, ":node") || strings.Contains(route.Path, ":kind/:key"): // which take no other name
			if strings.HasSuffix(path, "/list") {
				path += "?of=inputs"
			}
			calls = append(calls, call{route.Method, path, map[bool]string{true: "{}"}[route.Method == http.MethodPost]})
		case route.Method == http.MethodGet && strings.HasPrefix(path, "/api/"): // which refuses a parameter that it does not take
			calls = append(calls, call{route.Method, path, ""}, call{route.Method, path + "?by=" + dimension, ""}, call{route.Method, path + "?name=" + job, ""})
		case route.Method == http.MethodGet:
			calls = append(calls, call{route.Method, path, ""}, call{route.Method, path + "?" + query.Encode(), ""}, call{route.Method, path + "?name=" + job + "&q=" + metric, ""})
		default:
			for _, body := range bodies {
				calls = append(calls, call{route.Method, path, body})
			}
		}
	}
	return calls
}

func (s *site) send(c call, headers ...string) answer {
	s.t.Helper()
	contentType := "application/x-www-form-urlencoded"
	if strings.HasPrefix(c.body, "{") {
		contentType = "application/json"
	}
	return s.ask(c.method, c.path, c.body, append(headers, "Content-Type", contentType)...)
}

// deliverBoth makes run 1 of an open report, and run 2 of a hidden one.
func (s *site) deliverBoth() {
	for _, name := range []string{"open", "canary_report"} {
		if _, err := s.viewOf("finance").Deliver(s.t.Context(), app.Delivery{Job: store.Job{Kind: "report", Name: name}}); err != nil {
			s.t.Fatal(err)
		}
	}
}

func TestEveryRouteNeedsSignInAndHasThePolicy(t *testing.T) {
	s := newSite(t, closedProject)
	for _, c := range append(s.calls("orders", "shop", "report", "open", "1"), call{"GET", "/nothing", ""}, call{"GET", "/reports/", ""}) {
		a := s.send(c)
		if policy := a.header.Get("Content-Security-Policy"); a.status != http.StatusUnauthorized || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%v: status %d, policy %q", c, a.status, policy)
		}
	}
	s.get("/-/healthy")
}

func TestNoRouteChangesAnythingForAViewerOrAnotherSite(t *testing.T) {
	s := newSite(t, closedProject)
	s.deliverBoth()
	viewer, editor := s.token("viewer", app.Viewer, "finance"), s.token("editor", app.Editor, "finance")
	state := func() string {
		text := s.get("/api/v1/runs", "Authorization", editor)
		_ = filepath.WalkDir(filepath.Join(s.dir, "out"), func(path string, entry fs.DirEntry, _ error) error {
			info, err := entry.Info()
			text += fmt.Sprintln(path, info.ModTime(), err)
			return nil
		})
		return text
	}
	before, calls := state(), s.calls("orders", "shop", "report", "open", "1")
	for _, c := range calls {
		if c.method == http.MethodGet { // which another site can make a browser send
			s.send(c, "Authorization", editor, "Sec-Fetch-Site", "cross-site")
			continue
		}
		s.send(c, "Authorization", viewer)
		for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.test"}} {
			s.expect(s.send(c, "Authorization", editor, from[0], from[1]), 403, "another site")
		}
	}
	if after := state(); after != before {
		t.Errorf("it was\n%s\nand is\n%s", before, after)
	}
	for _, c := range []call{{"POST", "/reports/open/deliver", "as_of=2027-01-10"}, {"POST", "/api/v1/runs", `{"kind": "report", "name": "open"}`}} {
		before := state()
		if s.send(c, "Authorization", editor); state() == before || !slices.Contains(calls, c) {
			t.Errorf("%v was not tried, or changes nothing for an editor either", c)
		}
	}
}

func TestNoRouteGivesAwayAClosedSource(t *testing.T) {
	s := newSite(t, closedProject)
	s.deliverBoth()
	outsider, insider := s.token("out", app.Editor), s.token("in", app.Viewer, "finance")
	// The insider goes first, and so fills the cache.
	seen := 0
	for _, c := range s.calls("orders", "shop", "report", "open", "1") {
		if canary.MatchString(s.send(c, "Authorization", insider).body) {
			seen++
		}
		if a := s.send(c, "Authorization", outsider); canary.MatchString(a.body) || a.status >= 500 {
			t.Errorf("%v: status %d: %q", c, a.status, canary.FindString(a.body))
		}
	}
	if seen < 20 {
		t.Errorf("only %d answers show an insider a canary", seen)
	}
	// A target, a joined dimension and the closed source's own table are each one step from these.
	for _, node := range []string{"metric/orders", "source/orders", "source/buyers", "dimension/shop", "table/file%2Fbuyers.csv"} {
		inAPI := "/api/v1/nodes/" + strings.Replace(node, "/", ":", 1)
		for _, path := range []string{"/catalog/" + node, "/catalog/" + node + "/about", inAPI, inAPI + "/lineage", inAPI + "/list?of=downstream"} {
			if leak := canary.FindString(s.get(path, "Authorization", outsider)); leak != "" {
				t.Errorf("%s: %q", path, leak)
			}
		}
	}
	// What is hidden must answer as what was never defined.
	unknown := strings.NewReplacer("canary_pay", "canary_paz", "canary_band", "canary_banz", "canary_goal", "canary_goaz", "canary_report", "canary_reporz", "runs/2", "runs/999", "run 2", "run 999")
	for _, c := range slices.Concat(s.calls("canary_pay", "shop", "report", "canary_report", "2"), s.calls("orders", "canary_band", "experiment", "canary_goal", "2")) {
		other := call{c.method, unknown.Replace(c.path), unknown.Replace(c.body)}
		if other == c || strings.HasPrefix(c.path, "/-/") {
			continue
		}
		if hidden, never := s.send(c, "Authorization", outsider), s.send(other, "Authorization", outsider); hidden.status != never.status || unknown.Replace(hidden.body) != never.body {
			t.Errorf("%v: status %d, where an unknown name gives %d: %q", c, hidden.status, never.status, canary.FindAllString(hidden.body, 3))
		}
	}
}
