package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// dataset is the files of a project, at any share of their full size.
type dataset struct {
	name, project string
	statements    func(scale float64) []string
	// write makes what SQL cannot, afterwards.
	write func(dir string, scale float64) error
}

// prepare returns a folder with the dataset, which is written if it is missing.
func (b *bench) prepare(ctx context.Context, d dataset, scale float64) (string, error) {
	statements := d.statements(scale)
	dir, err := filepath.Abs(filepath.Join(b.dir, "breadth", d.name+"-"+cache.Key(statements)[:8]))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, "noctua.yaml")); err != nil {
		log.Printf("writing %s", dir)
		writer, err := sqlProcess(statements)
		if err = errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o777)); err == nil {
			err = writer.run(ctx, dir)
		}
		if err == nil && d.write != nil {
			err = d.write(dir, scale)
		}
		if err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(filepath.Join(dir, "noctua.yaml"), []byte(d.project), 0o666)
}

func scaled(full, scale float64) int { return max(1, int(full*scale)) }

// eventsSQL has events from 1 December 2025 to 28 March 2026. One user has a tenth of them.
func eventsSQL(events, users, items int) string {
	return fmt.Sprintf(`SELECT %s AS user_id, %s AS ts, %s AS kind, round(exp(3 + 3 * %s ^ 3), 2) AS amount, %s AS channel, 'item ' || %s AS item, %s AS tag FROM range(%d) AS r(i)`,
		uuidOf(fmt.Sprintf("CASE WHEN %s < 0.1 THEN 0 ELSE %s END", uniform(1), below(2, users))),
		moment("2025-12-01", "2026-03-29", fmt.Sprintf("((i + %s) / %d)", uniform(3), events)),
		oneOf(4, "view view view search search cart book"), uniform(5), oneOf(6, "direct search ads email social partner push other"), below(7, items), below(8, manyMetrics), events)
}

const (
	manyMetrics     = 500
	manyExperiments = 100
	spreadsheet     = "1BreadthBreadthBreadthBreadthBreadthBreadth0"
)

// shop has 4M events of 200,000 users with UUIDs, and 100,000 items and cities. Every user is in an
// experiment of two variants and in one of ten, and each of 100 more holds a tenth of them.
var shop = dataset{name: "shop", project: shopProject(), statements: func(scale float64) []string {
	users, values := scaled(200e3, scale), scaled(100e3, scale)
	entered := moment("2026-02-01", "2026-03-15", uniform(12))
	return []string{
		"COPY (" + eventsSQL(scaled(4e6, scale), users, values) + ") TO 'events.parquet'",
		fmt.Sprintf("COPY (SELECT %s AS user_id, %s AS country, 'city ' || i %% %d AS city FROM range(%d) AS r(i)) TO 'users.parquet'", uuidOf("i"), oneOf(9, "US DE FR GB BR JP IN CA"), values, users),
		fmt.Sprintf(`COPY (SELECT ['two', 'ten'][1 + i %% 2] AS experiment, %s AS user_id, 'v' || %s %% [2, 10][1 + i %% 2] AS variant, %s AS ts FROM range(%d) AS r(i) ORDER BY ts) TO 'log.parquet'`,
			uuidOf("i // 2"), below(10, 10), entered, 2*users),
		fmt.Sprintf(`COPY (SELECT 'e' || i %% %d AS experiment, %s AS user_id, 'v' || %s AS variant, %s AS ts FROM range(%d) AS r(i) WHERE %s < 0.1 ORDER BY ts) TO 'many.parquet'`,
			manyExperiments, uuidOf(fmt.Sprint("i // ", manyExperiments)), below(10, 2), entered, manyExperiments*users, uniform(11)),
		"COPY (SELECT user_id FROM 'users.parquet') TO 'ids.txt' (FORMAT csv, HEADER false)",
	}
}}

// flags has an experiment that the server assigns, and the ids that ask.
var flags = dataset{name: "flags", statements: func(scale float64) []string {
	return []string{fmt.Sprintf("COPY (SELECT %s FROM range(%d) AS r(i)) TO 'ids.txt' (FORMAT csv, HEADER false)", uuidOf("i"), scaled(20e3, scale))}
}, project: `sources:
  exposures: {file: exposures/*.jsonl, time: time, subjects: {user: id}, assignments: {experiment: experiment, variant: variant}}
metrics:
  seen: {source: exposures, agg: count}
experiments:
  live: {assignments: exposures, variants: {v0: 50, v1: 50}, control: v0, start: 2026-02-01, goals: [seen]}
`}

// numbered puts 0 to n-1 for the question marks of a pattern, and joins the results.
func numbered(n int, pattern, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(pattern, "?", fmt.Sprint(i))
	}
	return strings.Join(items, separator)
}

