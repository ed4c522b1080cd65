package web

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/store"
)

const (
	rawTable    catalog.ID = "table:hive/raw.stays"
	staysTable  catalog.ID = "table:hive/core.stays_daily"
	oldTable    catalog.ID = "table:hive/raw.leads"
	staysBoard  catalog.ID = "dashboard:tableau/stays"
	growthTeam  catalog.ID = "team:growth"
	ana, ben    catalog.ID = "person:ana+data@example.com", "person:ben@example.com"
	staysPath              = "/catalog/table/hive%2Fcore.stays_daily"
	staysInAPI             = "/api/v1/nodes/table:hive%2Fcore.stays_daily"
	markupProbe            = `"'><b id=probe>`
)

// lodging is what another tool knows: a job makes a table from a raw one, and a dashboard and a post rest on that.
func lodging() catalog.Snapshot {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 10))) // a buffer takes all
	now, job := fixture.Now, catalog.ID("job:airflow/load_stays")
	return catalog.Snapshot{Origin: "lodging", Nodes: []catalog.Node{
		{ID: staysTable, Description: "One row per **night**", Owners: []catalog.ID{growthTeam}, Tags: []string{"core"}, Status: catalog.Certified, Updated: now.Add(-3 * time.Hour),
			Rows: new(int64(1234)), FirstDay: "2026-01-01", LastDay: "2027-01-14", Definition: "SELECT day\nFROM raw.stays", AllColumns: true, Columns: []catalog.Column{
				{Name: "market", Type: "text", Profile: &catalog.Profile{Rows: 1000, Nulls: 1, Distinct: 2, Top: []catalog.Bar{{Label: "Lisbon", Rows: 750}, {Label: "Porto", Rows: 249}}}},
				{Name: "price", Type: "double", Profile: &catalog.Profile{Rows: 1000, Min: "10", Max: "90", Histogram: []catalog.Bar{{Label: "10 to 50", Rows: 800}, {Label: "50 to 90", Rows: 200}}}},
			}},
		{ID: rawTable, Owners: []catalog.ID{ben}, Updated: now.AddDate(-1, 0, 0)},
		{ID: job},
		{ID: staysBoard, Name: "Stays overview", Thumbnail: picture.Bytes(), URL: "https://tableau.example.com/stays"},
		{ID: "post:posts/why", Name: "Why stays fell", Body: "# Summary\nIt *rained*."},
		{ID: ana, Name: "Ana Lima", Email: "ana+data@example.com"}, {ID: ben, Name: "Ben Okoro", Left: true}, {ID: growthTeam, Name: "Growth"},
		{ID: oldTable, Owners: []catalog.ID{ben}},
	}, Edges: []catalog.Edge{
		{From: job, Relation: catalog.DerivedFrom, To: rawTable}, {From: job, Relation: catalog.Produces, To: staysTable},
		{From: staysBoard, Relation: catalog.DerivedFrom, To: staysTable}, {From: "post:posts/why", Relation: catalog.DerivedFrom, To: staysTable},
		{From: ana, Relation: catalog.MemberOf, To: growthTeam}, {From: ben, Relation: catalog.MemberOf, To: growthTeam}, {From: growthTeam, Relation: catalog.Pins, To: staysBoard},
	}, Reads: []catalog.Read{{Node: staysTable, Person: ana, At: now.Add(-time.Hour), Count: 7}, {Node: oldTable, Person: ana, At: now.AddDate(0, 0, -100)}}}
}

