package web

import (
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// experimentsProject has 2,000 users in each of two variants. Of every 10, 3 buy in the control and 4 in
// the treatment, and 5 in both variants make a complaint. Each order is $50.
const experimentsProject = `-- noctua.yaml --
sources:
  exposures:
    file: exposures.parquet
    time: day
    subjects: {user: id}
    assignments: {experiment: experiment, variant: variant}
    dimensions: [platform]
  orders: {file: orders.parquet, time: day, subjects: {user: id}, owner: Payments, dimensions: [channel]}
  complaints: {file: complaints.parquet, time: day, subjects: {user: id}}
  lost: {file: lost.parquet, subjects: {user: id}}
metrics:
  buyers: {source: orders, agg: distinct, of: id, description: Users with an order, owner: Growth}
  revenue: {source: orders, agg: sum, of: amount}
  complaints: {source: complaints, agg: count, better: lower}
  lost: {source: lost, agg: count}
experiments:
  checkout:
    description: A shorter checkout
    owner: Funnel
    assignments: exposures
    variants: {control: 50, treatment: 50}
    start: 2027-01-01
    end: 2027-01-10
    cuped: off
    goals: [buyers]
    guardrails: [{metric: complaints, margin: 10%}]
    metrics: [revenue]
    dimensions: [platform]
  skewed: {assignments: exposures, key: checkout, variants: {control: 80, treatment: 20}, start: 2027-01-01, end: 2027-01-31, goals: [buyers]}
  later: {assignments: exposures, variants: [control, treatment], start: 2027-03-01, goals: [buyers]}
  broken: {assignments: exposures, key: checkout, variants: [control, treatment], start: 2027-01-01, goals: [lost]}
-- exposures.parquet.sql --
SELECT i AS id, 'checkout' AS experiment, if(i < 2000, 'control', 'treatment') AS variant, DATE '2027-01-01' + (i // 10 % 5)::INT AS day, if(i // 10 % 2 = 0, 'web', 'ios') AS platform FROM range(4000) t(i)
-- orders.parquet.sql --
SELECT i AS id, DATE '2027-01-01' + (i // 10 % 5 + i % 2)::INT AS day, 50 AS amount, 'shop' AS channel FROM range(4000) t(i) WHERE i % 10 < if(i < 2000, 3, 4)
UNION ALL SELECT 9999, DATE '2027-01-14', 50, 'shop'
-- complaints.parquet.sql --
SELECT i AS id, DATE '2027-01-06' AS day FROM range(4000) t(i) WHERE i % 10 < 5 UNION ALL SELECT 9999, DATE '2027-01-14'
`

var (
	markupTags = regexp.MustCompile(`<[^>]*>`)
	partPaths  = regexp.MustCompile(`data-part="([^"]*)"`)
)

// wordsOf returns what a page says, with single spaces.
func wordsOf(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(markupTags.ReplaceAllString(page, " "))), " ")
}

// wantWords checks that a page says some things, in order.
func wantWords(t *testing.T, page string, phrases ...string) {
	t.Helper()
	rest := wordsOf(page)
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("the page lacks %q, or has it too early: %s", phrase, wordsOf(page))
		}
	}
}

// withParts returns a page followed by all of its lazy parts, and theirs.
func (s *site) withParts(path string, headers ...string) string {
	s.t.Helper()
	page := s.get(path, headers...)
	for _, match := range partPaths.FindAllStringSubmatch(page, -1) {
		page += s.withParts(html.UnescapeString(match[1]), partHeader, "1")
	}
	return page
}

