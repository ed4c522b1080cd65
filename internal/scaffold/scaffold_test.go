package scaffold_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

// facts drafts a project from the files, checks it against them, and lists what it says, one fact a line.
func facts(t *testing.T, archive string, patterns ...string) []string {
	t.Helper()
	dir, options := fixture.Dir(t, archive), app.Options{Now: fixture.Now}
	draft, err := app.Init(t.Context(), dir, "", patterns, app.Reading{}, dir+"/"+configs.FileName, options)
	if err != nil {
		return []string{"error " + err.Error()}
	}
	if _, err := app.Check(t.Context(), dir, options); err != nil {
		t.Fatalf("%v\n%s", err, draft.YAML)
	}
	var facts []string
	say := func(holds bool, words ...any) {
		if holds {
			facts = append(facts, strings.TrimSpace(fmt.Sprintln(words...)))
		}
	}
	for _, s := range draft.Project.Sources.All() {
		say(true, "file", s.Name, s.Pattern)
		say(s.Time.IsSet(), "time", s.Name, s.Time.Value)
		say(s.Complete.All, "complete", s.Name)
		for _, k := range s.Subjects {
			say(true, "subject", s.Name, k.Subject, k.Column.Value)
		}
		for _, k := range s.Describes {
			say(true, "describes", s.Name, k.Subject, k.Column.Value)
		}
		for _, dimension := range s.Dimensions.All() {
			say(true, "dimension", dimension.Expr.Value)
		}
	}
	for _, m := range draft.Project.Metrics.All() {
		say(m.Of.IsSet(), m.Agg, m.Of.Value)
		say(!m.Of.IsSet(), m.Agg, m.Name)
		say(m.LowerIsBetter, "lower", m.Of.Value)
		say(strings.Contains(m.Format, "%"), "percent", m.Of.Value)
	}
	for _, e := range draft.Project.Experiments.All() {
		say(true, "control", e.Key, e.Variants[e.Control].Name)
		for _, variant := range e.Variants {
			say(true, "variant", e.Key, variant.Name)
		}
		for _, m := range e.Metrics {
			say(m.Role == configs.Goal, "goal", e.Key, m.Name)
		}
	}
	for _, caution := range draft.Cautions {
		say(true, "caution", caution)
	}
	return facts
}