// take imports a snapshot, as another process would.
func (s *site) take(snapshot catalog.Snapshot) *site {
	s.t.Helper()
	state, err := store.Open(s.t.Context(), filepath.Join(s.dir, app.StateDir))
	if err != nil {
		s.t.Fatal(err)
	}
	defer state.Close() //nolint:errcheck // the write has ended
	c, err := catalog.Open(state, func() time.Time { return fixture.Now })
	if err == nil {
		defer c.Close() //nolint:errcheck // likewise
		_, err = c.Replace(s.t.Context(), snapshot, true)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return s
}

// form sends fields, given as names and values in turn, and returns the page that they lead to.
func (s *site) form(path string, fields ...string) string {
	s.t.Helper()
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	a := s.send(call{http.MethodPost, path, values.Encode()})
	s.expect(a, http.StatusOK, "")
	return a.body
}

func (s *site) lacks(body string, phrases ...string) {
	s.t.Helper()
	for _, phrase := range phrases {
		if words := wordsOf(body); strings.Contains(words, phrase) {
			s.t.Errorf("%q is in: %s", phrase, words)
		}
	}
}

func TestTheCatalogsPages(t *testing.T) {
	t.Parallel()
	s := newSite(t, publishingShop).take(lodging())
	for path, phrases := range map[string][]string{
		"/search?q=stays_daily":                         {"stays_daily Certified hive · core", "Owned by Growth Updated 3 hours ago 1 reader in 28 days"},
		"/search?q=stays&kind=dashboard":                {"Tables 2", "Dashboards 1", "Stays overview"},
		"/search?q=reveneu":                             {"These are the results for revenue", "Revenue"},
		"/search?q=zzzzzz":                              {"Nothing matches “zzzzzz”"},
		"/search/suggestions?q=stays_d":                 {"table stays_daily"},
		"/catalog":                                      {"stays_daily", "Growth", "core 1"},
		"/catalog/unread?kind=table":                    {"leads hive · raw table Ben Okoro Has left 7 Oct 2026"},
		"/catalog/post/posts%2Fwhy":                     {"Summary It rained"},
		"/catalog/person/ana+data@example.com":          {"Ana Lima", "In Growth", "stays_daily Certified table · hive · core 7 reads"},
		"/catalog/person/ben@example.com":               {"Ben Okoro has left", "Owns stays"},
		"/catalog/team/growth":                          {"Pinned dashboard Stays overview", "Popular here", "Ben Okoro Has left"},
		"/catalog/team/growth/list?of=members":          {"Ana Lima"},
		"/catalog/metric/revenue":                       {"Defined as"},
		"/catalog/metric/revenue/preview":               {"75"},
		"/catalog/report/daily/preview":                 {"Revenue 75", "Next edition in"},
		"/catalog/metric/revenue/about":                 {"Set in noctua.yaml:4", "orders", "daily"},
		"/catalog/source/orders/freshness":              {"Payments team"},
		staysPath + "/lineage?steps=1":                  {"Upstream load_stays job · airflow 1 step Downstream"},
		nodePath(catalog.ColumnID(staysTable, "price")): {"Range 10 to 90", "10 to 50 80%"},
		staysPath: {
			"One row per night From lodging", "Lisbon 75% Porto 25% 2 distinct · <1% blank", "Rows 1,234", "2026-01-01 to 2027-01-14", "Produced by load_stays",
			"Source SQL SELECT day", "Ana Lima 7 reads", "Why stays fell",
		},
	} {
		s.says(s.get(path), phrases...)
	}
	if a := s.ask("GET", nodePath(staysBoard)+"/thumbnail", ""); a.header.Get("Content-Type") != "image/png" || !strings.HasPrefix(a.body, "\x89PNG") {
		t.Errorf("the thumbnail is %v", a)
	}
	for path, status := range map[string]int{
		"/catalog/table/none": 404, "/catalog/none/none": 404, "/search?kind=tabel": 400, "/search?page=0": 400, staysPath + "/list?of=x": 400,
		staysPath + "/lineage?steps=21": 400, staysPath + "/lineage?direction=up": 400, staysPath + "/thumbnail": 404, staysPath + "?page=9": 200,
	} {
		s.expect(s.ask("GET", path, ""), status, "")
	}
}

func TestAnEditOutlastsAnImportAndShowsItsConflict(t *testing.T) {
	t.Parallel()
	s := newSite(t, publishingShop).take(lodging())
	s.says(s.form(staysPath+"/edit", "description", "Paid nights only\r\n"), "Paid nights only Edited by", "over what lodging says")
	s.says(s.form(staysPath+"/edit", "owners", "team:growth\r\n Ana Lima \r\n\r\n", "tags", "gold\nfinance"), "Ana Lima", "gold", "finance")
	s.says(s.form(nodePath(catalog.ColumnID(staysTable, "price"))+"/edit", "description", "In euros", "back", "columns"), "price double In euros")
	s.says(s.form(staysPath+"/edit", "status", "deprecated", "status_note", "Use nights"), "Deprecated Use nights")
	changed := lodging()
	changed.Nodes[0].Description, changed.Nodes[0].Definition = "One row per stay", "SELECT day\nFROM raw.nights"
	s.says(s.take(changed).get(staysPath), "Paid nights only", "lodging has changed since this edit One row per stay", "In euros")
	if page := s.get(staysPath + "/history"); !strings.Contains(page, "<span>SELECT day</span><del>FROM raw.stays</del><ins>FROM raw.nights</ins>") {
		t.Errorf("the history is %s", wordsOf(page))
	}
	page := s.form(staysPath+"/edit", "description", "Paid nights only", "revert", "description")
	s.says(page, "One row per stay From lodging")
	s.lacks(page, "since this edit")

	changed.Nodes[0].Definition, changed.Nodes[2].Definition = "", "INSERT INTO stays_daily"
	s.says(s.take(changed).get(staysPath), "Source SQL INSERT INTO stays_daily")

	s.expect(s.send(call{"POST", "/catalog/metric/revenue/edit", "description=x"}), http.StatusConflict, "noctua.yaml:4")
	s.form("/catalog/metric/revenue/edit", "status", "certified")
	s.take(catalog.Snapshot{Origin: "loads", Nodes: []catalog.Node{{ID: "source:orders", Updated: fixture.Now.Add(-5 * time.Hour), Supplement: true}}})
	s.says(s.get("/catalog/metric/revenue/standing"), "Certified No owner Updated 5 hours ago")

	s.form(staysPath+"/pin", "team", string(growthTeam))
	s.form("/catalog/metric/revenue/pin", "team", string(growthTeam), "position", "1")
	s.form(nodePath(staysBoard)+"/pin", "team", string(growthTeam), "remove", "true")
	if pins := gjson.Get(s.get("/api/v1/nodes/team:growth/list?of=pins"), "nodes.#.name|@ugly").Raw; pins != `["revenue","stays_daily"]` {
		t.Errorf("the pins are %s", pins)
	}
}

func TestAViewerFollowsAndAsksButChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, tokensOnly+"sources: {}\n").take(lodging())
	viewer := []string{"Authorization", s.token("viewer", app.Viewer)}
	for _, c := range []call{
		{"POST", staysPath + "/edit", "description=x"}, {"POST", staysPath + "/pin", "team=team:growth"},
		{"POST", staysInAPI, `{"status": "deprecated"}`}, {"POST", "/api/v1/nodes/team:growth/pins", `{"node": "table:hive/raw.stays"}`},
	} {
		s.expect(s.send(c, viewer...), http.StatusForbidden, "only an editor")
	}
	s.expect(s.send(call{"POST", staysPath + "/follow", "follow=true"}, viewer...), http.StatusOK, "Following")
	page := s.send(call{"POST", staysPath + "/ask", "note=Which+currency"}, viewer...).body
	s.says(page, "viewer asked for a description just now: Which currency")
	s.lacks(page, "Edit", "Status Certified Checked", "Ask for")
}

