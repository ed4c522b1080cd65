package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// workload is a shape of data. At full scale it has 2M users, ten experiments that each hold a
// random half of them, and 40M events whose users' ranks are uniform numbers squared.
type workload struct {
	name      string
	textIDs   bool
	unordered bool
	// long spreads the events over 2024 and 2025, and gives them dimensions of their own. Otherwise
	// they run from 1 February to 28 March 2026.
	long bool
}

// uniform is a number from 0 up to 1 for row i. It comes from a hash, so every run gets the same rows.
func uniform(stream int) string {
	return fmt.Sprintf("((hash(hash(i) // 2 + %d) >> 11) / 9007199254740992)", stream)
}

func oneOf(stream int, values string) string {
	list := strings.Fields(values)
	return fmt.Sprintf("['%s'][1 + %s]", strings.Join(list, "', '"), below(stream, len(list)))
}

// below is a whole number from 0 up to n.
func below(stream, n int) string {
	return fmt.Sprintf("CAST(floor(%s * %d) AS INTEGER)", uniform(stream), n)
}

func uuidOf(rank string) string {
	return "CAST(CAST(md5(CAST(" + rank + " AS VARCHAR)) AS UUID) AS VARCHAR)"
}

func moment(firstDay, endDay, share string) string {
	return fmt.Sprintf("TIMESTAMP '%s' + to_microseconds(CAST(floor(%s * (DATE '%s' - DATE '%[1]s') * 86400e6) AS BIGINT))", firstDay, share, endDay)
}

// tables returns the query behind each file.
func (w workload) tables(scale float64) map[string]string {
	users, events := int(2e6*scale), int(40e6*scale)
	id := func(rank string) string {
		if w.textIDs {
			return uuidOf(rank)
		}
		return "CAST(hash(" + rank + ") >> 1 AS BIGINT)"
	}
	progress := fmt.Sprintf("((i + %s) / %d)", uniform(1), events)
	if w.unordered {
		progress = uniform(1)
	}
	when, dimensions := moment("2026-02-01", "2026-03-29", progress), ""
	if w.long {
		when = moment("2024-01-01", "2026-01-01", progress)
		dimensions = fmt.Sprintf(", %s AS channel, %s AS device", oneOf(12, "direct search ads email social partner push other"), oneOf(13, "phone tablet desktop"))
	}
	return map[string]string{
		"users": fmt.Sprintf("SELECT %s AS user_id, %s AS country, %s AS platform, %s AS tenure FROM range(%d) AS r(i)",
			id("i"), oneOf(2, "US DE FR GB BR JP IN CA"), oneOf(3, "ios android web"), oneOf(4, "new returning"), users),
		"log": fmt.Sprintf("SELECT 'exp' || i %% 10 AS experiment, %s AS user_id, %s AS variant, %s AS ts FROM range(%d) AS r(i) WHERE %s < 0.5 ORDER BY ts",
			id("i // 10"), oneOf(5, "control treatment"), moment("2026-03-01", "2026-03-29", uniform(6)), 10*users, uniform(7)),
		"events": fmt.Sprintf("SELECT %s AS user_id, %s AS ts, %s AS kind, exp(3 + 3 * %s ^ 3) AS amount, CAST(1 + floor(%s * 7) AS INTEGER) AS nights%s FROM range(%d) AS r(i)",
			id(fmt.Sprintf("CAST(floor(%s ^ 2 * %d) AS BIGINT)", uniform(8), users)), when,
			oneOf(9, "view view view search search cart book"), uniform(10), uniform(11), dimensions, events),
	}
}

// generate returns a folder with the workload's files and the given project, writing what is missing.
func (b *bench) generate(ctx context.Context, w workload, project string) (string, error) {
	tables := w.tables(b.scale)
	dir, err := filepath.Abs(filepath.Join(b.dir, cache.Key(tables)[:12]))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for name, query := range tables {
		path := filepath.Join(dir, name+".parquet")
		if _, err := os.Stat(path); err == nil {
			continue
		}
		log.Printf("%s: writing %s", w.name, name)
		// A child's peak memory starts at its parent's, so this process must stay small.
		writer, err := sqlProcess([]string{fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, expr.Quote(path+".draft"))})
		if err != nil {
			return "", err
		}
		if err := writer.run(ctx, dir); err != nil {
			return "", err
		}
		if err := os.Rename(path+".draft", path); err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(filepath.Join(dir, "noctua.yaml"), []byte(project), 0o666)
}

const sourcesYAML = `sources:
  events: {file: events.parquet, time: ts, subjects: {user: user_id}}
  users: {file: users.parquet, describes: {user: user_id}, dimensions: [country, platform, tenure]}
  log: {file: log.parquet, time: ts, subjects: {user: user_id}, assignments: {experiment: experiment, variant: variant}}
`

// metric counts the events of a kind, or sums a column of them.
type metric struct{ name, kind, of string }

var eventMetrics = []metric{
	{"views", "view", ""}, {"searches", "search", ""}, {"carts", "cart", ""}, {"books", "book", ""},
	{"gbv", "book", "amount"}, {"nights", "book", "nights"}, {"carted", "cart", "amount"}, {"seen", "view", "amount"},
}

// sql returns the metric's value on a row, or null.
func (m metric) sql() string {
	return fmt.Sprintf("CASE WHEN kind = '%s' THEN CAST(%s AS DOUBLE) END", m.kind, cmp.Or(m.of, "1"))
}

func metricsYAML() (yaml string, names []string) {
	yaml = "metrics:\n"
	for _, m := range eventMetrics {
		agg := "count"
		if m.of != "" {
			agg = "sum, of: " + m.of
		}
		yaml += fmt.Sprintf("  %s: {source: events, agg: %s, where: kind = '%s'}\n", m.name, agg, m.kind)
		names = append(names, m.name)
	}
	return yaml, names
}
