//go:build integration

package main

import (
	"cmp"
	"fmt"
	"strings"
)

// metricScorecardSQL is one metric's query on a warehouse. It has the cuts and the pre-period, and no history or checks.
func metricScorecardSQL(schema, experiment string, m metric) string {
	return fmt.Sprintf(`WITH assigned AS (
  SELECT user_id, min(ts) AS entered, min(ts) - INTERVAL '14' DAY AS opens, min(variant) AS variant FROM %[1]s.log
  WHERE experiment = '%[2]s' GROUP BY user_id HAVING min(variant) = max(variant)
), per_user AS (
  SELECT a.user_id, variant, %[3]s
  FROM (SELECT * FROM %[1]s.events WHERE kind = '%[4]s' AND day >= DATE '2026-02-15') AS e
  RIGHT JOIN assigned AS a ON e.user_id = a.user_id AND ts >= opens GROUP BY a.user_id, variant
)
SELECT variant, country, platform, tenure, count(*) AS n, %[5]s FROM per_user LEFT JOIN %[1]s.users USING (user_id) GROUP BY 1, 2, 3, 4`,
		schema, experiment, m.totals(""), m.kind, m.sums())
}

// metricReportQueries has a query for each metric that is no ratio, which gives all of its ranges and cuts from one scan.
func metricReportQueries(s *remote, schema string) []string {
	var ranges, names, picks []string
	for i, days := range reportRanges {
		ranges = append(ranges, fmt.Sprintf("day BETWEEN DATE '%s' AND DATE '%s'", days[0], days[1]))
		names, picks = append(names, fmt.Sprintf("(%d, '%s %s ')", i, days[0], days[1])), append(picks, fmt.Sprintf("WHEN %d THEN r%[1]d", i))
	}
	each := func(format string) string {
		var items []string
		for i, days := range ranges {
			items = append(items, strings.NewReplacer("#", fmt.Sprint(i), "RANGE", days).Replace(format))
		}
		return strings.Join(items, ", ")
	}
	// The two years to date hold all the other ranges.
	rows := fmt.Sprintf("%s.events WHERE (%s OR %s)", schema, ranges[len(ranges)-2], ranges[len(ranges)-1])
	query := func(name, totals string) string {
		return fmt.Sprintf(`SELECT days || coalesce('channel ' || channel, 'device ' || device, ' ') AS cell, CAST(CASE n %s END AS DOUBLE PRECISION) AS m_%s
FROM (%s) AS totals CROSS JOIN (VALUES %s) AS ranges(n, days)`, strings.Join(picks, " "), name, totals, strings.Join(names, ", "))
	}
	var queries []string
	for _, m := range eventMetrics {
		queries = append(queries, query(m.name, fmt.Sprintf(`SELECT channel, device, %s
FROM (SELECT day, channel, device, sum(%s) AS total FROM %s AND kind = '%s' GROUP BY 1, 2, 3) AS daily GROUP BY GROUPING SETS ((), channel, device)`,
			each("sum(CASE WHEN RANGE THEN total END) AS r#"), cmp.Or(m.of, "1"), rows, m.kind)))
	}
	// Each range is a bit of a user's mask.
	mask := strings.ReplaceAll(each("CASE WHEN RANGE THEN CAST(power(2, #) AS INTEGER) ELSE 0 END"), "END, ", "END + ")
	for _, m := range []struct{ name, filter string }{{"visitors", ""}, {"bookers", " AND kind = 'book'"}} {
		queries = append(queries, query(m.name, fmt.Sprintf(`SELECT channel, device, %s
FROM (SELECT channel, device, mask, count(*) AS users FROM (SELECT channel, device, %s(%s) AS mask FROM %s%s
  GROUP BY user_id, GROUPING SETS ((), channel, device)) AS masks GROUP BY 1, 2, 3) AS alike GROUP BY 1, 2`,
			each("sum(mask / CAST(power(2, #) AS INTEGER) % 2 * users) AS r#"), s.bitOr, mask, rows, m.filter)))
	}
	return queries
}

func metricReportAgrees(ours, baseline *process) error {
	rows, err := rowsByCell(baseline)
	if err != nil {
		return err
	}
	for _, row := range rows {
		row["m_price"], row["m_book_rate"] = row.number("m_gbv")/row.number("m_nights"), row.number("m_books")/row.number("m_searches")
	}
	return reportHas(ours, rows)
}