func TestTheCatalogsTextStaysText(t *testing.T) {
	t.Parallel()
	id, person := catalog.ID("table:s3/"+markupProbe), catalog.ID("person:"+markupProbe)
	text := markupProbe + " [a](javascript:probe)"
	s := newSite(t, publishingShop).take(catalog.Snapshot{Origin: markupProbe, Nodes: []catalog.Node{{
		ID: id, Label: markupProbe, Description: text, Body: text, Tags: []string{markupProbe}, Owners: []catalog.ID{person}, URL: "javascript:probe", Definition: markupProbe,
		Status: catalog.Deprecated, StatusNote: text, Properties: map[string]string{markupProbe: markupProbe}, File: markupProbe,
		Columns: []catalog.Column{{Name: markupProbe, Type: markupProbe, Description: text, Profile: &catalog.Profile{Rows: 1, Min: markupProbe, Top: []catalog.Bar{{Label: markupProbe, Rows: 1}}}}},
	}}, Edges: []catalog.Edge{{From: id, Relation: catalog.DerivedFrom, To: "metric:revenue"}}})
	s.form(nodePath(id)+"/ask", "note", text)
	s.form(nodePath(id)+"/edit", "description", "</textarea>"+text)
	for _, path := range []string{
		nodePath(id), nodePath(id) + "/lineage", nodePath(id) + "/history", nodePath(person), nodePath(catalog.ColumnID(id, markupProbe)), "/catalog",
		"/search?q=probe", "/search/suggestions?q=probe", "/search?q=" + url.QueryEscape("'><b id=probe>"), "/catalog/metric/revenue/about",
	} {
		if page := s.get(path); strings.Contains(page, "<b id=probe") || strings.Contains(page, `href="javascript`) || !strings.Contains(page, "&lt;b id=probe&gt;") {
			t.Errorf("%s is %s", path, page)
		}
	}
}

