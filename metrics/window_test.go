package metrics_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

var histories = flag.Int("histories", 12, "how many random histories to try")

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// randomHistory is a project whose rows may stop early, pause, skip Sundays, stray, or lose a column's
// values. It also returns the days at which something changes.
func randomHistory(r *rand.Rand) (archive string, marks []calendar.Date) {
	today := calendar.DateOf(fixture.Now, fixture.Now.Location())
	near := func(day calendar.Date, most int) calendar.Date { return day + calendar.Date(r.IntN(2*most+1)-most) }
	last := today - oneOf[calendar.Date](r, 0, 1, 3, 20, 45, 400)
	first := last - oneOf[calendar.Date](r, 10, 100, 300, 700)
	pause := first + calendar.Date(r.IntN(int(last-first)))
	blank := oneOf(r, first, pause+7, near(last-5, 5))
	kept := fmt.Sprintf("n NOT BETWEEN %d AND %d", pause+1, pause+oneOf[calendar.Date](r, 0, 1, 5, 20, 70)) + oneOf(r, "", "", " AND n % 7 <> 3")
	odd := "0"
	for _, day := range []calendar.Date{last + 30, today + 40} {
		if r.IntN(3) == 0 {
			odd += fmt.Sprint(",", int(day))
		}
	}
	filled := oneOf(r, "true", "true", fmt.Sprint("n < ", int(blank)), fmt.Sprint("n > ", int(blank)), fmt.Sprint("n <> ", int(blank)), "n % 5 = 0")
	complete := oneOf(r, "", "", "complete: all,", "complete: {lag: 50h},", fmt.Sprintf("complete: {through: %s},", near(last-10, 40)))
	return fmt.Sprintf(`
-- noctua.yaml --
timezone: %s
sources:
  events: {file: events.parquet, time: %s, timezone: UTC, %s subjects: {user: id}}
metrics:
  rows: {source: events, agg: count}
  total: {source: events, agg: sum, of: amount}
  stock: {source: events, agg: sum, of: amount, over_time: last}
  opening: {source: events, agg: sum, of: amount, over_time: opening}
  usual: {source: events, agg: count, over_time: avg}
  trailing: {formula: total, window: 28d}
  returns: {conversion: {from: rows, to: rows, subject: user, within: 7d}}
-- events.parquet.sql --
WITH numbered AS (SELECT n, k FROM range(%d, %d) AS a(n), range(3) AS b(k) WHERE %s UNION ALL SELECT unnest([%s]), 0),
dated AS (SELECT n, k, DATE '1970-01-01' + CAST(n AS INTEGER) AS day FROM numbered WHERE n > 0 OR %t)
SELECT (n * k) %% 11 AS id, CASE WHEN %s THEN n + k END AS amount, day, CAST(day AS TIMESTAMP) AS midnight, day + to_hours(1 + 11 * k) AS moment,
  strftime(moment, '%%Y-%%m-%%dT%%H:%%M') AS iso, CASE WHEN n > %d THEN moment ELSE midnight END AS mixed,
  strftime(day + CAST(k AS INTEGER), '%%Y-%%m-%%d') AS arrived, year(day) AS y, strftime(day, '%%m') AS m, day(day) AS d, y * 100 + month(day) AS ym
FROM dated ORDER BY n
`, oneOf(r, "UTC", "America/Los_Angeles", "Pacific/Auckland"),
			oneOf(r, "day", "midnight", "moment", "iso", "mixed", "CAST(iso AS timestamp)")+oneOf(r, "", "", ", partition: arrived", ", partition: [y, m, d]", ", partition: [y, m]", ", partition: ym"),
			complete, first, last+1, kept, odd, r.IntN(4) == 0, filled, last-6),
		[]calendar.Date{first, first - 100, pause, blank, last, last - 60, today, (first + last) / 2}
}

// answer words all of a result that does not depend on days far from its range.
func answer(t *testing.T, model *metrics.Model, query metrics.Query) string {
	result, err := model.Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, row := range result.Rows {
		lines = append(lines, fmt.Sprint(row.Dates, row.Numbers, row.Partial))
	}
	for _, note := range result.Notes {
		if !strings.Contains(note, "the rest") {
			lines = append(lines, strings.ReplaceAll(note, "amount of ", ""))
		}
	}
	return strings.Join(lines, "\n")
}

func TestBoundedCoverageGivesTheWholeOnesResults(t *testing.T) {
	for seed := range uint64(*histories) {
		r := rand.New(rand.NewPCG(seed, 7))
		archive, marks := randomHistory(r)
		whole := fixture.Model(t, archive)
		bounded := func() *metrics.Model {
			model := metrics.NewModel(whole.Project, whole.Engine, whole.Now)
			model.Bounded, model.SampleRows = true, 10
			return model
		}
		for range 4 {
			name := configs.Text{Value: oneOf(r, whole.Project.Metrics.Names()...)}
			from := oneOf(r, marks...) - calendar.Date(r.IntN(40))
			to := from + calendar.Date(r.IntN(40))
			query := metrics.Query{
				Metrics: []configs.Text{name}, From: oneOf(r, &from, &from, &from, nil), To: oneOf(r, &to, &to, &to, nil),
				Grain: oneOf(r, calendar.Week, calendar.Month, ""),
			}
			if query.Grain != "" && r.IntN(2) == 0 {
				query.Compare = []calendar.Comparison{"yoy"}
			}
			if got, want := answer(t, bounded(), query), answer(t, whole, query); got != want {
				t.Fatalf("seed %d: %s from %v to %v gives\n%s\nbut over all time\n%s\n%s", seed, name.Value, query.From, query.To, got, want, archive)
			}
			metric, _ := whole.Metric(name) // the query has used it
			got, err := bounded().Coverages(t.Context(), []*metrics.Metric{metric})
			want, _ := whole.Coverages(t.Context(), []*metrics.Metric{metric})
			if err != nil || !slices.Equal(reaches(got), reaches(want)) {
				t.Fatalf("seed %d: %s is complete through %v, but over all time %v: %v\n%s", seed, name.Value, reaches(got), reaches(want), err, archive)
			}
		}
	}
}

func reaches(coverages []*metrics.Coverage) (days []string) {
	for _, c := range coverages {
		days = append(days, fmt.Sprint(c.Loaded.To, c.IsEmpty()))
	}
	return slices.Compact(days)
}
