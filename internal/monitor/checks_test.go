package monitor

import (
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// The tests' clock is 2027-01-15 07:00 in New York. Each day from 2026-10-01 has 200 orders, but for Sundays.
const checkedProject = `-- noctua.yaml --
timezone: America/New_York
sources:
  orders:
    file: orders.parquet
    time: at
    timezone: UTC
    complete: {lag: 1h}
    subjects: {user: user_id}
    checks:
      rows: usual
      not_null: [id, {channel: 10%}, {coupon: 10%}, user.country]
      unique: [id, [id, channel]]
      fresh: 12h
  accepted:
    file: orders.parquet
    time: at
    timezone: UTC
    complete: {lag: 1h}
    checks: {rows: {within: 10%}, not_null: [coupon], unique: id, fresh: 2h, except: [2027-01-11, {from: 2027-01-12, to: 2027-01-13}]}
  bounded: {file: orders.parquet, time: at, timezone: UTC, complete: {lag: 1h}, checks: {rows: {min: 150, max: 200}, days: 4}}
  users: {file: users.csv, describes: {user: id}, dimensions: [country], checks: {rows: {min: 3}, not_null: [name], unique: [id, name]}}
  young: {file: young.csv, time: day, checks: {rows: usual, not_null: [day], fresh: 1d}}
  unloaded: {file: stale.csv, time: day, complete: {through: 2027-01-01}, checks: {rows: {min: 1}, not_null: day, unique: day}}
  stale: {file: stale.csv, time: day, checks: {fresh: 1d}}
-- orders.parquet.sql --
WITH planned AS (SELECT DATE '2026-10-01' + d::INT AS day, n, d * 1000 + n AS id FROM range(106) a(d), range(200) b(n)),
kept AS (FROM planned WHERE dayofweek(day) <> 0 AND (day <> '2027-01-12' OR n < 80))
SELECT id, day + INTERVAL 27 HOUR AS "at", 1 AS user_id, CASE WHEN n >= 8 THEN channel END AS channel,
  CASE WHEN day = '2027-01-11' AND n < 50 THEN '' ELSE 'none' END AS coupon
FROM (SELECT *, 'web' AS channel FROM kept UNION ALL SELECT *, 'app' FROM kept WHERE n IN (20, 21) AND day IN ('2027-01-13', '2026-12-01'))
-- users.csv --
id,name,country
1,Ann,DE
2,,FR
-- young.csv --
day,n
2027-01-13,1
2027-01-14,2
,9
-- stale.csv --
day
2027-01-13
`

func findings(t *testing.T, model *metrics.Model, name string, scope Scope) (lines []string) {
	t.Helper()
	source, _ := model.Project.Sources.Get(name)
	found, err := Check(t.Context(), model, source, scope)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range found {
		if lines = append(lines, f.Name()+": "+string(f.Status)); f.Status == Fail {
			lines[len(lines)-1] = f.Name() + ": " + f.Message
		}
	}
	return lines
}

func testChecks(t *testing.T, model *metrics.Model) {
	for source, want := range map[string][]string{
		"orders": {
			"rows: 80 rows on 2027-01-12, where 16", "not_null id: pass", "not_null channel: pass",
			"not_null coupon: blank in 50 of 200 rows on 2027-01-11, over 10%", "not_null user.country: pass",
			`unique id: 2 keys with more than one row in 2027-01-08 to 2027-01-14, such as "104020", with 2`, "unique id, channel: pass", "fresh: pass",
		},
		"accepted": {"rows: pass", "not_null coupon: pass", "unique id: pass", "fresh: its rows reach 2027-01-14 22:00 EST, and the latest may be 2 hours old"},
		"bounded":  {"rows: 80 rows on 2027-01-12, under the least allowed, 150; 202 rows on 2027-01-13, over the most allowed, 200"},
		"users":    {"rows: 2 rows, under the least allowed, 3", "not_null name: blank in 1 of 2 rows", "unique id: pass", "unique name: pass"},
		"young":    {"rows: skipped", "not_null day: blank in 1 of 3 rows", "fresh: pass"},
		"unloaded": {"rows: skipped", "not_null day: skipped", "unique day: skipped"},
		"stale":    {"fresh: its rows reach 2027-01-14 00:00 EST, and the latest may be 24 hours old"},
	} {
		if got := findings(t, model, source, Scope{}); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%s:\n%s\nwant\n%s", source, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	isFailure := func(line string) bool { return !strings.HasSuffix(line, ": pass") }
	earlier := Scope{Through: new(calendar.NewDate(2027, 1, 10))}
	if got := findings(t, model, "orders", earlier); slices.ContainsFunc(got, isFailure) {
		t.Errorf("days outside the week were checked: %q", got)
	}
	earlier.Since = new(calendar.NewDate(2026, 12, 1))
	if got := findings(t, model, "orders", earlier); !strings.Contains(got[5], `"61020"`) {
		t.Errorf("the days since the last edition were not checked: %q", got)
	}
}

func TestChecks(t *testing.T) { testChecks(t, fixture.Model(t, checkedProject)) }

func TestWrongSettingsAreRefused(t *testing.T) {
	for yaml, want := range map[string]string{
		"sources: {s: {file: s.csv, checks: {}}}":                                     "`checks` has none",
		"sources: {s: {file: s.csv, checks: {rows: usual}}}":                          "is checked whole",
		"sources: {s: {file: s.csv, checks: {fresh: 1d}}}":                            "name the source's date column",
		"sources: {s: {file: s.csv, checks: {rows: 100}}}":                            "{min: 100, max: 5000}",
		"sources: {s: {file: s.csv, checks: {rows: {min: 9, max: 3}}}}":               "a whole number from 9",
		"sources: {s: {file: s.csv, checks: {not_null: {a: 5}}}}":                     "ambiguous",
		"sources: {s: {file: s.csv, checks: {uniqe: a}}}":                             `did you mean "unique"`,
		"sources: {s: {file: s.csv, time: t, checks: {unique: a, days: 0}}}":          "from 1 to 366",
		"sources: {s: {file: s.csv, time: t, checks: {unique: a, except: [monday]}}}": "monday",
		"metrics: {m: {formula: '1', watch: {only: falls}}}":                          "unknown direction",
		"metrics: {m: {formula: '1', watch: {alerts: [{file: a.csv}]}}}":              `unknown key "file"`,
		"owners: {Ann: [{email: ann}]}":                                               "not an e-mail address",
	} {
		if _, err := configs.Parse(t.TempDir(), []byte(yaml)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", yaml, err, want)
		}
	}
}
