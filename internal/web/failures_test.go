package web

import (
	"math"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/fixture"
)

// In each arm of 1,000, the treatment has 400 buyers to the control's 300, and 100 callers as it has.
const twoSourceProject = `-- noctua.yaml --
sources:
  log: {file: log.parquet, time: day, complete: all, subjects: {user: id}, assignments: {variant: variant}, dimensions: [side]}
  orders: {file: orders.parquet, time: day, complete: all, subjects: {user: id}, dimensions: [shop]}
  calls: {file: calls.parquet, time: day, complete: all, subjects: {user: id}, dimensions: [shop]}
  own_log: {sql: "SELECT day, id, 'control' AS variant FROM calls", time: day, subjects: {user: id}, assignments: {variant: variant}}
metrics:
  buyers: {source: orders, agg: distinct, of: user}
  orders: {source: orders, agg: count}
  calls: {source: calls, agg: count, of: id}
experiments:
  guarded: {assignments: log, variants: [control, new], start: 2026-03-01, end: 2026-03-01, goals: [buyers], guardrails: [{metric: calls, margin: 90%}]}
  two_goals: {assignments: log, variants: [control, new], start: 2026-03-01, end: 2026-03-01, goals: [calls, buyers]}
  watched: {assignments: log, variants: [control, new], start: 2026-03-01, end: 2026-03-01, goals: [buyers], metrics: [calls, orders], dimensions: [side]}
  unlogged: {assignments: own_log, variants: [control, new], start: 2026-03-01, goals: [buyers]}
reports:
  daily: {metrics: [calls, orders], periods: [day], by: [shop], trend: {weeks: 2}}
  launches: {experiments: [guarded], periods: [ytd]}
-- log.parquet.sql --
SELECT DATE '2026-03-01' AS day, range AS id, ['control', 'new'][range // 1000 + 1] AS variant, range % 2 AS side FROM range(2000)
-- orders.parquet.sql --
SELECT DATE '2026-03-01' AS day, range AS id, 'a' AS shop FROM range(1400) WHERE range NOT BETWEEN 300 AND 999
-- calls.parquet.sql --
SELECT DATE '2026-03-01' AS day, range * 10 + range % 2 AS id, 'a' AS shop FROM range(200)
`

func (s *site) scorecard(name string) gjson.Result {
	s.t.Helper()
	return gjson.Get(s.get("/api/v1/experiments/"+name+"/scorecard", "Cache-Control", "no-cache"), "scorecards.0")
}

func TestAFailingSourceFailsOnlyWhatNeedsIt(t *testing.T) {
	for name, spoil := range map[string]func([]byte) []byte{
		"on opening":   func(file []byte) []byte { return file[:len(file)/2] },
		"in mid-query": func(file []byte) []byte { clear(file[4:400]); return file },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, twoSourceProject)
			s.expectToDoWithoutCalls(func() {
				s.rewrite("calls.parquet", func(file string) string { return string(spoil([]byte(file))) })
			})
		})
	}
}

// expectToDoWithoutCalls holds twoSourceProject's results, once its calls cannot be read, to what they were.
func (s *site) expectToDoWithoutCalls(spoil func()) {
	t, whole := s.t, map[string]gjson.Result{}
	for _, name := range []string{"guarded", "two_goals", "watched"} {
		if whole[name] = s.scorecard(name); whole[name].Get("decision").Str != "ship" || whole[name].Get("failures").Exists() {
			t.Fatalf("%s, while whole: %s", name, whole[name].Raw)
		}
	}
	spoil()
	for name, decision := range map[string]string{"guarded": "undecided", "two_goals": "undecided", "watched": "ship"} {
		card := s.scorecard(name)
		lost := card.Get(`results.#(metric=="calls")`)
		if card.Get("decision").Str != decision || card.Get("failures.0.source").Str != "calls" || lost.Get("mean").Type != gjson.Null {
			t.Errorf("%s: %.2000s", name, card.Raw)
		}
		wantWords(t, lost.Get("notes.0").Str, "Source calls failed")
		// The calls had a p-value of 1, so with them still counted in each correction nothing moves.
		for _, field := range []string{"mean", "delta_low", "p_value"} {
			path := `results.#(metric!="calls")#.` + field
			got, want := card.Get(path).Array(), whole[name].Get(path).Array()
			for i := range want {
				if len(got) != len(want) || math.Abs(got[i].Num-want[i].Num) > 1e-9*math.Abs(want[i].Num) {
					t.Fatalf("%s: %s is %v, and was %v", name, field, got, want)
				}
			}
		}
	}
	s.expect(s.ask("GET", "/api/v1/experiments/unlogged/scorecard", ""), 422, "")

	a := s.ask("POST", "/api/v1/query", `{"metrics": ["orders", "calls"], "from": "2026-03-01"}`)
	if a.status != 200 || a.header.Get(failedHeader) != "1" || gjson.Get(a.body, "rows|@ugly").Raw != `[{"orders":700,"calls":null}]` {
		t.Errorf("the query gave %+v", a)
	}
	if got := gjson.Get(s.get("/api/v1/reports/launches?as_of=2026-03-01"), "[experiments.0.finished.0.decision,failures.0.source]").Raw; got != `["unscored","calls"]` {
		t.Errorf("the roundup has %s", got)
	}
	wantWords(t, s.withParts("/reports/daily"), "Incomplete: what needs calls is missing", "700", "Source calls failed")
	wantWords(t, s.get("/experiments/guarded"), "No decision", "A decision needs calls", "Source calls failed")
	wantWords(t, s.get("/experiments/guarded/result?metric=calls"), "Source calls failed")
	wantWords(t, s.get("/explore/result?metric=calls&metric=orders&by=shop&range=all"), "Source calls failed", "700")
	wantWords(t, s.get("/experiments"), "unlogged", "Cannot be scored", "guarded", "No decision")
	wantWords(t, s.withParts("/"), "Cannot be worked out", "orders")
}

func TestAnswersSayWhenTheyWereComputed(t *testing.T) {
	var clock movableClock
	s := newSite(t, twoSourceProject, clock.use)
	expect := func(after time.Duration, headers ...string) {
		t.Helper()
		a := s.ask("POST", "/api/v1/query", `{"metrics": ["orders"]}`, headers...)
		if got, want := a.header.Get(computedHeader), fixture.Now.Add(after).Format(time.RFC3339); got != want || a.header.Get(failedHeader) != "" {
			t.Errorf("computed at %s, want %s: %v", got, want, a.header)
		}
	}
	expect(0)
	clock.advance(time.Hour)
	expect(0)
	expect(time.Hour, "Cache-Control", "no-cache")
}
