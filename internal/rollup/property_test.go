package rollup_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

var rounds = flag.Int("rounds", 1, "how many seeds the property test runs for each kind of file")

// TestMain is also the builder that dies: so many microseconds after it begins one of its batches.
func TestMain(m *testing.M) {
	dir := os.Getenv("DOOMED_BUILD")
	if dir == "" {
		os.Exit(m.Run())
	}
	batches, _ := strconv.Atoi(os.Args[1])
	delay, _ := strconv.Atoi(os.Args[2])
	die := func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	s, err := openSession(context.Background(), dir, "cache", func(task string, _, _ int64) {
		if strings.HasPrefix(task, "Building") {
			if batches--; batches == 0 {
				time.AfterFunc(time.Duration(delay)*time.Microsecond, die)
			}
		}
	})
	if err != nil {
		panic(err)
	}
	s.BatchRows = 60
	_, _ = s.build(context.Background())
	die()
}

// shop is a project that keeps changing. Its orders run over the day on which Los Angeles changes its clocks.
type shop struct {
	*testing.T
	*rand.Rand
	dir, format string
	files       []string
	days        int
	edits       map[string]int
	// isBad is set while a value or a key is wrong, so that builds and queries may fail.
	isBad bool
}

var opening = calendar.NewDate(2026, 2, 24)

func (s *shop) oneOf(values ...string) string { return values[s.IntN(len(values))] }

func (s *shop) write(name, text string) {
	path := filepath.Join(s.dir, name)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o777))
	must(s.T, os.WriteFile(path, []byte(text), 0o666))
}

// orders writes a file with rows of some days, a few that are late, and now and then one with no time.
func (s *shop) orders(name string, first, days int, bad bool) {
	lines := []string{"at,buyer,shop,size,amount,paid"}
	for range 12 * days {
		day := first + s.IntN(days)
		if s.IntN(15) == 0 {
			day = s.IntN(first + 1)
		}
		at := fmt.Sprintf("%s %02d:%02d:00", opening+calendar.Date(day), s.IntN(24), s.IntN(60))
		if s.IntN(30) == 0 {
			at = ""
		}
		lines = append(lines, fmt.Sprintf("%s,%d,%s,%s,%s,%t", at, s.IntN(12), s.oneOf("north", "south", "it's", ""), s.oneOf("1", "2", "10", ""),
			s.oneOf("0.1", "0.2", "-0.3", "19.99", "250", "7", ""), s.IntN(3) > 0))
	}
	if bad {
		lines = append(lines, fmt.Sprintf("%s 12:00:00,1,north,1,%s,true", opening+calendar.Date(first), map[string]string{"csv": "oops", "parquet": "NaN"}[s.format]))
	}
	if s.format == "csv" {
		s.write(name, strings.Join(lines, "\n")+"\n")
		return
	}
	s.write("draft.csv", strings.Join(lines, "\n"))
	s.write(name+".sql", fmt.Sprintf(`SELECT * REPLACE (CASE WHEN shop IS NULL AND paid THEN '' ELSE shop END AS shop) FROM read_csv('%s/draft.csv', auto_detect = false, header = true,
		columns = {'at': 'TIMESTAMP', 'buyer': 'BIGINT', 'shop': 'VARCHAR', 'size': 'INTEGER', 'amount': 'DOUBLE', 'paid': 'BOOLEAN'})`, s.dir))
	must(s.T, fixture.MakeParquet(filepath.Join(s.dir, "orders")))
}

func (s *shop) appendFile() {
	name, days := fmt.Sprintf("orders/%03d.%s", s.days, s.format), 1+s.IntN(4)
	s.orders(name, s.days, days, false)
	s.files, s.days = append(s.files, name), s.days+days
}