func TestAMetricsPageHasTheExperimentsThatMovedIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, experimentsProject)
	// 4 buyers in 10 against 3. The other two have not started, or fail their sample ratio.
	s.says(s.get("/metrics/buyers/moves"), "checkout treatment", "+33.3%", "better", "With no result to trust: skewed , later")
	if found := gjson.Parse(s.get("/api/v1/metrics/complaints/moves")); found.Get("moved.#").Int() != 0 || found.Get("unclear.0.experiment.name").Str != "checkout" {
		t.Errorf("complaints has %.600s", found.Raw)
	}
}

// callCatalog holds each of the catalog's operations to the OpenAPI document.
func (c *contract) callCatalog() {
	c.take(lodging())
	const stays = "/nodes/table:hive%2Fcore.stays_daily"
	for _, ask := range []struct {
		status                  int
		path, body, field, want string
	}{
		{200, "/search?q=stays_daily", "", "results.0.id", string(staysTable)},
		{200, "/search?q=stays&kind=table&limit=1&page=2", "", "total", "2"},
		{200, "/search?q=zzzzzz", "", "results.#", "0"},
		{400, "/search?limit=1001", "", "error.code", "invalid"},
		{200, "/search/suggestions?q=stays_d", "", "results.0.name", "stays_daily"},
		{200, "/catalog", "", "teams.0.name", "Growth"},
		{200, "/unread?kind=table", "", `nodes.#(name=="leads").id`, string(oldTable)},
		{200, "/catalog/table/CORE.stays_daily", "", `edges.#(relation=="produces").from`, "job:airflow/load_stays"},
		{404, "/catalog/table/none", "", "error.code", "not_found"},
		{200, "/nodes/" + string(ana), "", "name", "Ana Lima"},
		{200, stays, "", "columns.0.profile.top.0.label", "Lisbon"},
		{200, stays + "/surroundings", "", "readers.0.reads", "7"},
		{200, stays + "/list?of=used_by", "", "total", "2"},
		{200, stays + "/lineage?direction=upstream", "", "nodes.#(depth==-2).id", string(rawTable)},
		{200, stays + "/follow", `{"follow": true}`, "following", "true"},
		{200, stays + "/ask", `{"note": "Why?"}`, "told.#.name|@ugly", `["Growth","Ana Lima"]`},
		{200, stays + "/ask", `{}`, "told.#", "0"},
		{200, stays, `{"tags": ["gold"], "status": ""}`, "tags.0", "gold"},
		{400, stays, `{"status": "good"}`, "error.code", "invalid"},
		{409, "/nodes/metric:revenue", `{"tags": []}`, "error.code", "conflict"},
		{200, stays + "/history", "", `changes.#(field=="tags").new`, "gold"},
		{200, "/nodes/dashboard:tableau%2Fstays/thumbnail", "", "media_type", "image/png"},
		{200, "/nodes/team:growth/pins", `{"node": "metric:revenue", "position": 1}`, "nodes.0.name", "revenue"},
		{200, "/inbox", "", "total", "0"},
		{200, "/inbox/read", `{"through": 1}`, "unread", "0"},
		{200, "/metrics/revenue/moves", "", "unclear.0.result.metric", "revenue"},
	} {
		if got := gjson.Get(c.call(ask.status, apiRoot+ask.path, ask.body).body, ask.field); got.String() != ask.want {
			c.t.Errorf("%s: %s is %q, not %q", ask.path, ask.field, got, ask.want)
		}
	}
}