func TestExperimentPages(t *testing.T) {
	s := newSite(t, experimentsProject)

	t.Run("the list has state, health and decision, and a fault stays with its experiment", func(t *testing.T) {
		wantWords(t, s.get("/experiments"), "All 4 Running 2 Upcoming 1 Finished 1",
			"skewed Running", "4,000 1 check failed", "Invalid", "broken Running", "Cannot be scored", "lost.parquet",
			"later Upcoming", "The experiment starts on 2027-03-01", "checkout A shorter checkout", "Finished", "4,000", "+33.3%", "Ship treatment")
	})
	t.Run("the list is filtered", func(t *testing.T) {
		names := regexp.MustCompile(`href="/experiments/(\w+)"`)
		for query, want := range map[string]string{"state=finished": "checkout", "q=FUNNEL+shorter": "checkout", "q=buyers&state=running": "skewed", "q=nothing": ""} {
			var got []string
			for _, match := range names.FindAllStringSubmatch(s.get("/experiments?"+query), -1) {
				got = append(got, match[1])
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s lists %v, want %q", query, got, want)
			}
			if got := gjson.Get(s.get("/api/v1/experiments?"+query), "experiments.#.name").Raw; strings.Trim(got, `["]`) != want {
				t.Errorf("for %s the API lists %s, want %q", query, got, want)
			}
		}
	})
	t.Run("the scorecard", func(t *testing.T) {
		page := s.get("/experiments/checkout")
		wantWords(t, page, "Ship treatment", "Health", "control 2,000", "treatment 2,000",
			"Goals", "control 30.0% treatment 40.0% +10.0 pts +33.3%", "better", "Guardrails", "margin 10% · lower is better", "safe",
			"Other metrics", "control 15.0 treatment 20.0", "Company-wide impact", "1,400")
		// More complaints are the harm, so the margin lies right of zero, a fifth of the way to the axis's end at 50%.
		if !strings.Contains(page, `aria-label="From -50% to +50%"`) || !strings.Contains(page, `class="margin" x1="58%"`) {
			t.Errorf("the margin is not at +10%% on an axis to 50%%: %s", page)
		}
		if strings.Contains(page, "Chance to win") {
			t.Error("the Bayesian view shows unasked")
		}
		wantWords(t, s.get("/experiments/checkout?bayes=1"), "Chance to win", "Guardrails", "chance to win 50.0%")
	})
	t.Run("a metric's details", func(t *testing.T) {
		wantWords(t, s.withParts("/experiments/checkout/result?metric=buyers"), "History", "2027-01-01", "2027-01-10", "By platform", "30.0% 40.0%",
			"Users with an order", "Growth", "distinct of id in orders",
			// On the day of exposure only even ids buy: 2 of 10 in both variants. The next day it is 1 against 2.
			"Day 0 20.0% 20.0%", "Day 1 10.0% 20.0%",
			"orders Payments 2027-01-14", "exposures The assignment log", "orders.parquet")
		if sql := s.get("/experiments/checkout/sql?metric=buyers"); strings.Contains(sql, "complaints.parquet") {
			t.Error("a metric's SQL reads another metric's source")
		}
	})
	t.Run("as of a day", func(t *testing.T) {
		page := s.get("/experiments/checkout?as_of=2027-01-02")
		wantWords(t, page, "Running", "as it read at the end of 2027-01-02", "Day 2 of 10", "control 800")
		for _, link := range []string{"/api/v1/experiments/checkout/scorecard?as_of=2027-01-02&amp;format=csv", "/experiments/checkout/result?as_of=2027-01-02&amp;metric=buyers"} {
			if !strings.Contains(page, link) {
				t.Errorf("no link to %s", link)
			}
		}
		wantWords(t, s.get("/experiments/checkout?as_of=2026-12-01"), "Upcoming", "Not started")
	})
	t.Run("an invalid experiment has no colours or verdicts", func(t *testing.T) {
		page := s.withParts("/experiments/skewed")
		wantWords(t, page, "Invalid", "Failed Split", "Do not act on them", "+33.3%")
		_, results, _ := strings.Cut(page, "<h2>Results</h2>")
		if found := regexp.MustCompile(`class="[^"]*\b(good|bad)\b[^"]*"|>better<`).FindString(results); found != "" {
			t.Errorf("its results have %s", found)
		}
	})
	t.Run("interactions", func(t *testing.T) {
		wantWords(t, s.get("/interactions"), "checkout and skewed are not assigned independently", "left out", "lost.parquet")
	})
	t.Run("power", func(t *testing.T) {
		// By the fourth day 1,000 of 3,200 have bought, so the delta is (1.960 + 0.842) × √(0.3125 × 0.6875 × 2 / 1600) = 0.0459,
		// a lift of 14.7%. By the same sum it is 22.7% on the second day and 17.5% on the third.
		wantWords(t, s.get("/power?metrics=buyers&among=exposures&no_cuped=true&as_of=2027-01-04&lift=20%25"), "a lift of 20% takes 3 days", "4 3,200", "+4.59 pts +14.7%")
	})
	t.Run("refusals", func(t *testing.T) {
		for _, c := range []struct {
			path   string
			status int
			words  string
		}{
			{"/experiments/chekout", http.StatusNotFound, `did you mean "checkout"`},
			{"/experiments/checkout?as_of=soon", http.StatusBadRequest, "as_of:"},
			{"/experiments/skewed?as_of=2027-01-16", http.StatusBadRequest, "is in the future; choose 2027-01-15"},
			{"/experiments/checkout/result?metric=none", http.StatusNotFound, "has no result"},
			{"/experiments/broken", http.StatusUnprocessableEntity, "This experiment cannot be scored"},
			{"/experiments?state=done", http.StatusBadRequest, "choose from running"},
			{"/power?lift=3%25", http.StatusBadRequest, "name a metric"},
			{"/power?metrics=buyers&days=many", http.StatusBadRequest, "not a number of days"},
			{"/power?metrics=buyers&power=20%25", http.StatusBadRequest, "`power` must be at least 50%"},
			// amount is a column, and no dimension.
			{"/power?metrics=buyers&among=orders&where=amount>1", http.StatusBadRequest, "`where`"},
			{"/power?metrics=buyers&among=orders&where=channel+in+(select+1)", http.StatusBadRequest, "`where`"},
		} {
			if a := s.ask(http.MethodGet, c.path, ""); a.status != c.status || !strings.Contains(wordsOf(a.body), c.words) {
				t.Errorf("%s: status %d, want %d and %q: %s", c.path, a.status, c.status, c.words, wordsOf(a.body))
			}
		}
	})
}