func (s *shop) dimensions() {
	buyers, tiers := "id,country\n", "id,tier,since,until\n"
	for id := range 11 {
		moved := opening + calendar.Date(s.IntN(20))
		buyers += fmt.Sprintf("%d,%s\n", id, s.oneOf("DE", "FR", "US", ""))
		tiers += fmt.Sprintf("%d,basic,2026-01-01,%s\n%[1]d,%[3]s,%[2]s,\n", id, moved, s.oneOf("gold", "silver"))
	}
	s.write("buyers.csv", buyers)
	s.write("tiers.csv", tiers)
}

// define writes the YAML, in which each edit moves one choice on.
func (s *shop) define() {
	choice := func(what string, values ...string) string { return values[s.edits[what]%len(values)] }
	s.write("noctua.yaml", fmt.Sprintf(`timezone: %s
sources:
  orders: {file: orders/*.%s, time: at, timezone: %s, subjects: {buyer: buyer}, dimensions: {shop: shop, size: size, big: size > %s}}
  buyers: {file: buyers.csv, describes: {buyer: id}, dimensions: [country]}
  tiers: {file: tiers.csv, describes: {buyer: id}, valid: [since, until], dimensions: [tier]}
  baskets:
    sql: SELECT "at", buyer, shop, amount * %s AS amount, country FROM orders LEFT JOIN buyers ON buyer = id WHERE paid
    time: at
    timezone: %s
    dimensions: {till: shop, land: country}
    materialize: {by: day, look_back: %s}
  firsts: {sql: 'SELECT buyer, min("at") AS since, sum(amount) AS spent FROM baskets GROUP BY 1', time: since, materialize: whole}
metrics:
  takings: {source: baskets, agg: sum, of: amount}
  newcomers: {source: firsts, agg: count}
  spent: {source: firsts, agg: max, of: spent}
  orders: {source: orders, agg: count}
  revenue: {source: orders, agg: sum, of: %s}
  paid: {source: orders, agg: count, where: %s}
  mean: {source: orders, agg: avg, of: amount, where: "paid AND shop != 'north'"}
  least: {source: orders, agg: min, of: amount}
  most: {source: orders, agg: max, of: amount, over_time: last}
  buyers: {source: orders, agg: distinct, of: buyer}
  median: {source: orders, agg: percentile, percentile: 50, of: amount}
  german: {formula: revenue, where: "country = 'DE'"}
  week: {formula: revenue / orders, window: 7d}
  %s
reports:
  review: {metrics: [orders, revenue, buyers], by: [shop, country], periods: [week, mtd], compare: [wow], top: 2}
rollups:
  tills: {source: baskets, dimensions: [till, land]}
  cohorts: {source: firsts}
  wide: {source: orders, dimensions: [shop, size, big, buyer.country, tier]}
  narrow: {source: orders, dimensions: [%s]}
`, choice("zone", "America/Los_Angeles", "UTC", "Asia/Kolkata"), s.format, choice("source zone", "UTC", "America/Los_Angeles"), choice("dimension", "1", "2"),
		choice("sql", "1", "3"), choice("zone", "America/Los_Angeles", "UTC", "Asia/Kolkata"), choice("look", "0d", "2d"),
		choice("value", "amount", "amount * 2"), choice("filter", "paid", "NOT paid"), choice("metric", "", "sizes: {source: orders, agg: sum, of: size}"), choice("rollup", "shop", "big, shop")))
}

var shopAsks = []ask{
	{metrics: "orders revenue paid mean least german"},
	{metrics: "orders revenue most", by: "shop", grain: "day"},
	{metrics: "revenue buyers median", by: "country tier", grain: "week", compare: "wow"},
	{metrics: "week buyers", by: "big", grain: "day", where: "shop = '' OR size >= 2 AND country != 'FR'"},
	{metrics: "paid mean", by: "size", where: "NOT big AND shop IS NOT NULL", from: "2026-02-27", to: "2026-03-09"},
	{metrics: "revenue", grain: "month", picks: []metrics.Pick{{Cut: list("shop size"), Segments: []metrics.Segment{{"it's", "10"}, {"", ""}}, Exclude: true}}},
	{report: "review"},
	{metrics: "takings", by: "till land", grain: "day"},
	{metrics: "newcomers spent", grain: "week"},
}