func shopProject() string {
	const days, two = "control: v0, start: 2026-02-01, end: 2026-03-28", "assignments: log, key: two, variants: {v0: 50, v1: 50}"
	const sheet = "deliver: [{sheets: {spreadsheet: " + spreadsheet + ", tab: Shown, data_tab: Figures}}]"
	return strings.NewReplacer("DAYS", days, "TWO", two, "SHEET", sheet, "MANY", numbered(manyMetrics, "m?", ", ")).Replace(`sources:
  events: {file: events.parquet, time: ts, subjects: {user: user_id}, dimensions: [channel, item], complete: all}
  users: {file: users.parquet, describes: {user: user_id}, dimensions: [country, city]}
  log: {file: log.parquet, time: ts, subjects: {user: user_id}, assignments: {experiment: experiment, variant: variant}}
  many: {file: many.parquet, time: ts, subjects: {user: user_id}, assignments: {experiment: experiment, variant: variant}}
reports:
  wide: {metrics: [MANY], by: [channel], periods: [week, mtd], compare: [wow, mom], SHEET}
  items: {metrics: [events, spend], by: [item], top: 10, periods: [week, mtd], compare: [wow, mom]}
  all_items: {metrics: [events], by: [item], top: 100000, periods: [mtd]}
  heavy: {metrics: [visitors, p90, search_to_book], by: [country], periods: [week, mtd], compare: [wow, mom], trend: {weeks: 12}}
experiments:
  basic: {TWO, DAYS, goals: [spend], metrics: [events], dimensions: [country]}
  wide: {TWO, DAYS, goals: [m0], metrics: [` + strings.TrimPrefix(numbered(manyMetrics, "m?", ", "), "m0, ") + `]}
  cities: {TWO, DAYS, goals: [spend], dimensions: [city]}
  items: {TWO, DAYS, goals: [spend], dimensions: [item]}
  percentile: {TWO, DAYS, goals: [p90]}
  distinct: {TWO, DAYS, goals: [items]}
  conversion: {TWO, DAYS, goals: [search_to_book]}
  capped: {TWO, DAYS, goals: [{metric: spend, within: 7d, cap: 500}]}
  ten: {assignments: log, variants: {` + numbered(10, "v?: 10", ", ") + `}, DAYS, goals: [spend], metrics: [events], dimensions: [country], SHEET}
` + numbered(manyExperiments, "  e?: {assignments: many, variants: {v0: 50, v1: 50}, DAYS, goals: [spend]}\n", "") + `metrics:
  events: {source: events, agg: count}
  spend: {source: events, agg: sum, of: amount, format: "#,##0"}
  searches: {source: events, agg: count, where: kind = 'search'}
  books: {source: events, agg: count, where: kind = 'book'}
  visitors: {source: events, agg: distinct, of: user}
  visitors_7d: {formula: visitors, window: 7d}
  spend_28d: {formula: spend, window: 28d}
  items: {source: events, agg: distinct, of: item}
  p90: {source: events, agg: percentile, of: amount, percentile: 90}
  search_to_book: {conversion: {from: searches, to: books, subject: user, within: 7d}}
` + numbered(manyMetrics, "  m?: {source: events, agg: sum, of: amount, where: tag = ?, format: \"#,##0\"}\n", ""))
}

func eventsProject(file string) string {
	return `sources:
  events: {file: ` + file + `, time: ts, subjects: {user: user_id}, dimensions: [channel, item], complete: all}
metrics:
  events: {source: events, agg: count}
  spend: {source: events, agg: sum, of: amount}
rollups:
  by_channel: {source: events, dimensions: [channel]}
  by_item: {source: events, dimensions: [item]}
`
}

// eventFiles is a project over events in some form of file, which a statement writes from the table `rows`.
func eventFiles(name, file string, events float64, statement func(scale float64) string) dataset {
	return dataset{name: name, project: eventsProject(file), statements: func(scale float64) []string {
		return []string{strings.Replace(statement(scale), "rows", "("+eventsSQL(scaled(events, scale), scaled(200e3, scale), 100e3)+")", 1)}
	}}
}

func oneFile(name, file string, events float64, columns string) dataset {
	return eventFiles(name, file, events, func(float64) string { return "COPY (SELECT " + columns + " FROM rows) TO '" + file + "'" })
}

func manyFiles(format string) dataset {
	return eventFiles("many-"+format, "parts", 1e6, func(scale float64) string {
		return fmt.Sprintf("COPY (SELECT *, ntile(%d) OVER (ORDER BY ts) AS part FROM rows) TO 'parts' (FORMAT %s, PARTITION_BY part)", scaled(5000, scale), format)
	})
}

var (
	hugeCSV   = oneFile("huge-csv", "events.csv", 21.5e6, "*")
	largeCSV  = oneFile("csv", "events.csv", 1e6, "*")
	wideCSV   = oneFile("wide-csv", "events.csv", 5000, "*, "+numbered(2000, "hash(ts, ?) % 1000 AS c?", ", "))
	jsonLines = eventFiles("jsonl", "events.jsonl", 1e6, func(float64) string { return "COPY rows TO 'events.jsonl' (FORMAT json)" })
)

// workbook has its rows as CSV too, since the embedded DuckDB cannot read xlsx.
func workbook() dataset {
	d := eventFiles("xlsx", "events.xlsx", 200e3, func(float64) string { return "COPY rows TO 'events.csv'" })
	d.write = func(dir string, _ float64) error {
		text, err := os.ReadFile(filepath.Join(dir, "events.csv"))
		if err != nil {
			return err
		}
		book := excelize.NewFile()
		dates, err := book.NewStyle(&excelize.Style{NumFmt: 22})
		row := 0
		for line := range strings.Lines(string(text)) {
			var cells []any
			for field := range strings.SplitSeq(strings.TrimSpace(line), ",") {
				cells = append(cells, typedCell(field))
			}
			row++
			err = errors.Join(err, book.SetSheetRow("Sheet1", fmt.Sprint("A", row), &cells))
		}
		return errors.Join(err, book.SetCellStyle("Sheet1", "B2", fmt.Sprint("B", row), dates), book.SaveAs(filepath.Join(dir, "events.xlsx")))
	}
	return d
}

func typedCell(field string) any {
	if number, err := strconv.ParseFloat(field, 64); err == nil {
		return number
	}
	if moment, err := time.Parse(time.DateTime, field); err == nil {
		return moment.Truncate(time.Second)
	}
	return field
}