func TestExperimentPagesKeepTextAsText(t *testing.T) {
	const text = `<img src=x onerror=f()>"'); DROP TABLE t;--&`
	sql := "'" + strings.ReplaceAll(text, "'", "''") + "'" // YAML quotes it the same way
	s := newSite(t, strings.ReplaceAll(`-- noctua.yaml --
sources:
  log: {file: log.parquet, time: day, subjects: {user: id}, assignments: {variant: variant}, dimensions: [place], owner: TEXT}
metrics:
  spend: {source: log, agg: sum, of: spend, label: TEXT, description: TEXT, owner: TEXT}
experiments:
  test: {assignments: log, variants: [control, TEXT, third], goals: [spend], dimensions: [place], description: TEXT, owner: TEXT, tags: [TEXT]}
-- log.parquet.sql --
SELECT i AS id, ['control', TEXT, 'third'][i % 3 + 1] AS variant, DATE '2027-01-01' + (i % 4)::INT AS day, if(i % 5 < 2, TEXT, 'plain') AS place, i % 7 + if(i % 3 = 1, 5, 0) AS spend FROM range(900) t(i)
`, "TEXT", sql))
	check := func(path, page string) {
		t.Helper()
		if strings.Contains(page, "<img src=x") || strings.Contains(page, `f()>"`) {
			t.Errorf("%s has the text as markup: %s", path, page)
		}
	}
	wantWords(t, s.withParts("/experiments/test"), text, "Ship "+text, "By place", text)
	for _, path := range []string{"/experiments", "/experiments/test?bayes=1", "/power?metrics=spend&where=" + url.QueryEscape("place = "+sql)} {
		page := s.withParts(path)
		check(path, page)
		wantWords(t, page, text)
	}
	escaped := url.QueryEscape(text)
	paths := []string{"/experiments/" + url.PathEscape(text), "/experiments?q=" + escaped, "/experiments?state=" + escaped, "/interactions?as_of=" + escaped}
	for _, part := range []string{"", "/result", "/since-exposure", "/lineage", "/sql"} {
		for field := range strings.FieldsSeq("as_of bayes metric variant segments") {
			paths = append(paths, "/experiments/test"+part+"?"+field+"="+escaped+"&metric=spend")
		}
	}
	for field := range strings.FieldsSeq("metrics subject among where split within cap alpha power traffic lift days as_of") {
		paths = append(paths, "/power?"+field+"="+escaped+"&metrics=spend")
	}
	for _, path := range paths {
		a := s.ask(http.MethodGet, path, "")
		if check(path, a.body); a.status >= http.StatusInternalServerError {
			t.Errorf("%s: status %d", path, a.status)
		}
	}
}