func (s *shop) killBuild() {
	child := exec.CommandContext(s.Context(), os.Args[0], strconv.Itoa(1+s.IntN(3)), strconv.Itoa(s.IntN(20_000)))
	child.Env = append(os.Environ(), "DOOMED_BUILD="+s.dir)
	output, err := child.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		s.Fatalf("the builder ended with %v: %s", err, output)
	}
}

func (s *shop) damageCache() {
	built, _ := filepath.Glob(filepath.Join(s.dir, "cache", s.oneOf("built/*.parquet", "built/*ledger", "*.fact")))
	for _, path := range built {
		content, err := os.ReadFile(path)
		must(s.T, err)
		switch content[len(content)/2] ^= 1; s.IntN(4) {
		case 0:
			must(s.T, os.Remove(path))
		case 1, 2:
			must(s.T, os.WriteFile(path, content[:len(content)>>s.IntN(2)], 0o600))
		}
	}
}

type step struct {
	name string
	do   func()
}

func (s *shop) steps() []step {
	edit := func(kinds ...string) func() {
		return func() {
			s.edits[s.oneOf(kinds...)]++
			s.define()
		}
	}
	return []step{
		{"an append", s.appendFile},
		{"a restatement", func() { s.orders(s.oneOf(s.files...), s.IntN(s.days-1), 2, false) }},
		{"a deletion", func() {
			at := s.IntN(len(s.files))
			must(s.T, os.Remove(filepath.Join(s.dir, s.files[at])))
			s.files = append(s.files[:at], s.files[at+1:]...)
		}},
		{"a change of dimensions", s.dimensions},
		{"an edit of a metric", edit("value", "filter", "metric")},
		{"an edit of the rows", edit("zone", "source zone", "dimension", "rollup")},
		{"an edit of a derived source", edit("sql", "look")},
		{"damage to the cache", s.damageCache},
		{"a bad value or key", func() {
			if s.isBad = true; s.IntN(2) == 0 {
				s.orders("orders/bad."+s.format, s.IntN(s.days), 1, true)
			} else {
				s.write("buyers.csv", "id,country\n1,DE\n2,FR\n1,US\n")
			}
		}},
	}
}

func (s *shop) build(after string) {
	builder := open(s.T, s.dir)
	builder.BatchRows, builder.AuditRows = int64(100+s.IntN(300)), int64(s.IntN(2)*1000)
	if _, err := builder.build(s.Context()); (err != nil) != s.isBad {
		s.Fatalf("after %s, the build gives %v", after, err)
	}
	agree(s.T, s.dir, after+" and a build", !s.isBad, shopAsks...)
}

func TestARollupNeverChangesAnAnswer(t *testing.T) {
	for seed := range 2 * *rounds {
		format := []string{"parquet", "csv"}[seed%2]
		t.Run(fmt.Sprint(format, seed), func(t *testing.T) {
			t.Parallel()
			s := &shop{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 8)), dir: t.TempDir(), format: format, edits: map[string]int{}}
			for s.days < 16 {
				s.appendFile()
			}
			s.dimensions()
			s.define()
			s.build("the start")
			steps := s.steps()
			for _, at := range s.Perm(len(steps)) {
				after := steps[at].name
				if steps[at].do(); s.IntN(3) == 0 {
					s.killBuild()
					after += " and a killed build"
				}
				agree(t, s.dir, after, false, shopAsks...)
				if s.IntN(2) == 0 {
					s.build(after)
				}
				if s.isBad {
					s.isBad = false
					must(t, os.RemoveAll(filepath.Join(s.dir, "orders/bad."+format)))
					s.dimensions()
				}
			}
			s.build("the end")
		})
	}
}