// TestGuesses holds each draft to all its facts of the kinds that the case mentions, and of those in none.
func TestGuesses(t *testing.T) {
	for _, c := range []struct{ name, patterns, files, want, none string }{
		{name: "what adds up", files: `-- sales.parquet.sql --
SELECT i + 1 AS "#", i AS "Unnamed: 0", 500 + i // 2 AS OrderNo, 2020 + i % 3 AS order_year, i % 24 AS hour, 10001 + i AS zip, 70001 + 7 * i AS ledger,
  1 + i % 3 AS dept, 1 + i % 3 AS quantity, i % 4 AS hours, 2.5 * i AS total_price, 9.5 + i AS unit_price, i / 1000 AS "Discount %", 20 + i % 50 AS age,
  i % 2 AS refunded, i % 3 = 0 AS crash_free, i % 5 AS errors, i * i AS cumulative_sales, 'note ' || i % 3 AS comment FROM range(100) t(i)`,
			want: `sum quantity|sum hours|sum total_price|sum errors|avg unit_price|avg Discount %|avg age|avg refunded|avg crash_free|distinct OrderNo|
				percent Discount %|percent refunded|percent crash_free|lower refunded|lower errors|dimension order_year|dimension hour|dimension dept`},
		{name: "lines are not orders", files: "-- orders.csv --\norder_id,amount\n1,2\n1,3\n2,4\n", want: "count orders_rows|distinct order_id"},
		{name: "the event's time", files: `-- lines.csv --
updated_at,Ship Date,Order Date,amount
2027-01-10,2027-01-05,2027-01-02,1
2027-01-11,2027-01-06,2027-01-03,2
-- old.parquet.sql --
SELECT DATE '1990-01-01' AS birth_date, '2020-03-04 10:00:00' AS seen`,
			want: "time lines Order Date|time old seen|complete old"},
		{name: "upkeep is no event", files: "-- stock.csv --\nupdated_at,amount\n2026-01-10,1\n2026-01-11,5\n", none: "time complete"},
		{name: "roles", files: `-- users.csv --
id,country
1,FR
2,DE
3,FR
-- stays.csv --
guest_id,host_id,product_id
1,2,1
1,3,2
2,3,2`, want: "describes users user id|describes users guest id|describes users host id|subject stays guest guest_id|subject stays host host_id|subject stays product product_id"},
		{name: "one subject under two names, and buyers who come once", files: `-- log.csv --
visitor_id,seen_at,arm
u-01,2027-01-01,old
u-02,2027-01-01,new
u-03,2027-01-02,old
-- purchases.csv --
customer,bought_at,revenue
u-01,2027-01-03,5
u-02,2027-01-04,6`, want: "subject log visitor visitor_id|subject purchases visitor customer|control log old|goal log visitors|goal log revenue", none: "describes"},
		{name: "each logged experiment", files: `-- log.csv --
user_id,test_name,variation
1,Big: #1 ${HOME},no
2,Big: #1 ${HOME},"${HOME} ""x"", y"
3,big: #1 ${HOME},No
1,other,null
2,other,control
3,lonely,control`, want: `variant Big: #1 ${HOME} no|variant Big: #1 ${HOME} ${HOME} "x", y|variant other control|variant other null|
				control Big: #1 ${HOME} no|control other control`},
		{name: "no experiments", files: `-- products.csv --
sku,variant,group,team,price
a1,red,A,Quality Control,1
a2,blue,B,Sales,2
a3,red,A,Sales,3
-- daily.csv --
date,variant,visitors
2026-01-01,control,10
2026-01-01,treatment,12`, none: "control variant"},
		{name: "names stay text", files: `-- a ${B} #1.csv --
"net: #1, ${X}",no,group,売上,"say ""hi""",null,"two
lines",用户ID
1.5,yes,x,10.5,p,2.5,3.5,7
2.5,no,x,20.5,p,3.5,4.5,7
3.5,no,y z,30.5,q,4.5,5.5,8`, want: `file a_usd_b_number_1 a ${B} #1.csv|sum net: #1, ${X}|sum 売上|sum null|sum two lines|avg no|dimension group|dimension say "hi"|distinct 用户ID`},
		{name: "parts of a table", patterns: "s/sales-2025.csv s/sales-2026.csv s/users.csv months hive", files: `-- s/sales-2025.csv --
amount
2
-- s/sales-2026.csv --
amount
3
-- s/users.csv --
id
1
-- months/jan.csv --
cost
2
-- months/feb.csv --
cost
2
-- months/chart.png --
-- hive/clicks/day=2026-01-01/part-0.parquet.sql --
SELECT 1 AS user_id
-- hive/clicks/day=2026-01-02/part-0.parquet.sql --
SELECT 2 AS user_id
-- hive/plans.csv --
plan
free`, want: "file sales s/sales-*.csv|file users s/users.csv|file months months/**/*.csv|file clicks hive/clicks|file plans hive/plans.csv|time clicks day"},
		{name: "the project's own folder is no source", patterns: ". *", files: "-- jan.csv --\ncost\n2\n-- feb.csv --\ncost\n2\n", want: "file jan jan.csv|file feb feb.csv"},
		{name: "a glob takes in no file that was not named", patterns: "x1.csv x2.csv", files: "-- x1.csv --\ncost\n2\n-- x2.csv --\ncost\n2\n-- x3.csv --\ncost\n2\n",
			want: "file x1 x1.csv|file x2 x2.csv"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			kinds, want := strings.Fields(c.none), []string{}
			for fact := range strings.FieldsFuncSeq(c.want, func(r rune) bool { return r == '|' }) {
				want, kinds = append(want, strings.TrimSpace(fact)), append(kinds, strings.Fields(fact)[0])
			}
			got := slices.DeleteFunc(facts(t, c.files, strings.Fields(cmp.Or(c.patterns, "."))...), func(fact string) bool {
				kind := strings.Fields(fact)[0]
				return kind != "error" && !slices.Contains(kinds, kind)
			})
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func TestFaultsInParquetAreNamed(t *testing.T) {
	got := strings.Join(facts(t, `-- sales.parquet.sql --
SELECT * FROM (VALUES ('1.5', 2.0::DOUBLE, 3), ('2.5', 'NaN'::DOUBLE, 4), ('oops', 1.0::DOUBLE, 5)) t(revenue, cost, units)`, "."), "\n")
	for _, want := range []string{`row 3: column "revenue": "oops" is not a number`, `row 2: column "cost": "nan" is not a finite number`, "sum units"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
