package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

var twoYears = workload{name: "two years", long: true}

// reportRanges are a week, mtd, qtd and ytd as of 19 November 2025, each with its wow, mom and yoy
// where those apply. Late in a year is the hardest case: most rows are in one range only, so reading
// them once saves least.
var reportRanges = [][2]string{
	{"2025-11-10", "2025-11-16"}, {"2025-11-03", "2025-11-09"}, {"2024-11-11", "2024-11-17"},
	{"2025-11-01", "2025-11-19"}, {"2025-10-01", "2025-10-19"}, {"2024-11-01", "2024-11-19"},
	{"2025-10-01", "2025-11-19"}, {"2024-10-01", "2024-11-19"},
	{"2025-01-01", "2025-11-19"}, {"2024-01-01", "2024-11-19"},
}

func reportProject() string {
	yaml, names := metricsYAML()
	names = append(names, "visitors", "bookers", "price", "book_rate")
	return strings.Replace(sourcesYAML, "time: ts,", "time: ts, dimensions: [channel, device],", 1) + yaml + fmt.Sprintf(`  visitors: {source: events, agg: distinct, of: user}
  bookers: {source: events, agg: distinct, of: user, where: kind = 'book'}
  price: {formula: gbv / nights}
  book_rate: {formula: books / searches}
reports:
  own: {metrics: [%s], by: [channel, device], periods: [week, mtd, qtd, ytd], compare: [wow, mom, yoy]}
  joined: {metrics: [%[1]s], by: [country, platform], periods: [week, mtd, qtd, ytd], compare: [wow, mom, yoy]}
`, strings.Join(names, ", "))
}

const withUsers = "'events.parquet' LEFT JOIN 'users.parquet' USING (user_id)"

// rangeSQL gives every metric for one range and one cut, or the total.
func rangeSQL(days [2]string, cut, from string) string {
	var items []string
	for _, m := range eventMetrics {
		items = append(items, "sum("+m.sql()+") AS m_"+m.name)
	}
	segment := cut
	if cut == "" {
		segment, from = "''", "'events.parquet'"
	}
	return fmt.Sprintf(`SELECT '%s %s %s ' || %s AS cell, %s, count(DISTINCT user_id) AS m_visitors, count(DISTINCT CASE WHEN kind = 'book' THEN user_id END) AS m_bookers,
  m_gbv / m_nights AS m_price, m_books / m_searches AS m_book_rate
FROM %s WHERE ts >= TIMESTAMP '%[1]s' AND ts < TIMESTAMP '%[2]s' + INTERVAL 1 DAY GROUP BY %[4]s`, days[0], days[1], cut, segment, strings.Join(items, ", "), from)
}

func (b *bench) reports(ctx context.Context) (*grid.Grid, error) {
	g := &grid.Grid{Title: "Reports", Columns: contenderColumns("One query per range and cut")}
	for _, c := range []struct {
		name, report, from string
		cuts               []string
	}{
		{"report, cut by the events' columns", "own", "'events.parquet'", []string{"", "channel", "device"}},
		{"report, cut by the users' columns", "joined", withUsers, []string{"", "country", "platform"}},
	} {
		if !b.only.MatchString(c.name) {
			continue
		}
		dir, err := b.generate(ctx, twoYears, reportProject())
		if err != nil {
			return nil, err
		}
		log.Print(c.name)
		var queries []string
		for _, days := range reportRanges {
			for _, cut := range c.cuts {
				queries = append(queries, rangeSQL(days, cut, c.from))
			}
		}
		ours := b.noctuaProcess("report", c.report, "--as-of", "2025-11-19", "--format", "json")
		baseline, err := sqlProcess(queries)
		if err == nil {
			err = b.race(ctx, dir, func() error { return reportAgrees(ours, baseline) }, ours, baseline)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		g.Rows = append(g.Rows, grid.Row{Cells: slices.Concat([]grid.Cell{grid.Text(c.name)}, ours.cells(ours), baseline.cells(ours))})
	}
	return g, nil
}

// rowsByCell indexes a baseline's rows by their column named cell.
func rowsByCell(baseline *process) (map[string]sqlRow, error) {
	var statements [][]sqlRow
	err := json.Unmarshal(baseline.output, &statements)
	rows := map[string]sqlRow{}
	for _, row := range slices.Concat(statements...) {
		cell := fmt.Sprint(row["cell"])
		maps.Copy(row, rows[cell])
		rows[cell] = row
	}
	return rows, err
}

func reportAgrees(ours, baseline *process) error {
	rows, err := rowsByCell(baseline)
	if err != nil {
		return err
	}
	return reportHas(ours, rows)
}

func reportHas(ours *process, rows map[string]sqlRow) error {
	type figure struct {
		From, To    string
		Value, Base float64
	}
	var report struct {
		Cells []struct {
			figure
			Metric  string
			Segment map[string]string
			Compare map[string]figure
		}
	}
	if err := json.Unmarshal(ours.output, &report); err != nil {
		return err
	}
	compared := 0
	for _, cell := range report.Cells {
		segment := " "
		for dimension, label := range cell.Segment {
			segment = dimension + " " + label
		}
		figures := []figure{cell.figure}
		for _, change := range cell.Compare {
			figures = append(figures, figure{From: change.From, To: change.To, Value: change.Base})
		}
		for _, f := range figures {
			key := f.From + " " + f.To + " " + segment
			if want := rows[key].number("m_" + cell.Metric); !agrees(f.Value, want) {
				return fmt.Errorf("%s in %s: Noctua has %v, SQL %v", cell.Metric, key, f.Value, want)
			}
			compared++
		}
	}
	if compared != 12*len(rows) {
		return fmt.Errorf("Noctua has %d figures, SQL %d", compared, 12*len(rows)) //nolint:staticcheck // a name
	}
	return nil
}