func TestExperimentsListKeepsAFaultInTheDataToWhatNeedsIt(t *testing.T) {
	// Only the pass over the data finds that a key of the dimension source is repeated.
	project := strings.NewReplacer(
		"  lost: {file:", "  users: {file: users.csv, describes: {user: id}, dimensions: [country]}\n  lost: {file:",
		"goals: [lost]", "goals: [buyers], dimensions: [user.country]").Replace(experimentsProject)
	s := newSite(t, project+"-- users.csv --\nid,country\n1,FR\n1,DE\n")
	wantWords(t, s.get("/experiments"), "skewed", "Invalid", "broken", "1 warning", "checkout", "Ship treatment")
	wantWords(t, s.get("/experiments/broken"), "Missing: the segments. Source users failed: users.csv:3")
}

func TestExperimentsListShowsDefinitionsWhileResultsArePending(t *testing.T) {
	// With no slot to run in, the results stay pending.
	s := newSite(t, experimentsProject, func(settings *siteSettings) { settings.limits.Analyses.Running = 0 })
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/experiments?state=finished", nil)
	request.RequestURI = ""
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusAccepted || !strings.Contains(string(page), `data-part="/experiments?state=finished"`) {
		t.Fatalf("status %d, error %v: %s", response.StatusCode, err, page)
	}
	wantWords(t, string(page), "Waiting for other work", "checkout A shorter checkout", "Finished", "Working it out")
}

func TestExperimentPagesOfAProjectWithNone(t *testing.T) {
	s := newSite(t, "-- noctua.yaml --\nsources:\n  orders: {file: orders.csv}\n-- orders.csv --\namount\n3\n")
	wantWords(t, s.get("/experiments"), "There are no experiments yet")
	wantWords(t, s.get("/interactions"), "No two experiments ran")
	wantWords(t, s.get("/power"), "No metric has a source with subjects")
}

func TestTheLatestFinishedExperimentIsTheLastToEnd(t *testing.T) {
	s := newSite(t, strings.Replace(experimentsProject, "  later:",
		"  brief: {assignments: exposures, key: checkout, variants: [control, treatment], start: 2027-01-02, end: 2027-01-04, goals: [buyers]}\n  later:", 1))
	wantWords(t, s.get("/home/experiments"), "Latest finished checkout", "2027-01-01 to 2027-01-10", "brief 2027-01-02 to 2027-01-04")
}

func TestAScorecardsDownloadsHaveWhatItsPageShows(t *testing.T) {
	s := newSite(t, experimentsProject)
	link := regexp.MustCompile(`href="([^"]*format=markdown)"`).FindStringSubmatch(s.get("/experiments/checkout?bayes=1&as_of=2027-01-08"))
	a := s.ask(http.MethodGet, html.UnescapeString(link[1]), "")
	if name := a.header.Get("Content-Disposition"); !strings.Contains(strings.ToLower(a.body), "chance") || !strings.HasSuffix(name, "=checkout-2027-01-08.md") {
		t.Errorf("%s: %s", name, a.body)
	}
}
